#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "load/named_keys.h"
#include "query/presenter.h"
#include "query/query.h"
#include "sort/batch_sorter.h"
#include "table/index.h"
#include "table/rows_by_id.h"
#include "table/scan.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

Period PeriodOf(const ReadOptions& options, const Timeline& timeline) {
  const bool has_period = !options.period.from.empty() || !options.period.to.empty();
  if (int{options.current} + int{!options.as_of.empty()} + int{has_period} > 1) {
    WrongCall("give only one of --current, --as-of and --from with --to");
  }
  if (options.current) return Period::Present();
  if (!options.as_of.empty()) return Period::At(timeline.ParseInstant(options.as_of, "--as-of"));
  return timeline.ParsePeriod(options.period.from, options.period.to);
}

std::vector<std::string> NamesOf(const ReadOptions& options, const TableDefinition& definition) {
  if (options.select.empty()) return ShownNames(definition);
  const std::vector<std::string> interval = {definition.options.start_column,
                                             definition.options.end_column};
  std::vector<std::string> names;
  for (const std::string& name : options.select) {
    if (!FindName(interval, Trim(name))) names.emplace_back(Trim(name));
  }
  Append(names, interval);
  return names;
}

Tasks<Batch> Sorted(const Context& context, const Tasks<Batch>& versions,
                    const VersionPresenter& presenter) {
  BatchSorter sorter(context);
  ForEachBatch(context, versions, [&](int /*worker*/, const Batch& batch) {
    std::vector<Array> order = presenter.KeyOf(*batch);
    order.push_back(ColumnOf(*batch, SpanPart::kStart));
    sorter.Add(presenter.Show(*batch), SortKeys(order));
  });
  return Then(sorter.Finish(), WithoutKeys);
}

// Row groups are dealt out in turn.
Tasks<Batch> ShareOf(Tasks<Batch> tasks, int part, int parts) {
  if (part < 0 || part >= parts) WrongCall("there is no part ", part, " of ", parts);
  return [tasks = std::move(tasks), part, parts, number = int64_t{0}]() mutable {
    auto task = tasks();
    while (task && number++ % parts != part) task = tasks();
    return task;
  };
}

}  // namespace

void RequireUnexpired(const TableState& state, Instant instant) {
  const std::optional<Instant> first = state.forgotten.expired_before;
  if (first && instant < *first) {
    Refuse("expire has forgotten the history before ", state.timeline().Format(*first),
           ", so the table cannot tell what was in force then; ask for that date or a later one");
  }
}

std::vector<std::vector<Version>> VersionsOfKeys(const TableHandle& table, const TableState& state,
                                                 const std::vector<std::string>& key_values) {
  const TableDefinition definition = state.definition.OrDeclared();
  std::vector<KeyHash> keys;
  std::vector<uint64_t> hashes;
  for (const std::string& text : key_values) {
    keys.push_back(HashOfKey(definition, text));
    hashes.push_back(keys.back().high);
  }
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  const std::vector<Statement> statements =
      StatementIndex(table, state, kDawn, std::ssize(hashes)).Probe(hashes);
  std::vector<std::vector<Version>> versions;
  for (const KeyHash& key : keys) {
    Fold(std::ranges::equal_range(statements, key, {}, &Statement::key), state.timeline(),
         versions.emplace_back());
  }
  return versions;
}

RowStream Read(const TableHandle& table, const ReadOptions& options) {
  const TableState state = ReadCommit(*table.storage, options.commit);
  const TableDefinition definition = state.definition.OrDeclared();
  const VersionPresenter presenter(definition, NamesOf(options, definition), options.sort);
  const Period period = PeriodOf(options, state.timeline());
  RequireUnexpired(state, period.to);
  Tasks<Batch> versions;
  if (options.key_values.empty()) {
    versions = Scan(table, state, {.columns = presenter.columns(), .period = period});
  } else {
    std::vector<Span> wanted;
    for (const auto& of_key : VersionsOfKeys(table, state, options.key_values))
      Append(wanted, of_key);
    std::erase_if(wanted, [&](const Span& span) { return !period.Overlaps(span.start, span.end); });
    versions = VersionsById(table, state, presenter.columns(), std::move(wanted));
  }
  versions = ShareOf(std::move(versions), options.part, options.parts);
  if (options.sort) return {presenter.schema(), Sorted(table.context, versions, presenter)};
  return {presenter.schema(), Then(versions, [presenter](const Batch& batch) {
            return batch ? presenter.Show(*batch) : batch;
          })};
}

}  // namespace zipchain
