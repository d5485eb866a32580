// The keys whose refold cannot end before rows are read, since a partial row of theirs must be
// completed. All that the refold knew of them is put by, as records, until those rows are written.
#pragma once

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

struct DeferredRecord {
  enum class Role : uint8_t { kBefore, kAfter, kFragment, kWritten };

  Statement statement;
  uint32_t number = 0;  // among its key's
  Role role = Role::kBefore;
  uint8_t kind = 0;   // the StatementAge, or the fragment's kind
  uint16_t flag = 0;  // whether it is unfinished, or ties

  KeyHash key() const { return statement.key(); }
};

void AppendRecords(KeyHash hash, const DeferredKey& key, std::vector<DeferredRecord>& records);
// Takes the first key of a list that is sorted by key.
DeferredKey TakeDeferredKey(std::span<DeferredRecord>& records);

}  // namespace zipchain
