#include "query/version_filter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "query/presenter.h"

namespace zipchain {
namespace {

using Operator = Comparison::Operator;

TypedComparison TypedForWhere(const Comparison& comparison, const Type& type,
                              const TableDefinition& definition) try {
  for (const Comparison::Literal& literal : comparison.values) {
    if (!literal.is_quoted && SameName(literal.text, "null"))
      throw BadValue("nothing equals NULL; write IS NULL, or for the text, 'NULL'");
  }
  return {comparison,
          type,
          {Zone(definition.options.time_zone).OrUtc()},
          TypedComparison::Text::kStored};
} catch (const BadValue& bad) {
  const std::string_view why = bad.what();
  WrongCall("--where, column ", Quoted(comparison.column), ": ",
            why.substr(0, why.find(kAdviceToEvolve)));
}

std::vector<int32_t> MatchesIn(const TypedComparison& test, const Array& values,
                               const std::string& name) try {
  return test.Matches(values);
} catch (const BadValue& bad) {
  WrongCall("--where, column ", Quoted(name), ": ", bad.what());
}

template <typename T>
void KeepOnly(std::vector<T>& items, const std::vector<int32_t>& picks) {
  for (size_t i = 0; i < picks.size(); ++i) items[i] = items[picks[i]];
  items.resize(picks.size());
}

}  // namespace

VersionFilter::VersionFilter(const std::string& where, const TableDefinition& definition,
                             const arrow::Schema& shown, bool merges)
    : time_model_(definition.time_model) {
  if (where.empty()) return;
  for (const Comparison& comparison : ParseCondition(where, "--where")) {
    const auto typed = [&](const Type& type) {
      return TypedForWhere(comparison, type, definition);
    };
    const std::optional<size_t> stored = definition.Find(comparison.column);
    const Column* column = stored ? &definition.columns[*stored] : nullptr;
    const bool is_end = SameName(comparison.column, definition.options.end_column);
    const bool is_time = is_end || SameName(comparison.column, definition.options.start_column);
    const auto place = FindName(shown.field_names(), stored ? column->name : comparison.column);
    if (stored && (!merges || (definition.IsKey(*stored) && !column->nocase))) {
      of_columns_.push_back({*column, typed(column->type)});
    } else if (is_time && !merges) {
      of_times_.push_back({is_end, typed(TimeType(time_model_))});
    } else if (place) {
      const auto index = static_cast<int>(*place);
      of_shown_.push_back({index, typed(shown.field(index)->type())});
    } else if (stored || SameName(comparison.column, definition.options.version_column)) {
      WrongCall("--where names ", Quoted(comparison.column), ", which --select must then name too");
    } else if (Guard([&] { DerivedColumn::Named(comparison.column); }).ok()) {
      WrongCall("--where names ", Quoted(comparison.column), ", which --with must then name too");
    } else {
      definition.Require(comparison.column, "--where");
    }
  }
  FindKeys(definition);
}

void VersionFilter::FindKeys(const TableDefinition& definition) {
  // A scan is no slower than so many probes.
  constexpr int64_t kMostKeys = 100'000;
  std::vector<Array> values(definition.columns.size());
  int64_t count = 1;
  for (const size_t place : definition.KeyColumns()) {
    for (const auto& [column, test] : of_columns_) {
      if (column.name != definition.columns[place].name) continue;
      if (test.op() == Operator::kEqual) values[place] = test.literals();
      if (test.op() == Operator::kIsNull) values[place] = Nulls(column.type, 1);
    }
    if (!values[place] || (count *= values[place]->length()) > kMostKeys) return;
  }
  // Every combination is a key, as the digits of a counter go through theirs.
  int64_t stride = 1;
  for (const size_t place : definition.KeyColumns()) {
    const int64_t length = values[place]->length();
    std::vector<int32_t> picks(count);
    for (int64_t i = 0; i < count; ++i) picks[i] = static_cast<int32_t>(i / stride % length);
    values[place] = Take(values[place], picks);
    stride *= length;
  }
  keys_ = definition.HashKeysOf(values);
}

// A version's start is never after its shown end, so a lower bound on either means that the
// version ends after it, and an upper bound that it starts by then.
Period VersionFilter::Within(Period period) const {
  for (const auto& [is_end, test] : of_times_) {
    const Operator op = test.op();
    if (op == Operator::kIsNull && is_end) period.from = Period::Present().from;
    if (op >= Operator::kIsNull || op == Operator::kNotEqual) continue;
    const auto [least, most] = std::ranges::minmax(ToNumbers(*test.literals()));
    if (op == Operator::kEqual || op >= Operator::kGreater)
      period.from = std::max(period.from, (least * time_model_.unit()) - 1);
    if (op < Operator::kGreater) period.to = std::min(period.to, most * time_model_.unit());
  }
  return period;
}

void VersionFilter::PushInto(ScanSelection& selection) const {
  selection.period = Within(selection.period);
  if (std::ranges::any_of(of_columns_, &TypedComparison::is_exact, &OfColumn::test))
    selection.choose_rows = std::bind_front(&VersionFilter::ChooseRows, *this);
}

// The stored rows include those that no version shows, so only what cannot throw is decided here.
std::vector<int32_t> VersionFilter::ChooseRows(const RowsFileReader& reader, int group) const {
  for (const auto& [column, test] : of_columns_) {
    if (!test.is_exact()) continue;
    const auto [may_have_null, may_have_value, bounds] = reader.StatisticsOf(group, column);
    const bool may_match = test.op() == Operator::kIsNull
                               ? may_have_null
                               : may_have_value && (!bounds || test.MayMatchWithin(bounds));
    if (!may_match) return {};
  }
  std::vector<int32_t> places;
  bool is_first = true;
  for (const auto& [column, test] : of_columns_) {
    if (!test.is_exact()) continue;
    if (std::exchange(is_first, false)) {
      places = test.Matches(reader.ReadColumn(group, column));
    } else if (!places.empty()) {
      KeepOnly(places, test.Matches(reader.ReadColumns(group, {column}, places)[0]));
    }
  }
  return places;
}

Batch VersionFilter::Read(FoundVersions found, const std::vector<Column>& columns,
                          bool is_pushed) const {
  const auto keep = [&](const std::vector<int32_t>& picks) {
    KeepOnly(found.intervals, picks);
    KeepOnly(found.places, picks);
  };
  for (const auto& [is_end, test] : of_times_) {
    std::vector<Instant> times(found.intervals.size());
    std::ranges::transform(found.intervals, times.begin(),
                           is_end ? &RowInterval::end : &RowInterval::start);
    keep(test.Matches(ShownTimes(time_model_, std::move(times), is_end)));
  }
  for (const auto& [column, test] : of_columns_) {
    if (found.places.empty() || (is_pushed && test.is_exact())) continue;
    keep(MatchesIn(test, found.reader->ReadColumns(found.group, {column}, found.places)[0],
                   column.name));
  }
  return found.Read(columns);
}

Batch VersionFilter::KeepShown(Batch rows) const {
  for (const auto& [place, test] : of_shown_) {
    if (rows) rows = Take(rows, MatchesIn(test, rows->column(place), rows->column_name(place)));
  }
  return rows && rows->num_rows() > 0 ? rows : nullptr;
}

}  // namespace zipchain
