// The keys whose refold cannot end before rows are read, since a partial row of theirs must be
// completed. All that the refold knew of them is put by, as records, until those rows are written.
#pragma once

#include <variant>

#include "load/refold/deduplicator.h"
#include "load/refold/key_changes.h"

namespace zipchain {

struct DeferredKey {
  std::vector<Statement> before;
  RevisedStatements after;
  std::vector<bool> unfinished;  // for each of those
  std::vector<RowFragment> fragments;
  std::vector<RowInterval> written;

  // The rows that completing it reads.
  void AppendNeededRows(std::vector<RowId>& rows) const;
};

// One item of a DeferredKey, in a form that can be sorted and spilled.
struct DeferredRecord {
  struct Revised {
    Statement statement;
    StatementAge age = StatementAge::kOld;
    bool unfinished = false;
  };

  uint64_t hash_high = 0;
  uint32_t hash_low = 0;
  uint32_t number = 0;  // among its key's
  std::variant<Statement, Revised, RowFragment, RowInterval> item;

  KeyHash key() const { return {hash_high, hash_low}; }
};

void AppendRecords(KeyHash hash, const DeferredKey& key, std::vector<DeferredRecord>& records);
// Takes the first key of a list that is sorted by key.
DeferredKey TakeDeferredKey(std::span<DeferredRecord>& records);

}  // namespace zipchain
