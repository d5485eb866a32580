// Takes whole keys out of a table, and keeps them from coming back.
#include <algorithm>

#include "base/error.h"
#include "bind/named_keys.h"
#include "hashing/hashing.h"
#include "maintenance/maintenance.h"
#include "query/version_filter.h"
#include "table/index/erased_keys.h"
#include "table/index/index.h"
#include "table/log/boundary.h"
#include "table/log/ledger.h"
#include "table/rewrite.h"

namespace zipchain {
namespace {

// It searches every stored row, since one that no version shows can come back with a correction.
void AddKeysWhere(const TableHandle& table, const TableState& state, const std::string& where,
                  KeySet& keys) {
  const TableDefinition definition = state.definition.OrDeclared();
  for (const Comparison& comparison : ParseCondition(where, "--where")) {
    if (FindName({definition.options.start_column, definition.options.end_column},
                 comparison.column))
      WrongCall("erase takes whole keys, so --where cannot name ", Quoted(comparison.column),
                "; to forget old versions, use expire");
    definition.Require(comparison.column, "--where");
  }
  const VersionFilter filter(where, definition, arrow::Schema(arrow::FieldVector()),
                             /*merges=*/false);
  const std::vector<Column> key = definition.Key();
  const auto read = [&](FoundVersions found) { return filter.Read(std::move(found), key, false); };
  ForEachBatch(
      table.context,
      Then(FindVersions(table, state, {.columns = key, .dormant = true}, "searching"), read),
      [&](int worker, const Batch& rows) {
        keys.Add(worker, HashesOfKey(key, ValuesOf(*rows), definition.seed));
      });
}

void ReadKeysToErase(const TableHandle& table, const TableState& state, const EraseOptions& options,
                     KeySet& keys) {
  const TableDefinition& definition = state.definition;
  const bool has_input = !options.keys.paths.empty() || options.keys.stream;
  if (int{has_input} + int{!options.key_values.empty()} + int{!options.where.empty()} != 1)
    WrongCall("give one of --key-value, --keys and --where");
  for (const std::string& key : definition.options.key) {
    if (definition.columns.empty() && !definition.DeclaredType(key))
      WrongCall("the key ", Quoted(key),
                " has no type yet; load a day first, or give it one with alter --type");
  }
  const TableDefinition typed = definition.OrDeclared();
  if (has_input) AddKeysIn(table.context, typed, options.keys, keys);
  for (const std::string& where : options.where) AddKeysWhere(table, state, where, keys);
  for (const std::string& text : options.key_values) keys.Add(0, {HashOfKey(typed, text)});
  keys.Seal();
}

std::string TypesOfKey(const TableDefinition& definition) {
  std::string types;
  for (const Column& key : definition.OrDeclared().Key()) types += TypeName(*key.type) + ",";
  return types;
}

// What an erase of `keys` does to the list of erased keys. Both lists may be larger than the
// memory, so they are met a range of key hash at a time.
class Erasure {
 public:
  Erasure(const TableHandle& table, const TableState& base, const KeySet& keys)
      : table_(table),
        base_(base),
        keys_(keys),
        erased_(ErasedKeys::Read(table, base)),
        ranges_(RangesOfKeys(table.context, keys.count() + erased_.count())),
        unstated_(table.context),
        in_rows_(table.context) {
    FindUnstated();
    ForEachRowOf(table, base.definition, ReadRowsFiles(*table.storage, base), unstated_,
                 [&](std::span<const RowOfKey> rows) {
                   std::vector<KeyHash> found(rows.size());
                   std::ranges::transform(rows, found.begin(), &RowOfKey::key);
                   in_rows_.Add(0, std::move(found));
                 });
    in_rows_.Seal();
  }

  // Counts the keys of which the table has no trace: no statement, no row of a dropped load, and no
  // earlier erase that found one.
  int64_t never_held() const { return unstated_.count() - in_rows_.count(); }

  // Whether the base commit itself erased every key, up to that instant. After any other commit, a
  // key may have been stored again.
  bool IsJustDone(Instant until) const {
    return std::ranges::all_of(ranges_, [&](SortKeyRange range) {
      const std::vector<KeyHash> keys = keys_.In(range);
      const std::vector<ErasedKeys::Entry> earlier = EarlierOf(keys);
      return std::ranges::all_of(keys, [&](KeyHash key) {
        const ErasedKeys::Entry* entry = ErasedKeys::Find(earlier, key);
        return entry != nullptr && entry->until >= until && entry->commit == base_.commit();
      });
    });
  }

