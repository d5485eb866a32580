#include "table/past_commits.h"

#include <arrow/type.h>

#include "base/error.h"
#include "table/index/erased_keys.h"
#include "table/index/index.h"
#include "table/rewrite.h"

namespace zipchain {
namespace {

// `commit` is older than `newest`, or else a wrong call.
TableState ReadEarlier(FileTree& storage, const TableState& newest, int64_t commit) {
  if (commit < 0 || commit > newest.commit())
    WrongCall("there is no commit ", commit, "; the newest is ", newest.commit());
  if (const int64_t oldest = newest.forgotten.oldest_readable; commit < oldest) {
    Fail("commit ", commit, " is from before the ",
         CommitLog(storage).SummaryOf(newest, oldest).operation, " of commit ", oldest,
         ", and would bring back what that forgot");
  }
  if (commit < newest.horizon) FailAsVacuumed(commit, newest.horizon);
  TableState state = CommitLog(storage).Entry(commit);
  if (newest.forgotten.erased.empty()) return state;

  // An erased key is only a hash, which means nothing under a key of another type.
  if (state.definition.columns.empty()) {
    const std::vector<Column> key = newest.definition.OrDeclared().Key();
    for (size_t i = 0; i < key.size(); ++i)
      state.definition.Declare({.name = state.definition.options.key[i]}, key[i].type);
    state.definition.Normalize();
  } else if (const auto column = KeyThatHashesOtherwise(state.definition, newest.definition)) {
    Fail("at commit ", commit, " the key ", Quoted(column->name), " had the type ",
         TypeName(*column->type),
         ", in which the erased keys cannot be found; name a commit since ",
         "the alter that changed it");
  }
  return state;
}

}  // namespace

TableState ReadCommit(const TableHandle& table, std::optional<int64_t> commit) {
  TableState newest = table.log().Head();
  if (!commit || commit == newest.commit()) return newest;
  TableState state = ReadEarlier(*table.storage, newest, *commit);
  if (newest.forgotten.commit <= *commit) return state;

  ErasedSince erased;
  ErasedKeys::Read(table, newest)
      .ForEachErasedAfter(*commit,
                          [&](const std::vector<KeyHash>& keys) { Append(erased.keys, keys); });
  ForEachKeyAmong(table, state, erased.keys, [&](std::span<const Statement> of_key) {
    for (const Statement& statement : of_key) {
      if (!statement.deletes()) erased.rows.push_back(statement.row);
    }
  });
  SortUnique(erased.rows);
  state.erased_since = std::make_shared<ErasedSince>(std::move(erased));
  return state;
}

CommitResult Restore(const TableHandle& table, int64_t commit) {
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableState& state = transaction.state();
    const CommitResult summary{.operation = "restore", .detail = Cat("to commit ", commit)};
    if (commit == state.commit()) return transaction.Skip(summary);
    const TableState head = std::exchange(state, ReadEarlier(*table.storage, state, commit));
    state.summary = head.summary;
    state.reader_features.insert(head.reader_features.begin(), head.reader_features.end());
    state.writer_features.insert(head.writer_features.begin(), head.writer_features.end());
    state.unknown = head.unknown;
    state.next_column = head.next_column;
    state.next_load = head.next_load;
    state.next_row = head.next_row;
    state.stamps.clear();  // every version counts as changed by a restore
    state.horizon = head.horizon;
    state.summaries = head.summaries;
    state.upgraded = head.upgraded;
    state.vacuums = head.vacuums;
    state.forgotten = head.forgotten;
    state.newest_date = head.newest_date;
    if (state.reshaped != head.reshaped) state.reshaped = head.commit() + 1;
    state.generation = head.generation + 1;
    if (head.forgotten.commit <= commit) return transaction.Commit(summary);
    KeySet erased(table.context);
    ErasedKeys::Read(table, head).ForEachErasedAfter(commit, [&](std::vector<KeyHash> keys) {
      erased.Add(0, std::move(keys));
    });
    erased.Seal();
    return CommitWithout(table, transaction, erased, summary);
  });
}

}  // namespace zipchain
