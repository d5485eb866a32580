// Diff and changes: rows that set a key's version beside the one before it.
#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "hashing/hashing.h"
#include "query/key_order.h"
#include "query/presenter.h"
#include "query/query.h"
#include "table/past_commits.h"
#include "table/rebuild.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/scan.h"
#include "values/convert.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

// Two versions of one key, by their places in a batch; either may be missing.
struct VersionPair {
  int32_t before = -1;
  int32_t after = -1;
  Instant at = 0;
  std::string changed;
  bool is_wanted = false;  // whether one of the chosen columns differs
};

class Comparer {
 public:
  // With `chosen` columns, only the pairs that differ in one of those are shown.
  Comparer(TableDefinition definition, bool is_timed, const std::vector<std::string>& chosen = {})
      : definition_(std::move(definition)), is_timed_(is_timed) {
    for (const std::string& name : chosen) chosen_.insert(definition_.Require(name, "--column"));
    arrow::FieldVector fields;
    for (const Column& key : definition_.Key()) fields.push_back(arrow::field(key.name, key.type));
    NameIndex taken(arrow::Schema(fields).field_names());
    const auto add = [&](const std::string& name, const Type& type) {
      fields.push_back(arrow::field(taken.AddUnique(name, "diff_"), type));
    };
    if (is_timed_) add("changed_at", TimeType(definition_.time_model));
    add("change", arrow::utf8());
    add("changed_columns", arrow::utf8());
    for (const size_t i : definition_.AllColumns()) {
      if (definition_.IsKey(i)) continue;
      for (const char* side : {"old_", "new_"})
        add(side + definition_.columns[i].name, definition_.columns[i].type);
    }
    schema_ = arrow::schema(fields);
  }

  const Schema& schema() const { return schema_; }

  Batch Compare(const arrow::RecordBatch& versions, std::vector<VersionPair> pairs) const {
    NameChanges(versions, pairs);
    std::erase_if(pairs, [&](const VersionPair& pair) {
      return chosen_.empty() ? pair.before >= 0 && pair.after >= 0 && pair.changed.empty()
                             : !pair.is_wanted;
    });
    return pairs.empty() ? nullptr : Assemble(versions, pairs);
  }

 private:
  void NameChanges(const arrow::RecordBatch& versions, std::vector<VersionPair>& pairs) const {
    for (const size_t i : definition_.AllColumns()) {
      const bool is_chosen = chosen_.contains(i);
      if (!definition_.columns[i].compared && !is_chosen) continue;
      const std::vector<uint64_t> hashes = HashesOf(*versions.columns()[i], definition_.seed);
      for (VersionPair& pair : pairs) {
        if (pair.before < 0 || pair.after < 0 || hashes[pair.before] == hashes[pair.after])
          continue;
        pair.is_wanted |= is_chosen;
        if (definition_.columns[i].compared)
          pair.changed += (pair.changed.empty() ? "" : ",") + definition_.columns[i].name;
      }
    }
  }

  Batch Assemble(const arrow::RecordBatch& versions, const std::vector<VersionPair>& pairs) const {
    std::vector<int32_t> before;
    std::vector<int32_t> after;
    std::vector<int32_t> either;
    std::vector<int32_t> kinds;
    std::vector<int32_t> named;
    std::vector<Instant> times;
    std::vector<std::string> changed;
    for (const VersionPair& pair : pairs) {
      times.push_back(pair.at);
      before.push_back(pair.before);
      after.push_back(pair.after);
      either.push_back(std::max(pair.before, pair.after));
      kinds.push_back(pair.before < 0 ? 0 : 1 + int{pair.after >= 0});
      named.push_back(pair.changed.empty() ? -1 : static_cast<int32_t>(changed.size()));
      changed.push_back(pair.changed);
    }
    std::vector<Array> columns;
    for (const size_t key : definition_.KeyColumns())
      columns.push_back(Take(versions.columns()[key], either));
    if (is_timed_) columns.push_back(ShownTimes(definition_.time_model, times, false));
    columns.push_back(Take(FromTexts({"added", "removed", "changed"}), kinds));
    columns.push_back(Take(FromTexts(changed), named));
    for (const size_t i : definition_.AllColumns()) {
      if (definition_.IsKey(i)) continue;
      columns.push_back(Take(versions.columns()[i], before));
      columns.push_back(Take(versions.columns()[i], after));
    }
    return arrow::RecordBatch::Make(schema_, std::ssize(pairs), columns);
  }

  TableDefinition definition_;
  bool is_timed_;
  std::set<size_t> chosen_;
  Schema schema_;
};

