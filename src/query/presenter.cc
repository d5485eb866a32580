#include "query/presenter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "table/rows/hidden_columns.h"
#include "values/case_folding.h"

namespace zipchain {

std::vector<std::string> ShownNames(const TableDefinition& definition) {
  std::vector<std::string> names = definition.Names();
  if (!definition.options.version_column.empty())
    names.push_back(definition.options.version_column);
  names.push_back(definition.options.start_column);
  names.push_back(definition.options.end_column);
  return names;
}

Type TimeType(const TimeModel& time_model) {
  if (time_model.grain == Grain::kInstant) return InstantType();
  return time_model.grain == Grain::kDay ? arrow::date32() : TimestampType();
}

Array ShownTimes(const TimeModel& time_model, std::vector<Instant> times, bool are_ends) {
  for (Instant& time : times) {
    if (are_ends && time != kMinInstant) time = time_model.ShownEnd(time).value_or(kMinInstant);
    if (time_model.grain == Grain::kDay && time != kMinInstant) time = DayNumber(time);
  }
  return FromNumbers(std::move(times), TimeType(time_model), kMinInstant);
}

DerivedColumn DerivedColumn::Named(const std::string& word) {
  const std::string name = Lower(Trim(word));
  if (name == "is_current") return {name, arrow::boolean()};
  if (name == "version") return {name, arrow::int64()};
  if (name == "end_reason") return {name, arrow::utf8()};
  if (name == kLoadedAtColumn) return {name, InstantType()};
  WrongCall("--with takes is_current, version, end_reason and loaded_at, not ", Quoted(word));
}

VersionPresenter::VersionPresenter(const TableDefinition& definition,
                                   const std::vector<std::string>& names, bool keyed)
    : time_model_(definition.time_model), seed_(definition.seed) {
  const TableSettings& options = definition.options;
  arrow::FieldVector fields;
  NameIndex listed;
  for (const std::string& name : names) {
    if (SameName(name, options.start_column) || SameName(name, options.end_column)) {
      sources_.push_back(SameName(name, options.start_column) ? kStart : kEnd);
      fields.push_back(
          arrow::field(sources_.back() == kStart ? options.start_column : options.end_column,
                       TimeType(time_model_)));
    } else if (!name.empty() && SameName(name, options.version_column)) {
      sources_.push_back(kVersion);
      fields.push_back(arrow::field(options.version_column, arrow::utf8()));
      keyed = true;
    } else if (name.starts_with(kReservedPrefix)) {
      const DerivedColumn derived = DerivedColumn::Named(name.substr(kReservedPrefix.size()));
      const std::map<std::string, int> sources = {{"is_current", kIsCurrent},
                                                  {"version", kNumber},
                                                  {"end_reason", kEndReason},
                                                  {kLoadedAtColumn, kLoadedAt}};
      sources_.push_back(sources.at(derived.name));
      fields.push_back(arrow::field(name, derived.type));
      needs_notes_ |= sources_.back() == kNumber || sources_.back() == kEndReason;
    } else {
      const Column& column = definition.columns[definition.Require(name, "the list of columns")];
      sources_.push_back(Scanned(column));
      fields.push_back(arrow::field(column.name, column.type));
    }
    if (!listed.Add(fields.back()->name()))
      WrongCall("the column ", Quoted(name), " is listed twice");
  }
  schema_ = arrow::schema(fields);
  if (!keyed && !needs_notes_) return;
  for (const Column& key : definition.Key()) key_.push_back(Scanned(key));
}

int VersionPresenter::Scanned(const Column& column) {
  if (indices_.Add(column.name, columns_.size())) columns_.push_back(column);
  return static_cast<int>(indices_.Find(column.name).value_or(0));
}

void VersionPresenter::NumberBy(const TableHandle& table, const TableState& state) {
  if (needs_notes_) numbers_ = std::make_shared<VersionNumbers>(table, state);
  if (std::ranges::count(sources_, kLoadedAt) > 0)
    load_times_ = std::make_shared<LoadTimes>(table, state);
}

Array VersionPresenter::Derive(const arrow::RecordBatch& versions,
                               std::span<const VersionNote> notes, int which) {
  std::vector<int64_t> values = ToNumbers(*ColumnOf(versions, HiddenColumn::kEnd));
  if (which == kEndReason) {
    std::vector<int32_t> reasons;
    for (const Instant end : values)
      reasons.push_back(end == kOpenEnd ? -1 : int{notes[reasons.size()].is_followed});
    return Take(FromTexts({"deleted", "changed"}), reasons);
  }
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = which == kNumber ? notes[i].number : int64_t{values[i] == kOpenEnd};
  const Array numbers = FromNumbers(std::move(values), arrow::int64());
  return which == kNumber ? numbers : Cast(numbers, arrow::boolean());
}

// The seed is fixed, so that a table that is built again gives the same ids.
Array VersionPresenter::VersionIds(const arrow::RecordBatch& versions) const {
  std::vector<Array> parts = KeyOf(versions);
  parts.push_back(ColumnOf(versions, HiddenColumn::kStart));
  std::vector<std::string> ids;
  for (const KeyHash& hash : HashKeys(parts, 0))
    ids.push_back(Hex(hash.high) + Hex(hash.low).substr(8));
  return FromTexts(ids);
}

std::vector<Array> VersionPresenter::KeyOf(const arrow::RecordBatch& versions) const {
  std::vector<Array> parts;
  parts.reserve(key_.size());
  for (const int place : key_)
    parts.push_back(columns_[place].nocase ? FoldCase(versions.column(place))
                                           : versions.column(place));
  return parts;
}

Batch VersionPresenter::Show(const arrow::RecordBatch& versions) const {
  Invariant(numbers_ || !needs_notes_, "a presenter that shows notes has the index");
  return Show(versions, numbers_
                            ? numbers_->Of(HashKeys(KeyOf(versions), seed_), IntervalsOf(versions))
                            : std::vector<VersionNote>());
}

Batch VersionPresenter::Show(const arrow::RecordBatch& versions,
                             std::span<const VersionNote> notes) const {
  std::vector<Array> arrays;
  for (const int source : sources_) {
    if (source >= 0) {
      arrays.push_back(versions.column(source));
    } else if (source == kStart || source == kEnd) {
      arrays.push_back(
          ShownTimes(time_model_,
                     ToNumbers(*ColumnOf(
                         versions, source == kEnd ? HiddenColumn::kEnd : HiddenColumn::kStart)),
                     source == kEnd));
    } else if (source == kLoadedAt) {
      arrays.push_back(FromNumbers(load_times_->Of(IntervalsOf(versions)), InstantType()));
    } else {
      arrays.push_back(source == kVersion ? VersionIds(versions) : Derive(versions, notes, source));
    }
  }
  return MakeBatch(schema_->field_names(), arrays);
}

}  // namespace zipchain
