#include "load/import/inspection.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "load/candidates.h"
#include "load/columns.h"
#include "load/instants.h"
#include "values/convert.h"

namespace zipchain {
namespace {

constexpr size_t kExamples = 5;

TableDefinition Admitted(const OpenedInput& source, TableState& state) {
  const TableSettings options = state.definition.options;
  RequireColumn(source.files(), {.name = options.start_column}, "--start-column");
  RequireColumn(source.files(), {.name = options.end_column}, "--end-column");
  // Old partitions lack the columns that were added since.
  AdmitColumns(source.files(),
               {kDawn, true, {options.start_column, options.end_column, options.version_column}},
               state);
  return state.definition;
}

// `end` is as it was written.
Instant HalfOpenEnd(Instant end, const Timeline& timeline) {
  constexpr Instant kLastDay = StartOfYear(10000) - kDay;
  constexpr Instant kYear2099 = StartOfYear(2099);
  if (end == kNoInstant) return timeline.open_end ? kUnknown : kForever;
  if (end >= timeline.open_end.value_or(kLastDay)) return kForever;
  // So late an end is another spelling of the open end, and must not pass for a deletion.
  if (end >= kYear2099) return kUnknown;
  return timeline.Floor(end) + (timeline.closed ? timeline.unit() : 0);
}

}  // namespace

void Flaws::Add(Flaw flaw, RowId row) {
  ++counts[flaw];
  std::vector<RowId>& rows = examples[flaw];
  rows.insert(std::ranges::upper_bound(rows, row), row);
  if (rows.size() > kExamples) rows.pop_back();
}

void Flaws::Add(const Flaws& other) {
  for (uint8_t flaw = 0; flaw < kFlawCount; ++flaw) {
    for (const RowId row : other.examples[flaw]) Add(static_cast<Flaw>(flaw), row);
    counts[flaw] += other.counts[flaw] - std::ssize(other.examples[flaw]);
  }
}

HistoryInspection::HistoryInspection(const Context& context, const Input& input,
                                     const OpenedInput& source, TableState& state)
    : context_(context),
      source_(source),
      definition_(Admitted(source_, state)),
      parts_(definition_.PartColumn() ? std::make_unique<PartNumbers>(definition_) : nullptr),
      zone_(ZoneOf(input, state.timeline())),
      claims_(context, context.memory().main_sort()) {}

std::vector<Instant> HistoryInspection::Times(const InputBatch& batch, const std::string& name,
                                              bool are_ends) const {
  const Array column =
      batch.Column(name) ? batch.Column(name) : Nulls(arrow::utf8(), batch.rows->num_rows());
  std::vector<std::pair<int64_t, Instant>> unread;
  std::vector<Instant> times =
      ToInstants(column, {definition_.timeline, zone_, batch.file->date_format},
                 [&](int64_t row, const std::string& why) {
                   const std::string text = ValueText(column, row);
                   // What lacks only a zone is no fault of the table.
                   if (ParseTime(Trim(text)))
                     Refuse(batch.Where(row), ", column ", Quoted(name), ": ", why);
                   // 9999-99-99 is no date, but a common open end.
                   const bool is_open = are_ends && text.starts_with("9999") &&
                                        text.find_first_not_of("9-/") == std::string::npos;
                   unread.emplace_back(row, is_open ? kForever : kUnknown);
                 });
  const Timeline& timeline = definition_.timeline;
  for (Instant& time : times) {
    if (are_ends) {
      time = HalfOpenEnd(time, timeline);
    } else {
      time = time == kNoInstant || time >= timeline.limit() ? kUnknown : timeline.Floor(time);
    }
  }
  for (const auto& [row, time] : unread) times[row] = time;
  return times;
}

ClaimedRows HistoryInspection::Read(const InputBatch& batch) const {
  ClaimedRows rows{.values = ValuesIn(batch, definition_.columns, zone_)};
  const std::vector<Instant> starts = Times(batch, definition_.options.start_column, false);
  const std::vector<Instant> ends = Times(batch, definition_.options.end_column, true);
  const std::vector<uint64_t> fingerprints = definition_.Fingerprints(rows.values);
  const std::vector<uint64_t> overwritten = definition_.OverwrittenHashes(rows.values);
  const auto part_column = definition_.PartColumn();
  const std::vector<PartId> parts =
      part_column ? parts_->Of(rows.values[*part_column]) : std::vector<PartId>(starts.size());
  const std::vector<Array> key = definition_.KeyOf(rows.values);
  const auto day = ParseTime(batch.file->day);
  const Instant partition =
      day ? Midnight(day->instant) : definition_.timeline.PartitionDay(kForever);
  for (int32_t i = 0; i < std::ssize(starts); ++i) {
    const RowId row = batch.first + i;
    rows.claims.push_back(
        {{row, starts[i], ends[i]},
         fingerprints[i],
         {overwritten.empty() ? 0 : overwritten[i] & RowMarks::kOverwrittenBits, parts[i]}});
    if (std::ranges::any_of(key, [i](const Array& part) { return part->IsNull(i); })) {
      rows.flaws.emplace_back(kNullKey, row);
      continue;
    }
    rows.keyed.push_back(i);
    if (starts[i] == kUnknown || ends[i] == kUnknown) {
      rows.flaws.emplace_back(kUnreadableDate, row);
    } else if (!batch.file->day.empty() &&
               definition_.timeline.PartitionDay(ends[i]) != partition) {
      rows.flaws.emplace_back(kWrongPartition, row);
    }
  }
  return rows;
}

void HistoryInspection::Scan(const std::function<void(int, const ClaimedRows&)>& visit) {
  ordinals_ = source_.ForEachBatch(
      {.width = std::ssize(definition_.columns)}, [&](int worker, const InputBatch& batch) {
        const ClaimedRows rows = Read(batch);
        const std::vector<KeyHash> keys = definition_.HashKeysOf(rows.values);
        std::vector<KeyedClaim> keyed;
        Bounds<Instant> instants;
        for (const int32_t i : rows.keyed) {
          const Claim& claim = rows.claims[i];
          keyed.push_back({keys[i].high, keys[i].low, claim});
          for (const Instant instant : {claim.start, claim.end}) {
            if (instant != kUnknown && instant != kForever) instants.Include(instant);
          }
        }
        claims_.Add(worker, keyed);
        visit(worker, rows);
        const std::scoped_lock lock(mutex_);
        instants_.Include(instants);
        counts_.rows += batch.rows->num_rows();
        for (const auto& [flaw, row] : rows.flaws) flaws_.Add(flaw, row);
      });
  claims_.Seal();
}

void HistoryInspection::ReviewSlice(
    int64_t slice,
    const std::function<void(KeyHash, std::span<const Claim>, const KeyReview&)>& visit) {
  context_.Report("checking keys", slice, slices());
  const std::vector<KeyedClaim> all =
      claims_.Slice(PartOf(kAllPlaces, slice, slices()),
                    [&](int64_t count) { RequireRoomForKey(context_, 2 * count); });
  KeyReview review(definition_.timeline.unit(), instants_.empty() ? 0 : instants_.least);
  Flaws flaws;
  AuditResult counts;
  std::vector<Claim> claims;
  for (std::span rest = all; !rest.empty(); ++counts.keys) {
    const std::span of_key = TakeKey(rest, rest[0].key());
    claims.clear();
    for (const KeyedClaim& keyed : of_key) {
      claims.push_back(keyed.claim);
      if (claims.back().end == kForever) ++counts.open_versions;
    }
    review.Look(claims);
    for (const auto& [flaw, row] : review.flaws()) flaws.Add(flaw, row);
    visit(of_key[0].key(), claims, review);
  }
  const std::scoped_lock lock(mutex_);
  flaws_.Add(flaws);
  counts_.keys += counts.keys;
  counts_.open_versions += counts.open_versions;
}

AuditResult HistoryInspection::Result() const {
  std::vector<int64_t> ordinals;
  for (const std::vector<RowId>& rows : flaws_.examples) Append(ordinals, rows);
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
            shown(definition_.options.start_column), " to ", shown(definition_.options.end_column),
            " (", batch.Where(row), ")");
  });
  AuditResult result = counts_;
  for (uint8_t flaw = 0; flaw < kFlawCount; ++flaw) {
    if (flaws_.counts[flaw] == 0) continue;
    Finding& finding = (flaw < kGap ? result.faults : result.notices)
                           .emplace_back(Finding{kFlawNames[flaw], flaws_.counts[flaw]});
    for (const RowId row : flaws_.examples[flaw]) finding.examples.push_back(described[row]);
  }
  return result;
}

}  // namespace zipchain
