// Reads someone's zipper table and reviews it key by key, for audit and for import.
#pragma once

#include <mutex>

#include "import/review.h"
#include "input/opened_input.h"
#include "sort/record_sorter.h"
#include "table/log/log.h"
#include "table/parts.h"
#include "table/style.h"

namespace zipchain {

// The number of each defect, and its first rows.
struct Defects {
  std::array<int64_t, kDefectCount> counts{};
  std::array<std::vector<RowId>, kDefectCount> examples;

  void Add(Defect defect, RowId row);
  void Add(const Defects& other);
};

// A batch of the input in the table's terms. A claim's row is its ordinal.
struct ClaimedRows {
  std::vector<Array> values;
  std::vector<ImportedVersion> imported_versions;
  std::vector<int32_t> versions;  // the rows that are no records of a deletion
  std::vector<int32_t> keyed;     // those of them whose key has no NULL
  std::vector<std::pair<Defect, RowId>> defects;
};

struct KeyedImportedVersion {
  uint64_t hash_high = 0;
  uint64_t hash_low = 0;
  ImportedVersion imported;

  KeyHash key() const { return {hash_high, static_cast<uint32_t>(hash_low)}; }
};

class HistoryInspection {
 public:
  // Adds the columns of `source`, which outlives this, to `state`. The input has the table's
  // conventions, unless a `style` names others.
  HistoryInspection(const Context& context, const OpenedInput& source, TableState& state,
                    const std::string& style = "");

  const OpenedInput& source() const { return source_; }
  ClaimedRows Read(const InputBatch& batch) const;

  // Reads the whole input. `visit` is called on all threads.
  void Scan(const std::function<void(int worker, const ClaimedRows&)>& visit);

  int64_t ordinals() const { return ordinals_; }
  std::vector<std::string> parts() const { return parts_ ? parts_->names() : definition_.parts; }

  // After Scan, the keys can be reviewed a slice at a time, on any thread.
  int64_t slices() const { return SliceCount(context_, imported_versions_.count()); }
  void ReviewSlice(int64_t slice,
                   const std::function<void(KeyHash, std::span<const ImportedVersion>,
                                            const KeyReview&)>& visit);

  // After every slice.
  AuditResult Result() const;

 private:
  std::vector<Instant> Times(const InputBatch& batch, const std::string& name, bool are_ends) const;
  // Takes an end as it was written.
  Instant HalfOpenEnd(Instant end) const;

  Context context_;
  const OpenedInput& source_;
  TableDefinition theirs_;  // has the input's names and time model, and no columns
  const TableStyle* style_;
  TableDefinition definition_;
  std::unique_ptr<PartNumbers> parts_;
  Zone zone_;
  RecordSorter<KeyedImportedVersion> imported_versions_;
  int64_t ordinals_ = 0;

  std::mutex mutex_;
  Bounds<Instant> instants_;  // of the starts, and of the ends that are not open
  Defects defects_;
  AuditResult counts_;
};

}  // namespace zipchain
