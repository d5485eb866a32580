// Erase and expire.
#include <algorithm>

#include "base/error.h"
#include "bind/named_keys.h"
#include "maintenance/maintenance.h"
#include "table/index/erased_keys.h"
#include "table/index/index.h"
#include "table/log/ledger.h"
#include "table/rewrite.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

Instant NewestDate(FileTree& storage, const TableState& state) {
  const std::vector<Load> loads = ReadLedger(storage, state).loads;
  return loads.empty() ? kMinInstant : loads.back().date;
}

// Sorted, and each once.
std::vector<KeyHash> KeysToErase(const Context& context, const TableDefinition& definition,
                                 const EraseOptions& options) {
  const bool has_input = !options.keys.paths.empty() || options.keys.stream;
  if (has_input != options.key_values.empty()) WrongCall("give one of --key-value and --keys");
  for (const std::string& key : definition.options.key) {
    if (definition.columns.empty() && !definition.DeclaredType(key))
      WrongCall("the key ", Quoted(key),
                " has no type yet; load a day first, or give it one with alter --type");
  }
  const TableDefinition typed = definition.OrDeclared();
  std::vector<KeyHash> keys =
      has_input ? HashesOfKeysIn(context, typed, options.keys) : std::vector<KeyHash>();
  for (const std::string& text : options.key_values) keys.push_back(HashOfKey(typed, text));
  SortUnique(keys);
  return keys;
}

std::string TypesOfKey(const TableDefinition& definition) {
  std::string types;
  for (const Column& key : definition.OrDeclared().Key()) types += TypeName(*key.type) + ",";
  return types;
}

// Those of the sorted `keys` of which the table has no trace: no statement, no row of a dropped
// load, and no earlier erase that found one.
std::set<KeyHash> NeverHeld(const TableHandle& table, const TableState& state,
                            const std::vector<KeyHash>& keys, const ErasedKeys& erased) {
  std::vector<KeyHash> stated;
  ForEachKeyAmong(table, state, keys,
                  [&](std::span<const Statement> of_key) { stated.push_back(of_key[0].key()); });
  std::set<KeyHash> unknown;
  std::vector<ErasedKeys::Entry> wanted;
  for (const KeyHash& key : keys) {
    const ErasedKeys::Entry* earlier = erased.Find(key);
    if (std::ranges::binary_search(stated, key) || (earlier != nullptr && !earlier->never_held))
      continue;
    unknown.insert(key);
    wanted.push_back({key});
  }
  if (unknown.empty()) return unknown;
  std::mutex mutex;
  ForEachRowOf(table, state.definition, ReadLedger(*table.storage, state).rows,
               ErasedKeys(std::move(wanted)), [&](int /*worker*/, RowId /*row*/, KeyHash key) {
                 const std::scoped_lock lock(mutex);
                 unknown.erase(key);
               });
  return unknown;
}

// The list after `commit` has erased the sorted `keys` too. A key that was blocked for longer
// stays so.
ErasedKeys WithKeys(const ErasedKeys& erased, const std::vector<KeyHash>& keys, Instant until,
                    int64_t commit, const std::set<KeyHash>& never_held) {
  std::vector<ErasedKeys::Entry> entries = erased.entries();
  std::erase_if(entries,
                [&](const auto& entry) { return std::ranges::binary_search(keys, entry.key); });
  for (const KeyHash& key : keys) {
    const ErasedKeys::Entry* earlier = erased.Find(key);
    entries.push_back({key, std::max(until, earlier != nullptr ? earlier->until : kMinInstant),
                       commit, never_held.contains(key)});
  }
  return ErasedKeys(std::move(entries));
}

}  // namespace

CommitResult Erase(const TableHandle& table, const EraseOptions& options) {
  const TableDefinition definition = table.log().Head().definition;
  const std::vector<KeyHash> keys = KeysToErase(table.context, definition, options);
  // The log keeps this, so it names no key.
  const CommitResult summary{
      .dry_run = options.dry_run,
      .operation = "erase",
      .detail = Cat(Counted(std::ssize(keys), "key"), options.forever ? ", forever" : "")};
  std::set<KeyHash> never_held;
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
        const ErasedKeys erased = ErasedKeys::Read(table, base);
        never_held = NeverHeld(table, base, keys, erased);
        // After any other commit, the key may have been stored again.
        const auto is_just_erased = [&](KeyHash key) {
          return erased.Blocks(key, until) && erased.Find(key)->commit == base.commit();
        };
        if (std::ranges::all_of(keys, is_just_erased)) return std::nullopt;
        next.forgotten.erased = WithKeys(erased, keys, until, base.commit() + 1, never_held)
                                    .Write(table.context, staging);
        RewriteRules rules;
        rules.without = keys;
        rules.forgets = "the rows of those keys";
        return rules;
      });
  result.never_held = std::ssize(never_held);
  if (keys.empty())
    result.warnings.emplace_back("--keys has no rows; check that its export is whole");
  if (!options.forever && newest_date > Now() + (2 * kDay)) {
    result.warnings.push_back(Cat("the keys are blocked up to ",
                                  definition.time_model.Format(newest_date),
                                  ", the newest date that the table has ever had"));
  }
  if (!never_held.empty()) {
    result.warnings.push_back(Cat("the table never held ", never_held.size(), " of the ",
                                  Counted(std::ssize(keys), "key"),
                                  " given; check the spelling, letter case and spaces"));
  }
  return result;
}

CommitResult Expire(const TableHandle& table, const std::string& before, bool dry_run) {
  const TimeModel time_model = table.log().Head().time_model();
  const Instant first = ParseLoadDate(time_model, before, "--before");
  const CommitResult summary{
      .dry_run = dry_run, .operation = "expire", .detail = "before " + time_model.Format(first)};
  return Rewrite(
      table, summary,
      [&](const TableState& base, TableState& next,
          StagedFiles& /*staging*/) -> std::optional<RewriteRules> {
        if (base.forgotten.expired_before >= first) return std::nullopt;
        // It cannot be undone, so a slip of the year must not stop the loads for good.
        if (first > Now() && first > NewestDate(*table.storage, base))
          WrongCall("--before ", time_model.Format(first),
                    " is in the future, and would freeze the days that are still to be loaded");
        next.forgotten.expired_before = first;
        RewriteRules rules;
        rules.index.frozen_until = next.frozen_until();
        rules.sheds = true;
        rules.forgets = "the expired versions";
        return rules;
      });
}

}  // namespace zipchain
