#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "maintenance/alteration.h"
#include "maintenance/maintenance.h"
#include "maintenance/rehash.h"
#include "table/log/ledger.h"
#include "table/rewrite.h"

namespace zipchain {
namespace {

std::vector<ColumnChange> ChangesBetween(const TableDefinition& before,
                                         const TableDefinition& after) {
  std::vector<ColumnChange> changes;
  for (const Column& column : before.columns) {
    const auto now = after.Find(column.name);
    const ColumnChange change{column, now ? std::optional(after.columns[*now]) : std::nullopt};
    if (!change.after || change.converts() || change.after->compared != column.compared ||
        change.after->overwritten != column.overwritten)
      changes.push_back(change);
  }
  return changes;
}

// An erased key is only a hash, which nothing could work out anew.
void RequireSameKeyHashes(const TableDefinition& before, const TableDefinition& after) {
  if (const auto column = KeyThatHashesOtherwise(before, after)) {
    Refuse("the key ", Quoted(column->name), " cannot get that type, since the keys that erase ",
           "has blocked would no longer be known; build a new table");
  }
}

}  // namespace

CommitResult Alter(const TableHandle& table, const AlterOptions& options) {
  const CommitResult summary{
      .dry_run = options.dry_run, .operation = "alter", .detail = DescribeAlteration(options)};
  if (summary.detail.empty()) WrongCall("alter needs something to do, such as --remove or --type");
  std::optional<Rehash> rehash;
  return Rewrite(
      table, summary,
      [&](const TableState& base, TableState& next,
          StagedFiles& /*staging*/) -> std::optional<RewriteRules> {
        const std::vector<Load> loads = ReadLoads(*table.storage, base);
        const TableDefinition& before = base.definition;
        const TableDefinition& after = next.definition = Altered(before, options, loads);
        if (EncodeDefinition(after) == EncodeDefinition(before)) return std::nullopt;
        if (!base.forgotten.erased.empty()) RequireSameKeyHashes(before, after);

        RewriteRules rules{.index = {.frozen_until = base.frozen_until()}};
        const std::vector<ColumnChange> changes = ChangesBetween(before, after);
        bool rehashes = after.parts.empty() && after.PartColumn();
        for (const ColumnChange& change : changes) {
          if (!change.after || change.converts()) rules.outdated_columns.insert(change.before.id);
          if (!change.after) rules.forgets = "the removed values";
          rules.index.changes_keys |=
              change.converts() && before.IsKey(before.Require(change.before.name, "--type"));
          rehashes |= change.after || change.before.compared || change.before.overwritten;
        }
        if (!rules.outdated_columns.empty() ||
            before.options.version_column != after.options.version_column)
          next.reshaped = base.commit() + 1;
        rehash.reset();
        if (rehashes)
          rules.index.revise =
              std::bind_front(&Rehash::For, &rehash.emplace(table, base, changes, next.definition));
        return rules;
      });
}

}  // namespace zipchain
