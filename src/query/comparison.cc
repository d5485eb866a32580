#include "query/comparison.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "bind/hints.h"
#include "bind/instants.h"
#include "hashing/hashing.h"
#include "import/inspection.h"
#include "load/apply.h"
#include "query/presenter.h"
#include "sort/batch_sorter.h"
#include "table/changes.h"
#include "values/sort_key.h"
#include "values/widening.h"

namespace zipchain {
namespace {

enum Side : uint8_t { kOld, kNew };

// The place of a version's row id holds its side.
class HistoryComparer {
 public:
  HistoryComparer(const Context& context, TableDefinition definition)
      : context_(context), definition_(std::move(definition)), both_(context) {}

  // Takes versions with all the columns. Safe to call from several threads.
  void Add(Side side, const Batch& versions) {
    std::vector<RowInterval> intervals = IntervalsOf(*versions);
    for (RowInterval& interval : intervals) interval.row = side;
    const std::vector<Array> values = ValuesOf(*versions);
    std::vector<uint64_t> hashes(intervals.size());
    for (int column = 0; const Array& own : values)
      AddHashes(*own, ColumnSeed(seed_, ++column), hashes);
    std::vector<Array> order = definition_.KeyOf(values);
    order.push_back(ColumnOf(*versions, HiddenColumn::kStart));
    order.push_back(ColumnOf(*versions, HiddenColumn::kEnd));
    order.push_back(FromNumbers({hashes.begin(), hashes.end()}, arrow::int64()));
    both_.Add(WithIntervals(definition_.columns, values, intervals), SortKeys(order));
  }

  void Add(Side side, const Tasks<Batch>& versions) {
    ForEachBatch(context_, versions, [&](int /*worker*/, const Batch& some) { Add(side, some); });
  }

  void AddAll(Side side, const TableHandle& table, const TableState& state) {
    Add(side, Scan(table, state, {.columns = definition_.columns}, "comparing"));
  }

  // Adds what one state has of some changes.
  void AddChanged(Side side, const RowStore& rows, const TableState& state,
                  std::span<const VersionChange> changes, RowInterval VersionChange::* version) {
    std::vector<RowInterval> versions;
    for (const VersionChange& change : changes) {
      const RowInterval& own = change.*version;
      const bool is_erased =
          state.erased_since && std::ranges::binary_search(state.erased_since->rows, own.row);
      if (!own.empty() && !is_erased) versions.push_back(own);
    }
    Add(side, rows.Versions(ColumnsAt(state), std::move(versions)));
  }

  Compared Finish() {
    BatchSorter unmatched(context_);
    int64_t count = 0;
    Pipeline<Batch> batches(context_, both_.Finish());
    // The last of a batch's equal versions may go on in the next.
    for (Batch carried;;) {
      const std::optional<Batch> next = batches.Next();
      if (!next && !carried) break;
      const Batch rows = next && carried ? Concatenate({carried, *next}) : next.value_or(carried);
      std::vector<int32_t> picks = Unmatched(*rows);
      const auto last_run = std::ranges::find_if(picks, [&](int32_t row) {
        return next && KeysOf(*rows).GetView(row) == KeysOf(*rows).GetView(rows->num_rows() - 1);
      });
      carried = last_run == picks.end() ? nullptr : Take(rows, {last_run, picks.end()});
      picks.erase(last_run, picks.end());
      if (picks.empty()) continue;
      count += std::ssize(picks);
      const Batch versions = Take(WithoutKeys(rows), picks);
      std::vector<Array> order = definition_.KeyOf(ValuesOf(*versions));
      for (const HiddenColumn column :
           {HiddenColumn::kStart, HiddenColumn::kRow, HiddenColumn::kEnd})
        order.push_back(ColumnOf(*versions, column));
      unmatched.Add(versions, SortKeys(order));
    }
    return {Shown(Then(unmatched.Finish(), WithoutKeys)), count};
  }

 private:
  // A column that a restore took away and a load brought back has another id, but its name.
  std::vector<Column> ColumnsAt(const TableState& state) const {
    const std::vector<Column>& own = state.definition.columns;
    std::vector<Column> columns = definition_.columns;
    for (Column& column : columns) {
      if (std::ranges::count(own, column.id, &Column::id) > 0) continue;
      const auto namesake = std::ranges::find_if(own, [&](const Column& other) {
        return other.AnswersTo(column.name) ||
               std::ranges::any_of(column.former_names,
                                   [&](const std::string& name) { return other.AnswersTo(name); });
      });
      if (namesake != own.end()) column.id = namesake->id;
    }
    return columns;
  }

  // Gives the rows that are left when each version has cancelled an equal one of the other side.
  static std::vector<int32_t> Unmatched(const arrow::RecordBatch& sorted) {
    const arrow::BinaryArray& keys = KeysOf(sorted);
    const std::vector<int64_t> sides =
        ToNumbers(*sorted.column(PositionOf(HiddenColumn::kRow, sorted.num_columns() - 1)));
    std::vector<int32_t> left;
    for (int32_t row = 0; row < sorted.num_rows(); ++row) {
      const bool cancels = !left.empty() && sides[left.back()] != sides[row] &&
                           keys.GetView(left.back()) == keys.GetView(row);
      cancels ? left.pop_back() : left.push_back(row);
    }
    return left;
  }

