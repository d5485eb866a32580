// Which rows are in force at an instant, in about five bytes a key. It lets a snapshot write its
// changed rows as it meets them. A wrong "yes" only costs reading that row again.
#pragma once

#include <optional>
#include <vector>

#include "table/index.h"

namespace zipchain {

class KnownRows {
 public:
  // Nothing if they do not fit in memory.
  static std::optional<KnownRows> At(const TableHandle& table, const TableState& state,
                                     Instant instant);

  // The positions of the statements that have a row which is not known.
  std::vector<int32_t> Unknown(std::span<const Statement> statements) const;

 private:
  explicit KnownRows(int64_t slots) : tags_(slots) {}

  size_t HomeOf(uint64_t hash) const;
  void Insert(const Statement& statement);

  std::vector<uint32_t> tags_;  // 0 where free
};

}  // namespace zipchain
