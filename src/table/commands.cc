#include "table/commands.h"

#include "base/error.h"
#include "table/description.h"

namespace zipchain {

CommitResult CreateTable(const TableHandle& table, const TableOptions& options) {
  FileTree& storage = *table.storage;
  TableState state;
  state.summary.commit = -1;
  state.newest_date = kMinInstant;
  state.definition = TableDefinition::From(options, RandomBits());
  const auto info = storage.Stat("");
  const std::vector<std::string> names = storage.List("");
  // A killed init leaves a log folder with no entry.
  const bool vacant = names.empty() || names == std::vector<std::string>{"log"};
  if (!CommitLog(storage).Exists()) {
    if (!vacant || (info && !info->is_folder)) {
      WrongCall(storage.Locate(""), " exists and is not an empty folder; choose another path");
    }
    const auto result = Transaction(table, std::move(state)).Commit({.operation = "init"});
    if (result) return *result;
  }
  if (!options.if_not_exists) WrongCall(storage.Locate(""), " is already a zipchain table");
  const TableState found = CommitLog(storage).Head();
  if (const auto differences = Disagreements(found.definition, options); !differences.empty())
    WrongCall(storage.Locate(""), " is another table than the flags say: its ",
              Join(differences, "; its "));
  return {.commit = found.commit(), .operation = "init"};
}

CommitResult RenameColumn(const TableHandle& table, const std::string& from,
                          const std::string& to) {
  return Transact(table, [&](Transaction& transaction) -> std::optional<CommitResult> {
    TableDefinition& definition = transaction.state().definition;
    const CommitResult summary{.operation = "rename",
                               .detail = Cat(Quoted(from), " to ", Quoted(to))};
    if (definition.columns[definition.Require(from, "rename")].name == to)
      return transaction.Skip(summary);
    definition.Rename(from, to);
    return transaction.Commit(summary);
  });
}

std::vector<CommitResult> ResultsOfCommits(const TableHandle& table) {
  std::vector<CommitResult> results;
  for (const CommitSummary& summary : table.log().Summaries()) results.push_back(ResultOf(summary));
  return results;
}

}  // namespace zipchain
