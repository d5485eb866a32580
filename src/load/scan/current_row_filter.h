// Which rows are in force at an instant, in about five bytes a key. It lets a snapshot write its
// changed rows as it meets them. A wrong "yes" only costs reading that row again.
#pragma once

#include <optional>
#include <vector>

#include "sort/pooled.h"
#include "table/index/index.h"
#include "table/index/run.h"

namespace zipchain {

class CurrentRowFilter {
 public:
  // Nothing if they do not fit in memory. With `parts`, only the rows of those.
  static std::optional<CurrentRowFilter> At(const TableHandle& table, const TableState& state,
                                            Instant instant, const PartSet* parts);

  // The positions of the statements that have a row which is not known.
  std::vector<int32_t> Unknown(std::span<const Statement> statements) const;

 private:
  static constexpr size_t kLine = 16;  // tags, which are one line of the cache and compared at once

  explicit CurrentRowFilter(int64_t slots) : tags_(((slots / kLine) + 1) * kLine, 0) {}

  size_t HomeOf(uint64_t hash) const;
  bool Has(const Statement& statement) const;
  // A thread's hashes ascend, and `slot` is the one after its last.
  void Insert(const Statement& statement, size_t& slot);

  PooledVector<uint32_t> tags_;  // 0 where free; a line fills from its start, and then the next
};

}  // namespace zipchain
