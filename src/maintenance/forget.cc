// Erase and expire.
#include <algorithm>

#include "base/error.h"
#include "load/named_keys.h"
#include "maintenance/maintenance.h"
#include "table/erased_keys.h"
#include "table/ledger.h"
#include "table/rewrite.h"

namespace zipchain {
namespace {

Instant NewestDate(FileTree& storage, const TableState& state) {
  const std::vector<Load> loads = ReadLedger(storage, state).loads;
  return loads.empty() ? kDawn : loads.back().date;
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

}  // namespace

CommitResult Erase(const TableHandle& table, const EraseOptions& options) {
  const TableDefinition definition = ReadNewest(*table.storage).definition;
  const std::vector<KeyHash> keys = KeysToErase(table.context, definition, options);
  // The log keeps this, so it names no key.
  const CommitResult summary{
      .dry_run = options.dry_run,
      .operation = "erase",
      .detail = Cat(Counted(std::ssize(keys), "key"), options.forever ? ", forever" : "")};
  CommitResult result = Rewrite(
      table, summary,
      [&](const TableState& base, TableState& next,
          StagedFiles& staging) -> std::optional<RewriteRules> {
        if (TypesOfKey(base.definition) != TypesOfKey(definition))
          throw Error(
              ErrorKind::kLostRace,
              "the key got another type meanwhile; nothing was changed, so run the command again");
        const Instant newest = NewestDate(*table.storage, base);
        const Instant until = options.forever ? kForever : base.timeline().InstantOfDate(newest);
        const ErasedKeys erased = ErasedKeys::Read(table, base);
        const bool is_retry =
            base.summary.operation == summary.operation &&
            std::ranges::all_of(keys, [&](KeyHash key) { return erased.Blocks(key, until); });
        if (keys.empty() || is_retry) return std::nullopt;
        std::vector<ErasedKeys::Entry> entries = erased.entries();
        for (const KeyHash& key : keys) entries.push_back({key, until});
        next.forgotten.erased = ErasedKeys(std::move(entries)).Write(table.context, staging);
        RewriteRules rules;
        rules.without = keys;
        rules.forgets = "the rows of those keys";
        return rules;
      });
  if (keys.empty()) {
    result.warnings.emplace_back("--keys has no rows; check that its export is whole");
  } else if ((result.committed || result.dry_run) && result.counts.removed == 0) {
    result.warnings.emplace_back("the table has no version of such a key; check its spelling");
  }
  return result;
}

CommitResult Expire(const TableHandle& table, const std::string& before, bool dry_run) {
  const Timeline timeline = ReadNewest(*table.storage).timeline();
  const Instant first = timeline.ParseLoadDate(before, "--before");
  const CommitResult summary{
      .dry_run = dry_run, .operation = "expire", .detail = "before " + timeline.Format(first)};
  return Rewrite(
      table, summary,
      [&](const TableState& base, TableState& next,
          StagedFiles& /*staging*/) -> std::optional<RewriteRules> {
        if (base.forgotten.expired_before >= first) return std::nullopt;
        // It cannot be undone, so a slip of the year must not stop the loads for good.
        if (first > Now() && first > NewestDate(*table.storage, base))
          WrongCall("--before ", timeline.Format(first),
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
