#include "import/inspection.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "bind/columns.h"
#include "bind/instants.h"
#include "history/time_text.h"
#include "load/refold/candidates.h"
#include "values/convert.h"

namespace zipchain {
namespace {

constexpr size_t kExamples = 5;

TableDefinition ConventionsOf(const TableDefinition& own, const std::string& style) {
  if (style.empty() || style == own.options.style) return own;
  return TableDefinition::From(
      {.key = own.options.key, .time_zone = own.options.time_zone, .style = style}, 0);
}

TableDefinition Admitted(const OpenedInput& source, const TableSettings& theirs,
                         TableState& state) {
  RequireColumn(source.files(), {.name = theirs.start_column}, "--start-column");
  RequireColumn(source.files(), {.name = theirs.end_column}, "--end-column");
  std::vector<std::string> unstored = {theirs.start_column, theirs.end_column,
                                       theirs.version_column};
  Append(unstored, theirs.drop);
  // Old partitions lack the columns that were added since.
  AdmitColumns(source.files(), {kMinInstant, true, unstored}, state);
  return state.definition;
}

// Gives a flag for each row, which is not set where the column is absent or NULL.
std::vector<bool> MarksIn(const InputBatch& batch, const std::string& name) {
  std::vector<bool> marks(batch.rows->num_rows());
  const Array column = name.empty() ? nullptr : batch.Column(name);
  if (!column) return marks;
  const Array converted = batch.Convert(column, name, arrow::boolean(), {});
  const auto& flags = static_cast<const arrow::BooleanArray&>(*converted);
  for (int64_t row = 0; row < flags.length(); ++row)
    marks[row] = flags.IsValid(row) && flags.Value(row);
  return marks;
}

// With hard_deletes: new_record, dbt keeps a row for the time in which a key is deleted.
void RequireNoRecordOfDeletion(const InputBatch& batch) {
  const std::vector<bool> marks = MarksIn(batch, "dbt_is_deleted");
  if (const auto marked = std::ranges::find(marks, true); marked != marks.end())
    Refuse(batch.Where(marked - marks.begin()),
           ": dbt_is_deleted says that this row is a deletion and no version; give --style dbt");
}

}  // namespace

void Defects::Add(Defect defect, RowId row) {
  ++counts[defect];
  std::vector<RowId>& rows = examples[defect];
  rows.insert(std::ranges::upper_bound(rows, row), row);
  if (rows.size() > kExamples) rows.pop_back();
}

void Defects::Add(const Defects& other) {
  for (uint8_t defect = 0; defect < kDefectCount; ++defect) {
    for (const RowId row : other.examples[defect]) Add(static_cast<Defect>(defect), row);
    counts[defect] += other.counts[defect] - std::ssize(other.examples[defect]);
  }
}

HistoryInspection::HistoryInspection(const Context& context, const OpenedInput& source,
                                     TableState& state, const std::string& style)
    : context_(context),
      source_(source),
      theirs_(ConventionsOf(state.definition, style)),
      style_(TableStyle::Named(theirs_.options.style)),
      definition_(Admitted(source_, theirs_.options, state)),
      parts_(definition_.PartColumn() ? std::make_unique<PartNumbers>(definition_) : nullptr),
      zone_(source.zone()),
      imported_versions_(context, context.memory().main_sort()) {}

Instant HistoryInspection::HalfOpenEnd(Instant end) const {
  constexpr Instant kLastDay = StartOfYear(10000) - kDay;
  constexpr Instant kYear2099 = StartOfYear(2099);
  const TimeModel& written = theirs_.time_model;
  const TimeModel& own = definition_.time_model;
  // dbt keeps the NULLs from before its dbt_valid_to_current was set.
  if (end == kNoInstant) return written.open_end && style_ == nullptr ? kUnknown : kOpenEnd;
  if (end >= std::min(written.open_end.value_or(kLastDay), style_ != nullptr ? kLastDay : kOpenEnd))
    return kOpenEnd;
  // So late an end is another spelling of the open end, and must not pass for a deletion.
  if (end >= kYear2099) return kUnknown;
  if (style_ != nullptr && style_->end_short_by > 0) {
    // Our own export of such a table ends a microsecond short, and is the same end.
    const Instant step = style_->end_short_by;
    return own.Floor((FloorDivide(end, step) + 1) * step);
  }
  return own.Floor(end) + (written.closed ? own.unit() : 0);
}

std::vector<Instant> HistoryInspection::Times(const InputBatch& batch, const std::string& name,
                                              bool are_ends) const {
  const Array column =
      batch.Column(name) ? batch.Column(name) : Nulls(arrow::utf8(), batch.rows->num_rows());
  std::vector<std::pair<int64_t, Instant>> unread;
  std::vector<Instant> times =
      ToInstants(column, {definition_.time_model, zone_, batch.file->date_format, batch.file->date},
                 [&](int64_t row, const std::string& why) {
                   const std::string text = ValueText(column, row);
                   // What lacks only a zone or a pattern is no fault of the table.
                   if (ParseTime(Trim(text)) || why.find("an epoch number") != std::string::npos)
                     Refuse(batch.Where(row), ", column ", Quoted(name), ": ", why);
                   // 9999-99-99 is no date, but a common open end.
                   const bool is_open = are_ends && text.starts_with("9999") &&
                                        text.find_first_not_of("9-/") == std::string::npos;
                   unread.emplace_back(row, is_open ? kOpenEnd : kUnknown);
                 });
  const TimeModel& time_model = definition_.time_model;
  for (Instant& time : times) {
    if (are_ends) {
      time = HalfOpenEnd(time);
    } else {
      time = time == kNoInstant || time >= time_model.limit() ? kUnknown : time_model.Floor(time);
    }
  }
  for (const auto& [row, time] : unread) times[row] = time;
  return times;
}

ClaimedRows HistoryInspection::Read(const InputBatch& batch) const {
  if (style_ == nullptr || style_->deleted_column.empty()) RequireNoRecordOfDeletion(batch);
  const std::vector<bool> deleted = MarksIn(batch, style_ != nullptr ? style_->deleted_column : "");
  const std::vector<bool> open = MarksIn(batch, style_ != nullptr ? style_->open_column : "");
  ClaimedRows rows{.values = ValuesIn(batch, definition_.columns, zone_)};
  const std::vector<Instant> starts = Times(batch, theirs_.options.start_column, false);
  std::vector<Instant> ends = Times(batch, theirs_.options.end_column, true);
  const std::vector<uint64_t> fingerprints = definition_.Fingerprints(rows.values);
  const std::vector<uint64_t> overwritten = definition_.OverwrittenHashes(rows.values);
  const auto part_column = definition_.PartColumn();
  const std::vector<PartId> parts =
      part_column ? parts_->Of(rows.values[*part_column]) : std::vector<PartId>(starts.size());
  const std::vector<Array> key = definition_.KeyOf(rows.values);
  const std::vector<Column> key_columns = definition_.Key();
  const auto day = ParseTime(batch.file->day);
  const Instant partition =
      day ? Midnight(day->instant) : definition_.time_model.PartitionDay(kOpenEnd);
  for (int32_t i = 0; i < std::ssize(starts); ++i) {
    const RowId row = batch.first + i;
    if (open[i]) ends[i] = kOpenEnd;
    rows.imported_versions.push_back(
        {{row, starts[i], ends[i]},
         fingerprints[i],
         {overwritten.empty() ? 0 : overwritten[i] & RowTags::kOverwrittenBits, parts[i]}});
    if (deleted[i]) continue;
    rows.versions.push_back(i);
    if (NullInKey(key_columns, key, i) != nullptr) {
      rows.defects.emplace_back(kNullKey, row);
      continue;
    }
    rows.keyed.push_back(i);
    if (starts[i] == kUnknown || ends[i] == kUnknown) {
      rows.defects.emplace_back(kUnreadableDate, row);
    } else if (!batch.file->day.empty() &&
               definition_.time_model.PartitionDay(ends[i]) != partition) {
      rows.defects.emplace_back(kWrongPartition, row);
    }
  }
  return rows;
}

void HistoryInspection::Scan(const std::function<void(int, const ClaimedRows&)>& visit) {
  ordinals_ = source_.ForEachBatch(
      {.width = std::ssize(definition_.columns)}, [&](int worker, const InputBatch& batch) {
        const ClaimedRows rows = Read(batch);
        const std::vector<KeyHash> keys = definition_.HashKeysOf(rows.values);
        std::vector<KeyedImportedVersion> keyed;
        Bounds<Instant> instants;
        for (const int32_t i : rows.keyed) {
          const ImportedVersion& imported = rows.imported_versions[i];
          keyed.push_back({keys[i].high, keys[i].low, imported});
          for (const Instant instant : {imported.start, imported.end}) {
            if (instant != kUnknown && instant != kOpenEnd) instants.Include(instant);
          }
        }
        imported_versions_.Add(worker, keyed);
        visit(worker, rows);
        const std::scoped_lock lock(mutex_);
        instants_.Include(instants);
        counts_.rows += std::ssize(rows.versions);
        for (const auto& [defect, row] : rows.defects) defects_.Add(defect, row);
      });
  imported_versions_.Seal();
}

void HistoryInspection::ReviewSlice(
    int64_t slice,
    const std::function<void(KeyHash, std::span<const ImportedVersion>, const KeyReview&)>& visit) {
  context_.Report("checking keys", slice, slices());
  const std::vector<KeyedImportedVersion> all =
      imported_versions_.Slice(SubRange(kFullRange, slice, slices()),
                               [&](int64_t count) { RequireRoomForKey(context_, 2 * count); });
  KeyReview review(definition_.time_model, zone_, instants_.empty() ? 0 : instants_.least);
  Defects defects;
  AuditResult counts;
  std::vector<ImportedVersion> imported_versions;
  for (std::span rest = all; !rest.empty(); ++counts.keys) {
    const std::span of_key = TakeKey(rest, rest[0].key());
    imported_versions.clear();
    for (const KeyedImportedVersion& keyed : of_key) {
      imported_versions.push_back(keyed.imported);
      if (imported_versions.back().end == kOpenEnd) ++counts.open_versions;
    }
    review.Look(imported_versions);
    for (const auto& [defect, row] : review.defects()) defects.Add(defect, row);
    visit(of_key[0].key(), imported_versions, review);
  }
  const std::scoped_lock lock(mutex_);
  defects_.Add(defects);
  counts_.keys += counts.keys;
  counts_.open_versions += counts.open_versions;
}

AuditResult HistoryInspection::Result() const {
  std::vector<int64_t> ordinals;
  for (const std::vector<RowId>& rows : defects_.examples) Append(ordinals, rows);
  std::ranges::sort(ordinals);
  std::map<int64_t, std::string> described;
  source_.Revisit(ordinals, [&](const InputBatch& batch, int64_t row) {
    const auto shown = [&](const std::string& name) {
      const Array column = batch.Column(name);
      return !column || column->IsNull(row)
                 ? "NULL"
                 : Quoted(ValueText(Convert(column->Slice(row, 1), arrow::utf8()), 0));
    };
    described[batch.first + row] =
        Cat(definition_.DescribeKey(ValuesIn(batch, definition_.columns, zone_), row), " from ",
            shown(theirs_.options.start_column), " to ", shown(theirs_.options.end_column), " (",
            batch.Where(row), ")");
  });
  AuditResult result = counts_;
  for (uint8_t defect = 0; defect < kDefectCount; ++defect) {
    if (defects_.counts[defect] == 0) continue;
    Finding& finding = (defect < kGap ? result.faults : result.notices)
                           .emplace_back(Finding{kDefectNames[defect], defects_.counts[defect]});
    for (const RowId row : defects_.examples[defect]) finding.examples.push_back(described[row]);
  }
  return result;
}

}  // namespace zipchain
