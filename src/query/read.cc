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
  if (!options.every.empty()) names.resize(names.size() - interval.size());
  if (names.empty()) WrongCall("--every shows no starts and ends; --select another column");
  for (const std::string& word : options.with) names.push_back(DerivedColumn::Named(word).source());
  return names;
}

std::optional<PeriodEnds> PeriodEndsOf(const ReadOptions& options, const TimeModel& time_model) {
  if (options.every.empty()) return std::nullopt;
  if (options.collapse) WrongCall("--every shows no starts and ends, so it excludes --collapse");
  if (options.current || !options.as_of.empty()) WrongCall("--every needs --from and --to");
  return PeriodEnds(kEveryWords.Parse(options.every, "--every"), PeriodOf(options, time_model),
                    time_model);
}

// A derived column has its plain name, unless a column of the table has that.
Schema AsUsersNameIt(const arrow::Schema& shown, const TableDefinition& definition,
                     bool has_as_of) {
  NameIndex taken(ShownNames(definition));
  arrow::FieldVector fields = shown.fields();
  if (has_as_of)
    fields.insert(fields.begin(), arrow::field(Cat(kReservedPrefix, "as_of"), arrow::date32()));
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

std::vector<std::vector<Version>> ProbeKeys(const TableHandle& table, const TableState& state,
                                            const std::vector<KeyHash>& keys) {
  std::vector<uint64_t> hashes(keys.size());
  std::ranges::transform(keys, hashes.begin(), &KeyHash::high);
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
  keys.reserve(key_values.size());
  for (const std::string& text : key_values) keys.push_back(HashOfKey(definition, text));
  return ProbeKeys(table, state, keys);
}

PlannedScan::PlannedScan(TableSnapshot snapshot, ReadOptions options)
    : snapshot_(std::move(snapshot)),
      options_(std::move(options)),
      presenter_(snapshot_.state().definition.OrDeclared(),
                 NamesOf(options_, snapshot_.state().definition.OrDeclared()),
                 options_.sort || options_.collapse),
      period_ends_(PeriodEndsOf(options_, snapshot_.state().time_model())),
      period_(period_ends_ ? period_ends_->span()
                           : PeriodOf(options_, snapshot_.state().time_model())),
      schema_(AsUsersNameIt(*presenter_.schema(), snapshot_.state().definition.OrDeclared(),
                            period_ends_.has_value())),
      filter_(options_.where, snapshot_.state().definition.OrDeclared(), *schema_,
              options_.collapse) {
  const TableHandle& table = snapshot_.table();
  const TableState& state = snapshot_.state();
  if (options_.limit.value_or(0) < 0) WrongCall("--limit must not be negative");
  if (options_.collapse && FindName(options_.with, kLoadedAtColumn))
    WrongCall("--with loaded_at is of stored versions, so it excludes --collapse");
  presenter_.NumberBy(table, state);
  RequireUnexpired(state, period_ends_ ? period_.from : period_.to);
  if (options_.key_values.empty() && !filter_.keys()) return;
  std::vector<RowInterval>& wanted = probed_.emplace();
  for (const auto& of_key : options_.key_values.empty()
                                ? ProbeKeys(table, state, *filter_.keys())
                                : VersionsOfKeys(table, state, options_.key_values))
    Append(wanted, of_key);
  std::erase_if(wanted, [&](const RowInterval& interval) {
    return !scanned_period().Overlaps(interval.start, interval.end);
  });
}

int64_t PlannedScan::EstimateRows() const {
  const TableState& state = snapshot_.state();
  const int64_t versions =
      probed_ ? std::ssize(*probed_)
              : std::min(RowsToScan(snapshot_.table(), state, snapshot_.rows().files(),
                                    filter_.Within(period_)),
                         options_.current ? state.open_versions : state.versions);
  return std::min(options_.limit.value_or(INT64_MAX),
                  versions * (period_ends_ ? period_ends_->size() : 1));
}

Tasks<Batch> PlannedScan::Versions(ScanSplit split) const {
  const auto read = [filter = filter_, columns = presenter_.columns(),
                     is_pushed = !probed_](FoundVersions found) {
    return filter.Read(std::move(found), columns, is_pushed);
  };
  if (probed_) return GroupsOfSplit(Then(snapshot_.rows().Find(*probed_), read), split);
  ScanSelection selection{.columns = presenter_.columns(),
                          .period = scanned_period(),
                          .files = snapshot_.rows().files(),
                          .split = split};
  filter_.PushInto(selection);
  return Then(FindVersions(snapshot_.table(), snapshot_.state(), selection, "reading"), read);
}

Tasks<Batch> PlannedScan::Shown(ScanSplit split) const {
  if (options_.collapse)
    return Collapsed(context(), KeysOfSplit(Versions({}), presenter_, split), presenter_, period_);
  Tasks<Batch> versions = Versions(split);
  if (options_.sort)
    versions =
        Then(InKeyOrder(context(), versions, std::bind_front(&VersionPresenter::KeyOf, presenter_)),
             WithoutKeys);
  if (!period_ends_) {
    return Then(versions, [presenter = presenter_](const Batch& batch) {
      return batch ? presenter.Show(*batch) : batch;
    });
  }
  const auto show = [presenter = presenter_](const Batch& batch) {
    return batch ? ShownRows{presenter.Show(*batch), IntervalsOf(*batch)} : ShownRows();
  };
  return period_ends_->Expand(context(), Then(versions, show), options_.sort);
}

RowStream PlannedScan::Open(ScanSplit split) const {
  if (split.index < 0 || split.index >= split.count)
    WrongCall("there is no split ", split.index, " of ", split.count);
  Tasks<Batch> rows =
      Then(Shown(split), [filter = filter_, names = schema_->field_names()](const Batch& batch) {
        return batch ? filter.KeepShown(MakeBatch(names, batch->columns())) : batch;
      });
  if (options_.limit) rows = FirstRows(context(), std::move(rows), *options_.limit);
  return {schema_, rows};
}

}  // namespace zipchain
