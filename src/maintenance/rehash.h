// The hashes of the stored rows under another definition.
//
// Both fingerprints are sums over the columns, so only the key and the columns that change are
// read.
#pragma once

#include "table/index/index_rewrite.h"

namespace zipchain {

// A column that gets another role or type. `after` is nothing if it is removed.
struct ColumnChange {
  Column before;
  std::optional<Column> after;

  // Whether its stored values must be converted, since reading cannot do that.
  bool converts() const;
};

class Rehash {
 public:
  // Reads the rows. Refuses a value that would change. If `after` has no parts, it gets those of
  // the rows.
  Rehash(const TableHandle& table, const TableState& base, const std::vector<ColumnChange>& changes,
         TableDefinition& after);

  // Its revision refuses a key that was only ever deleted, whose new hash no row can tell.
  KeyRevision For(SortKeyRange range);

 private:
  struct Row {
    uint64_t hash_high = 0;
    RowId row = 0;
    // These are added to the statement's own, but for the part, which replaces it.
    uint64_t fingerprint = 0;
    RowTags tags;
    KeyHash key;
  };

  void RequireNoDeletionIsLost(std::span<const Statement> deletions) const;

  bool renumbers_;
  bool changes_keys_ = false;
  RecordSorter<Row> rows_;
  Instant frozen_until_;
  std::map<LoadId, std::string> dates_of_changes_;  // of the loads that are no snapshots
};

}  // namespace zipchain
