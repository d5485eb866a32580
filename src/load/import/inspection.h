// Reads someone's zipper table and reviews it key by key, for audit and for import.
#pragma once

#include <mutex>

#include "input/source.h"
#include "load/import/review.h"
#include "sort/record_sorter.h"
#include "table/log.h"
#include "table/parts.h"

namespace zipchain {

// The number of each flaw, and its first rows.
struct Flaws {
  std::array<int64_t, kFlawCount> counts{};
  std::array<std::vector<RowId>, kFlawCount> examples;

  void Add(Flaw flaw, RowId row);
  void Add(const Flaws& other);
};

// A batch of the input in the table's terms. A claim's row is its ordinal.
struct ClaimedRows {
  std::vector<Array> values;
  std::vector<Claim> claims;
  std::vector<int32_t> keyed;  // the rows whose key has no NULL
  std::vector<std::pair<Flaw, RowId>> flaws;
};

struct KeyedClaim {
  uint64_t hash_high = 0;
  uint64_t hash_low = 0;
  Claim claim;

  KeyHash key() const { return {hash_high, static_cast<uint32_t>(hash_low)}; }
};

class HistoryInspection {
 public:
  // Adds the columns of `source`, which is `input` opened and outlives this, to `state`.
  HistoryInspection(const Context& context, const Input& input, const OpenedInput& source,
                    TableState& state);

  const OpenedInput& source() const { return source_; }
  ClaimedRows Read(const InputBatch& batch) const;

  // Reads the whole input. `visit` is called on all threads.
  void Scan(const std::function<void(int worker, const ClaimedRows&)>& visit);

  int64_t ordinals() const { return ordinals_; }
  std::vector<std::string> parts() const { return parts_ ? parts_->names() : definition_.parts; }
  // Of the starts and of the ends that are not open.
  Bounds<Instant> instants() const { return instants_; }

  // After Scan, the keys can be reviewed a slice at a time, on any thread.
  int64_t slices() const { return SliceCount(context_, claims_.count()); }
  void ReviewSlice(
      int64_t slice,
      const std::function<void(KeyHash, std::span<const Claim>, const KeyReview&)>& visit);

  // After every slice.
  AuditResult Result() const;

 private:
  std::vector<Instant> Times(const InputBatch& batch, const std::string& name, bool are_ends) const;

  Context context_;
  const OpenedInput& source_;
  TableDefinition definition_;
  std::unique_ptr<PartNumbers> parts_;
  Zone zone_;
  RecordSorter<KeyedClaim> claims_;
  int64_t ordinals_ = 0;

  std::mutex mutex_;
  Bounds<Instant> instants_;
  Flaws flaws_;
  AuditResult counts_;
};

}  // namespace zipchain