  RowStream Shown(Tasks<Batch> versions) const {
    const VersionPresenter presenter(definition_, ShownNames(definition_));
    NameIndex taken(presenter.schema()->field_names());
    const auto side = arrow::field(taken.AddUnique("side", "diff_"), arrow::utf8());
    return {Unwrap(presenter.schema()->AddField(0, side)),
            Then(std::move(versions), [presenter, side](const Batch& some) {
              const std::vector<int64_t> sides = ToNumbers(*ColumnOf(*some, HiddenColumn::kRow));
              const std::vector<int32_t> words(sides.begin(), sides.end());
              return Unwrap(presenter.Show(*some)->AddColumn(
                  0, side, Take(FromTexts({"old", "new"}), words)));
            })};
  }

  Context context_;
  TableDefinition definition_;
  uint64_t seed_ = RandomBits();
  BatchSorter both_;
};

// A restore may have taken columns away, which are then NULL on the later side. It may also have
// narrowed a type, which must still hold the earlier side's values.
TableDefinition DefinitionForBoth(const TableState& before, const TableState& after) {
  TableDefinition both =
      (after.definition.columns.empty() ? before : after).definition.OrDeclared();
  for (Column& column : both.columns) {
    const auto earlier = std::ranges::find(before.definition.columns, column.id, &Column::id);
    if (earlier == before.definition.columns.end() || earlier->untyped) continue;
    const Type wider = Widen(earlier->type, column.type);
    if (wider || earlier->type->id() == arrow::Type::STRING)
      column.type = wider ? wider : earlier->type;
  }
  for (const Column& column : before.definition.columns) {
    const auto is_taken = [&](const std::string& name) { return both.Find(name).has_value(); };
    if (std::ranges::count(both.columns, column.id, &Column::id) == 0 && !is_taken(column.name) &&
        std::ranges::none_of(column.former_names, is_taken))
      both.columns.push_back(column);
  }
  both.Normalize();
  return both;
}

}  // namespace

Compared CompareCommits(const TableHandle& table, const std::string& commits) {
  const std::vector<std::string_view> words = Split(commits, "..");
  if (words.size() != 2 || !ParseInteger(words[0]) || !ParseInteger(words[1]))
    WrongCall("--commits is two numbers, such as 11..12, not ", Quoted(commits));
  const std::array sides = {TableSnapshot(table, ParseInteger(words[0])),
                            TableSnapshot(table, ParseInteger(words[1]))};
  const Side late = sides[kOld].state().commit() > sides[kNew].state().commit() ? kOld : kNew;
  const Side early = late == kNew ? kOld : kNew;
  const TableState& before = sides[early].state();
  const TableState& after = sides[late].state();
  HistoryComparer comparer(table.context, DefinitionForBoth(before, after));
  const auto add = [&](std::span<const VersionChange> changes) {
    comparer.AddChanged(early, sides[early].rows(), before, changes, &VersionChange::before);
    comparer.AddChanged(late, sides[late].rows(), after, changes, &VersionChange::after);
  };
  if (!ForEachChange(table, before.commit(), after, add))
    FailAsVacuumed(before.commit(), after.horizon);
  return comparer.Finish();
}

Compared CompareWithInput(const TableSnapshot& snapshot, const Input& input) {
  const Context& context = snapshot.table().context;
  // This copy gains the columns that only the input has, which are NULL on the table's side.
  TableState state = snapshot.state();
  SettleZone(input, state.definition);
  const OpenedInput source(context, input, HintsOf(state.definition, input));
  const HistoryInspection inspection(context, source, state);
  const TableDefinition definition = state.definition.OrDeclared();
  HistoryComparer comparer(context, definition);
  source.ForEachBatch(
      {.width = std::ssize(definition.columns)}, [&](int /*worker*/, const InputBatch& batch) {
        const ClaimedRows rows = inspection.Read(batch);
        const std::vector<RowInterval> intervals(rows.imported_versions.begin(),
                                                 rows.imported_versions.end());
        if (!rows.versions.empty())
          comparer.Add(
              kOld, Take(WithIntervals(definition.columns, rows.values, intervals), rows.versions));
      });
  source.RequireUnchanged();
  comparer.AddAll(kNew, snapshot.table(), snapshot.state());
  return comparer.Finish();
}

Preview PreviewLoad(const TableHandle& table, LoadRequest request) {
  std::optional<Compared> compared;
  request.options.dry_run = true;
  request.preview = [&](const TableState& before, const TableState& after) {
    HistoryComparer comparer(table.context, after.definition.OrDeclared());
    const RowStore old_rows(table, before);
    const RowStore new_rows(table, after);
    ForEachChangeOfLoad(table, before, after, [&](std::span<const VersionChange> changes) {
      comparer.AddChanged(kOld, old_rows, before, changes, &VersionChange::before);
      comparer.AddChanged(kNew, new_rows, after, changes, &VersionChange::after);
    });
    compared = comparer.Finish();
  };
  CommitResult result = Apply(table, request);
  if (!compared)
    compared = HistoryComparer(table.context, table.log().Head().definition.OrDeclared()).Finish();
  return {std::move(result), *std::move(compared)};
}

}  // namespace zipchain