// Calls pair_up(versions, i, pairs) for each version in order, in a batch that has its neighbours
// too.
template <typename PairUp>
RowStream ComparedInOrder(const TableSnapshot& snapshot, const ScanSelection& selection,
                          const Comparer& comparer, PairUp pair_up) {
  const TableHandle& table = snapshot.table();
  const TableState& state = snapshot.state();
  const TableDefinition definition = state.definition.OrDeclared();
  const auto key_of = [&](const arrow::RecordBatch& versions) {
    return definition.KeyOf(versions.columns());
  };
  const Tasks<Batch> unordered = ReadRebuilding(table, state, snapshot.rows(), selection.columns,
                                                FindVersions(table, state, selection, "reading"));
  const auto batches = std::make_shared<Pipeline<Batch>>(
      table.context, InKeyOrder(table.context, unordered, key_of));
  return {comparer.schema(),
          [batches, comparer, pair_up, carried = Batch()]() mutable -> std::function<Batch()> {
            const auto next = batches->Next();
            if (!next && !carried) return {};
            // The last row that is carried over is still to do.
            const auto first = static_cast<int32_t>(carried ? carried->num_rows() - 1 : 0);
            const Batch rows =
                next && carried ? Concatenate({carried, *next}) : next.value_or(carried);
            const auto end = static_cast<int32_t>(rows->num_rows() - (next ? 1 : 0));
            carried = next ? rows->Slice(std::max(end - 1, 0)) : nullptr;
            return [=] {
              const OrderedVersions versions(rows);
              std::vector<VersionPair> pairs;
              for (int32_t i = first; i < end; ++i) pair_up(versions, i, pairs);
              return comparer.Compare(*rows, std::move(pairs));
            };
          }};
}

}  // namespace

RowStream Changes(const TableSnapshot& snapshot, const ChangesOptions& options) {
  const TableState& state = snapshot.state();
  const TableDefinition definition = state.definition.OrDeclared();
  Period period = ParsePeriod(state.time_model(), options.period.from, options.period.to);
  // What preceded a change in the first unit has expired.
  if (state.forgotten.expired_before && period.from <= state.frozen_until()) {
    period.from = state.frozen_until() + 1;
    if (!options.period.from.empty())
      Refuse("expire has left the changes from ", state.time_model().Format(period.from),
             " on; give that --from or a later one");
  }
  const Instant eve = std::max(period.from, kMinInstant + 1) - 1;

  const auto is_within = [period](Instant instant) {
    return instant != kOpenEnd && period.from <= instant && instant <= period.to;
  };
  const ScanSelection selection{.columns = definition.columns,
                                .period = {eve, period.to},
                                .keep = KeepIf([=](const RowInterval& interval) {
                                  return is_within(interval.start) || is_within(interval.end);
                                })};
  return ComparedInOrder(
      snapshot, selection, Comparer(definition, true, options.columns),
      [is_within](const OrderedVersions& versions, int32_t i, std::vector<VersionPair>& pairs) {
        const RowInterval& interval = versions.intervals[i];
        if (is_within(interval.start))
          pairs.push_back({versions.Touches(i) ? i - 1 : -1, i, interval.start});
        if (is_within(interval.end) && (i + 1 == versions.size() || !versions.Touches(i + 1)))
          pairs.push_back({i, -1, interval.end});
      });
}

RowStream Diff(const TableSnapshot& snapshot, const std::string& from, const std::string& to) {
  const TableState& state = snapshot.state();
  const TableDefinition definition = state.definition.OrDeclared();
  const Instant before = ParseInstant(state.time_model(), from, "--from");
  const Instant after = ParseInstant(state.time_model(), to, "--to");
  RequireUnexpired(state, std::min(before, after));
  const ScanSelection selection{.columns = definition.columns,
                                .period = {std::min(before, after), std::max(before, after)},
                                .keep = KeepIf([=](const RowInterval& interval) {
                                  return Period::At(before).Overlaps(interval.start,
                                                                     interval.end) !=
                                         Period::At(after).Overlaps(interval.start, interval.end);
                                })};
  // A key has at most two such versions, one on each date.
  return ComparedInOrder(
      snapshot, selection, Comparer(definition, false),
      [before](const OrderedVersions& versions, int32_t i, std::vector<VersionPair>& pairs) {
        if (i > 0 && versions.key(i - 1) == versions.key(i)) return;
        const int32_t other =
            i + 1 < versions.size() && versions.key(i + 1) == versions.key(i) ? i + 1 : -1;
        const bool is_old =
            Period::At(before).Overlaps(versions.intervals[i].start, versions.intervals[i].end);
        pairs.push_back(is_old ? VersionPair{i, other} : VersionPair{other, i});
      });
}

}  // namespace zipchain