  // Writes the list with the keys too. A key that was blocked for longer stays so.
  IndexRun Write(Instant until, StagedFiles& staging) const {
    RunWriter writer(table_.context, staging);
    for (const SortKeyRange range : ranges_) {
      table_.context.CheckInterrupt();
      const std::vector<ErasedKeys::Entry> earlier = erased_.In(range);
      const std::vector<KeyHash> unstated = unstated_.In(range);
      const std::vector<KeyHash> in_rows = in_rows_.In(range);
      std::vector<ErasedKeys::Entry> added;
      for (const KeyHash& key : keys_.In(range)) {
        const ErasedKeys::Entry* old = ErasedKeys::Find(earlier, key);
        added.push_back({key, std::max(until, old != nullptr ? old->until : kMinInstant),
                         base_.commit() + 1,
                         std::ranges::binary_search(unstated, key) &&
                             !std::ranges::binary_search(in_rows, key)});
      }
      std::vector<ErasedKeys::Entry> all;
      std::ranges::set_union(added, earlier, std::back_inserter(all), {}, &ErasedKeys::Entry::key,
                             &ErasedKeys::Entry::key);
      ErasedKeys::Write(all, writer);
    }
    return writer.Finish();
  }

 private:
  // Gives entries among which are all those of the sorted keys.
  std::vector<ErasedKeys::Entry> EarlierOf(const std::vector<KeyHash>& keys) const {
    if (keys.empty()) return {};
    return erased_.In({keys.front().high, keys.back().high});
  }

  void FindUnstated() {
    for (const SortKeyRange range : ranges_) {
      table_.context.CheckInterrupt();
      std::vector<KeyHash> keys = keys_.In(range);
      if (keys.empty()) continue;
      std::vector<KeyHash> stated;
      ForEachKeyAmong(table_, base_, keys, [&](std::span<const Statement> of_key) {
        stated.push_back(of_key[0].key());
      });
      const std::vector<ErasedKeys::Entry> earlier = EarlierOf(keys);
      std::erase_if(keys, [&](KeyHash key) {
        const ErasedKeys::Entry* entry = ErasedKeys::Find(earlier, key);
        return std::ranges::binary_search(stated, key) || (entry != nullptr && !entry->never_held);
      });
      unstated_.Add(0, std::move(keys));
    }
    unstated_.Seal();
  }

  const TableHandle& table_;
  const TableState& base_;
  const KeySet& keys_;
  ErasedKeys erased_;
  std::vector<SortKeyRange> ranges_;
  KeySet unstated_;  // the keys that neither a statement nor an earlier erase knows
  KeySet in_rows_;   // those of them that a stored row has
};

}  // namespace

CommitResult Erase(const TableHandle& table, const EraseOptions& options) {
  CorrectHint(*table.storage, *table.last_seen);
  const TableState state = table.log().Head();
  const TableDefinition& definition = state.definition;
  KeySet keys(table.context);
  ReadKeysToErase(table, state, options, keys);
  // The log keeps this, so it names no key.
  const CommitResult summary{
      .dry_run = options.dry_run,
      .operation = "erase",
      .detail = Cat(Counted(keys.count(), "key"), options.forever ? ", forever" : "")};
  int64_t never_held = 0;
  Instant newest_date = kMinInstant;
  CommitResult result = Rewrite(
      table, summary,
      [&](const TableState& base, TableState& next,
          StagedFiles& staging) -> std::optional<RewriteRules> {
        if (TypesOfKey(base.definition) != TypesOfKey(definition))
          throw Error(
              ErrorKind::kLostRace,
              "the key got another type meanwhile; nothing was changed, so run the command again");
        next.newest_date = newest_date = table.log().NewestDateEver(base);
        const Instant until =
            options.forever ? kOpenEnd : base.time_model().InstantOfDate(newest_date);
        const Erasure erasure(table, base, keys);
        never_held = erasure.never_held();
        if (erasure.IsJustDone(until)) return std::nullopt;
        next.forgotten.erased = erasure.Write(until, staging);
        RewriteRules rules;
        rules.without = &keys;
        rules.forgets = "the rows of those keys";
        return rules;
      });
  result.never_held = never_held;
  if (keys.count() == 0)
    result.warnings.emplace_back(options.where.empty()
                                     ? "--keys has no rows; check that its export is whole"
                                     : "no row matches; unless it was erased before, check the "
                                       "spelling, letter case and spaces");
  if (!options.forever && newest_date > Now() + (2 * kDay)) {
    result.warnings.push_back(Cat("the keys are blocked up to ",
                                  definition.time_model.Format(newest_date),
                                  ", the newest date that the table has ever had"));
  }
  if (never_held > 0) {
    result.warnings.push_back(Cat("the table never held ", never_held, " of the ",
                                  Counted(keys.count(), "key"),
                                  " given; check the spelling, letter case and spaces"));
  }
  return result;
}

}  // namespace zipchain
