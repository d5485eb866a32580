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
#include "table/rows/row_store.h"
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

// All of a key's versions are in one split.
Tasks<Batch> KeysOfSplit(Tasks<Batch> versions, const VersionPresenter& presenter,
                         ScanSplit split) {
  return Then(std::move(versions), [=](const Batch& batch) {
    if (!batch || split.count == 1) return batch;
    std::vector<int32_t> own;
    for (int32_t i = 0; const KeyHash& key : HashKeys(presenter.KeyOf(*batch), 0)) {
      if (std::cmp_equal(key.low % split.count, split.index)) own.push_back(i);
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
Tasks<Batch> GroupsOfSplit(Tasks<Batch> tasks, ScanSplit split) {
  return [tasks = std::move(tasks), split, number = int64_t{0}]() mutable {
    auto task = tasks();
    while (task && number++ % split.count != split.index) task = tasks();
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

PlannedScan::PlannedScan(TableSnapshot snapshot, ReadOptions options)
    : snapshot_(std::move(snapshot)),
      options_(std::move(options)),
      presenter_(snapshot_.state().definition.OrDeclared(),
                 NamesOf(options_, snapshot_.state().definition.OrDeclared()),
                 options_.sort || options_.collapse),
      period_(PeriodOf(options_, snapshot_.state().time_model())),
      schema_(AsUsersNameIt(*presenter_.schema())) {
  if (options_.limit.value_or(0) < 0) WrongCall("--limit must not be negative");
  presenter_.NumberBy(snapshot_.table(), snapshot_.state());
  RequireUnexpired(snapshot_.state(), period_.to);
  if (options_.key_values.empty()) return;
  std::vector<RowInterval>& wanted = probed_.emplace();
  for (const auto& of_key :
       VersionsOfKeys(snapshot_.table(), snapshot_.state(), options_.key_values))
    Append(wanted, of_key);
  std::erase_if(wanted, [&](const RowInterval& interval) {
    return !scanned_period().Overlaps(interval.start, interval.end);
  });
}

int64_t PlannedScan::EstimateRows() const {
  const TableState& state = snapshot_.state();
  const int64_t limit = options_.limit.value_or(INT64_MAX);
  if (probed_) return std::min(limit, std::ssize(*probed_));
  const int64_t in_files = RowsToScan(snapshot_.table(), state, snapshot_.rows().files(), period_);
  return std::min({limit, in_files, options_.current ? state.open_versions : state.versions});
}

Tasks<Batch> PlannedScan::Versions(ScanSplit split) const {
  if (probed_)
    return GroupsOfSplit(snapshot_.rows().Versions(presenter_.columns(), *probed_), split);
  return Scan(snapshot_.table(), snapshot_.state(),
              {.columns = presenter_.columns(),
               .period = scanned_period(),
               .files = snapshot_.rows().files(),
               .split = split});
}

RowStream PlannedScan::Open(ScanSplit split) const {
  if (split.index < 0 || split.index >= split.count)
    WrongCall("there is no split ", split.index, " of ", split.count);
  Tasks<Batch> rows;
  if (options_.collapse) {
    rows = Collapsed(context(), KeysOfSplit(Versions({}), presenter_, split), presenter_, period_);
  } else {
    Tasks<Batch> versions = Versions(split);
    if (options_.sort)
      versions = Then(
          InKeyOrder(context(), versions, std::bind_front(&VersionPresenter::KeyOf, presenter_)),
          WithoutKeys);
    rows = Then(versions, [presenter = presenter_](const Batch& batch) {
      return batch ? presenter.Show(*batch) : batch;
    });
  }
  if (options_.limit) rows = FirstRows(context(), std::move(rows), *options_.limit);
  return {schema_, Then(rows, [names = schema_->field_names()](const Batch& batch) {
            return batch ? MakeBatch(names, batch->columns()) : batch;
          })};
}

}  // namespace zipchain
