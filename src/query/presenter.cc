#include "query/presenter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "table/spans.h"

namespace zipchain {

std::vector<std::string> ShownNames(const TableDefinition& definition) {
  std::vector<std::string> names = definition.Names();
  if (!definition.options.version_column.empty())
    names.push_back(definition.options.version_column);
  names.push_back(definition.options.start_column);
  names.push_back(definition.options.end_column);
  return names;
}

VersionPresenter::VersionPresenter(const TableDefinition& definition,
                                   const std::vector<std::string>& names, bool keyed)
    : timeline_(definition.timeline) {
  const TableSettings& options = definition.options;
  arrow::FieldVector fields;
  NameIndex listed;
  for (const std::string& name : names) {
    if (SameName(name, options.start_column) || SameName(name, options.end_column)) {
      sources_.push_back(SameName(name, options.start_column) ? kStart : kEnd);
      fields.push_back(arrow::field(
          sources_.back() == kStart ? options.start_column : options.end_column, time_type()));
    } else if (!name.empty() && SameName(name, options.version_column)) {
      sources_.push_back(kVersion);
      fields.push_back(arrow::field(options.version_column, arrow::utf8()));
      keyed = true;
    } else {
      const Column& column = definition.columns[definition.Require(name, "the list of columns")];
      sources_.push_back(Scanned(column));
      fields.push_back(arrow::field(column.name, column.type));
    }
    if (!listed.Add(fields.back()->name()))
      WrongCall("the column ", Quoted(name), " is listed twice");
  }
  schema_ = arrow::schema(fields);
  if (!keyed) return;
  for (const size_t key : definition.KeyColumns()) key_.push_back(Scanned(definition.columns[key]));
}

int VersionPresenter::Scanned(const Column& column) {
  if (places_.Add(column.name, columns_.size())) columns_.push_back(column);
  return static_cast<int>(places_.Find(column.name).value_or(0));
}

Type VersionPresenter::time_type() const {
  return timeline_.grain == Grain::kDay ? arrow::date32() : TimestampType();
}

Array VersionPresenter::Times(const arrow::RecordBatch& versions, int which) const {
  std::vector<int64_t> times =
      ToNumbers(*ColumnOf(versions, which == kStart ? SpanPart::kStart : SpanPart::kEnd));
  for (int64_t& time : times) {
    if (which == kEnd) time = timeline_.ShownEnd(time).value_or(kDawn);
    if (timeline_.grain == Grain::kDay && time != kDawn) time = DayNumber(time);
  }
  return FromNumbers(std::move(times), time_type(), kDawn);
}

// The seed is fixed, so that a table that is built again gives the same ids.
Array VersionPresenter::VersionIds(const arrow::RecordBatch& versions) const {
  std::vector<Array> parts = KeyOf(versions);
  parts.push_back(ColumnOf(versions, SpanPart::kStart));
  std::vector<std::string> ids;
  for (const KeyHash& hash : HashKeys(parts, 0))
    ids.push_back(Hex(hash.high) + Hex(hash.low).substr(8));
  return FromTexts(ids);
}

std::vector<Array> VersionPresenter::KeyOf(const arrow::RecordBatch& versions) const {
  std::vector<Array> parts;
  parts.reserve(key_.size());
  for (const int place : key_) parts.push_back(versions.column(place));
  return parts;
}

Batch VersionPresenter::Show(const arrow::RecordBatch& versions) const {
  std::vector<Array> arrays;
  for (const int source : sources_) {
    if (source >= 0) {
      arrays.push_back(versions.column(source));
    } else {
      arrays.push_back(source == kVersion ? VersionIds(versions) : Times(versions, source));
    }
  }
  return MakeBatch(schema_->field_names(), arrays);
}

}  // namespace zipchain
