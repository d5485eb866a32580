// Writes the index anew: all of it, with each key's statements revised, or the files that hold
// some keys, without those.
#pragma once

#include "table/index/key_set.h"
#include "table/index/needed_rows.h"
#include "table/index/recount.h"

namespace zipchain {

// Changes the statements of one key, but not their order.
using KeyRevision = std::function<void(std::vector<Statement>& of_key)>;

struct IndexRules {
  // Gives the revision for the keys of a range, which come in order. Called on any thread.
  std::function<KeyRevision(SortKeyRange)> revise;
  bool changes_keys = false;  // whether that gives them other hashes
  // Of the statements up to this instant, only those stay that later ones build on.
  Instant frozen_until = kMinInstant;
};

// What the new statements do to the rest of the table.
struct IndexEffects {
  Counts counts;
  int64_t open_versions = 0;  // the gain
  LoadRecount::Gains gains;

  void Add(const IndexEffects& other);
};

struct RewrittenIndex {
  IndexRun hot;
  IndexRun cold;  // the statements that a new day does not need
  Instant cold_until = kMinInstant;
  std::vector<RowsFile> ends;  // that turn the old versions into the new
  IndexEffects effects;
};

// `after` is the definition that the table is to have. Fills and seals `needed`.
RewrittenIndex RewriteIndex(const TableHandle& table, const TableState& state,
                            const TableDefinition& after, const IndexRules& rules,
                            StagedFiles& staging, NeededRows& needed);

// Takes the keys out of the state's runs.
IndexEffects RemoveFromIndex(const TableHandle& table, TableState& state, const KeySet& keys,
                             StagedFiles& staging);

}  // namespace zipchain
