#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "bind/named_keys.h"
#include "hashing/hashing.h"
#include "query/collapse.h"
#include "query/key_order.h"
#include "query/presenter.h"
#include "query/query.h"
#include "sort/batch_sorter.h"
#include "table/index/index.h"
#include "table/past_commits.h"
#include "table/rows/rows_by_id.h"
#include "table/rows/scan.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

Period PeriodOf(const ReadOptions& options, const TimeModel& time_model) {
  const bool has_period = !options.period.from.empty() || !options.period.to.empty();
  if (int{options.current} + int{!options.as_of.empty()} + int{has_period} > 1) {
    WrongCall("give only one of --current, --as-of and --from with --to");
  }
  if (options.current) return Period::Present();
  if (!options.as_of.empty()) return Period::At(ParseInstant(time_model, options.as_of, "--as-of"));
  return ParsePeriod(time_model, options.period.from, options.period.to);
}

std::vector<std::string> NamesOf(const ReadOptions& options, const TableDefinition& definition) {
  const std::vector<std::string> interval = {definition.options.start_column,
                                             definition.options.end_column};
  std::vector<std::string> names;
  for (const std::string& name : options.select) {
    if (Trim(name).starts_with(kReservedPrefix)) definition.Require(name, "--select");
    if (!FindName(interval, Trim(name))) names.emplace_back(Trim(name));
  }
  Append(names, interval);
  if (options.select.empty()) names = ShownNames(definition);
  for (const std::string& word : options.with) names.push_back(DerivedColumn::Named(word).source());
  return names;
}

// A derived column has its plain name, unless a column of the table has that.
Schema AsUsersNameIt(const arrow::Schema& shown) {
  NameIndex taken(shown.field_names());
  arrow::FieldVector fields = shown.fields();
  for (auto& field : fields) {
    if (field->name().starts_with(kReservedPrefix))
      field = field->WithName(taken.AddUnique(field->name().substr(kReservedPrefix.size()), "zc_"));
  }
  return arrow::schema(fields);
}

// All of a key's versions are in one share.
Tasks<Batch> KeysOfShare(Tasks<Batch> versions, const VersionPresenter& presenter, int part,
                         int parts) {
  return Then(std::move(versions), [=](const Batch& batch) {
    if (!batch || parts == 1) return batch;
    std::vector<int32_t> own;
    for (int32_t i = 0; const KeyHash& key : HashKeys(presenter.KeyOf(*batch), 0)) {
      if (std::cmp_equal(key.low % parts, part)) own.push_back(i);
      ++i;
    }
    return Take(batch, own);
  });
}

Tasks<Batch> FirstRows(const Context& context, Tasks<Batch> rows, int64_t limit) {
  return [batches = std::make_shared<Pipeline<Batch>>(context, std::move(rows)),
          limit]() mutable -> std::function<Batch()> {
    const auto next = limit > 0 ? batches->Next() : std::nullopt;
    if (!next) return {};
    const Batch some = *next ? (*next)->Slice(0, limit) : nullptr;
    limit -= some ? some->num_rows() : 0;
    return [some] { return Batch(some); };
  };
}

// Row groups are dealt out in turn.
Tasks<Batch> ShareOf(Tasks<Batch> tasks, int part, int parts) {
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
    Refuse("expire has forgotten the history before ", state.time_model().Format(*first),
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
  SortUnique(hashes);
  const std::vector<Statement> statements =
      StatementIndex(table, state, kMinInstant, std::ssize(hashes)).Probe(hashes);
  std::vector<std::vector<Version>> versions;
  for (const KeyHash& key : keys) {
    Fold(std::ranges::equal_range(statements, key, {}, &Statement::key), state.time_model(),
         versions.emplace_back());
  }
  return versions;
}

RowStream Read(const TableHandle& table, const ReadOptions& options) {
  const TableState state = ReadCommit(table, options.commit);
  const TableDefinition definition = state.definition.OrDeclared();
  if (options.part < 0 || options.part >= options.parts)
    WrongCall("there is no part ", options.part, " of ", options.parts);
  if (options.limit.value_or(0) < 0) WrongCall("--limit must not be negative");
  VersionPresenter presenter(definition, NamesOf(options, definition),
                             options.sort || options.collapse);
  presenter.NumberBy(table, state);
  const Period asked = PeriodOf(options, state.time_model());
  RequireUnexpired(state, asked.to);
  // A merged version may reach beyond the period.
  const Period period = options.collapse ? Period() : asked;
  Tasks<Batch> versions;
  if (options.key_values.empty()) {
    versions = Scan(table, state, {.columns = presenter.columns(), .period = period});
  } else {
    std::vector<RowInterval> wanted;
    for (const auto& of_key : VersionsOfKeys(table, state, options.key_values))
      Append(wanted, of_key);
    std::erase_if(wanted, [&](const RowInterval& interval) {
      return !period.Overlaps(interval.start, interval.end);
    });
    versions = VersionsById(table, state, presenter.columns(), std::move(wanted));
  }
  Tasks<Batch> rows;
  if (options.collapse) {
    rows = Collapsed(table.context, KeysOfShare(versions, presenter, options.part, options.parts),
                     presenter, asked);
  } else {
    versions = ShareOf(std::move(versions), options.part, options.parts);
    if (options.sort)
      versions = Then(
          InKeyOrder(table.context, versions, std::bind_front(&VersionPresenter::KeyOf, presenter)),
          WithoutKeys);
    rows = Then(versions,
                [presenter](const Batch& batch) { return batch ? presenter.Show(*batch) : batch; });
  }
  const Schema schema = AsUsersNameIt(*presenter.schema());
  if (options.limit) rows = FirstRows(table.context, std::move(rows), *options.limit);
  return {schema, Then(rows, [schema](const Batch& batch) {
            return batch ? MakeBatch(schema->field_names(), batch->columns()) : batch;
          })};
}

}  // namespace zipchain
