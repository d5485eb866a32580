#include "maintenance/rehash.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "history/time_text.h"
#include "table/log/ledger.h"
#include "table/parts.h"
#include "table/rows/column_mask.h"
#include "table/rows/scan.h"
#include "values/convert.h"
#include "values/render.h"
#include "values/widening.h"

namespace zipchain {
namespace {

// Text may be spelled otherwise than its value is printed, as 1.5 is for a decimal. But 007 is a
// code, and two spellings of a key are two keys.
bool MayRespell(const Column& before, bool is_key, const Type& type, std::string_view text) {
  const bool is_number = arrow::is_numeric(type->id()) || arrow::is_decimal(type->id());
  if (text.starts_with('-')) text.remove_prefix(1);
  const bool is_code =
      text.starts_with('+') || (text.size() > 1 && text[0] == '0' && text[1] != '.');
  return !is_key && before.type->id() == arrow::Type::STRING && !(is_number && is_code);
}

// A wall clock cannot tell the two passes of a repeated hour apart, and a skipped hour is no
// instant.
bool IsTimeInDoubt(std::string_view text, const Type& type, const Zone& zone) {
  const auto time = type->id() == arrow::Type::TIMESTAMP ? ParseTime(Trim(text)) : std::nullopt;
  return time && time->zoned != IsZoned(*type) &&
         zone.IsInDoubt(time->zoned ? zone.WallClock(time->instant) : time->instant);
}

Array ConvertExactly(const Array& stored, const Column& before, bool is_key, const Type& type,
                     const Zone& zone) {
  const Array values = Decode(stored);
  const std::string cannot =
      Cat("the column ", Quoted(before.name), " cannot get the type ", TypeName(*type), ": ");
  const auto converted = Guard([&] { return Convert(values, type, {zone}); });
  if (!converted.ok()) Refuse(cannot, converted.status().message());
  // The text has the very bytes, and would be taken for base64 on its way back.
  if (before.type->id() == arrow::Type::BINARY && type->id() == arrow::Type::STRING)
    return *converted;
  const auto back = Guard([&] { return Convert(*converted, before.type, {zone}); });
  if (!back.ok()) Refuse(cannot, back.status().message());
  const std::vector<uint64_t> old_hashes = HashesOf(*values, 0);
  const std::vector<uint64_t> new_hashes = HashesOf(**back, 0);
  for (int64_t row = 0; row < values->length(); ++row) {
    if (old_hashes[row] == new_hashes[row]) continue;
    const std::string text = ValueText(values, row);
    if (IsTimeInDoubt(text, type, zone))
      Refuse(cannot, Quoted(text), " lies in an hour that the clocks repeat or skip");
    if ((*converted)->IsValid(row) && MayRespell(before, is_key, type, text)) continue;
    Refuse(cannot, Quoted(text), " would be ",
           (*converted)->IsNull(row) ? "NULL" : Quoted(ValueText(*converted, row)));
  }
  return *converted;
}

// The columns that are read, as they are and as they will be, in two arrays by their places.
struct BothWays {
  std::vector<Array> before;
  std::vector<Array> after;
};

BothWays Spread(const Batch& rows, const std::vector<size_t>& read, const TableDefinition& before,
                const TableDefinition& after, const Zone& zone) {
  BothWays values{std::vector<Array>(before.columns.size()),
                  std::vector<Array>(after.columns.size())};
  for (int i = 0; const size_t place : read) {
    const Column& column = before.columns[place];
    const Array& stored = values.before[place] = rows->column(i++);
    const auto now = after.Find(column.name);
    if (!now) continue;
    const Type& type = after.columns[*now].type;
    values.after[*now] = type->Equals(column.type)
                             ? stored
                             : ConvertExactly(stored, column, before.IsKey(place), type, zone);
  }
  return values;
}

}  // namespace

bool ColumnChange::converts() const {
  if (!after || before.untyped || before.type->Equals(after->type)) return false;
  const Type wider = Widen(before.type, after->type);
  return !wider || !wider->Equals(after->type);
}

Rehash::Rehash(const TableHandle& table, const TableState& base,
               const std::vector<ColumnChange>& changes, TableDefinition& after)
    : renumbers_(after.parts.empty() && after.PartColumn()),
      rows_(table.context, table.context.memory().main_sort()),
      frozen_until_(base.frozen_until()) {
  for (const Load& load : ReadLoads(*table.storage, base)) {
    if (!load.snapshot) dates_of_changes_[load.id] = base.time_model().Format(load.date);
  }
  const TableDefinition& before = base.definition;
  std::vector<size_t> read = before.KeyColumns();
  for (const ColumnChange& change : changes) {
    read.push_back(before.Require(change.before.name, "alter"));
    changes_keys_ |= change.converts() && before.IsKey(read.back());
  }
  std::optional<PartNumbers> parts;
  if (renumbers_) {
    read.push_back(before.Require(after.options.part_by, "--part-by"));
    // A partial row may come to have nothing before it.
    if (base.writer_features.contains(kPartialRowsFeature)) after.AddPart(kNullPart);
    parts.emplace(after);
  }
  SortUnique(read);
  ScanSelection selection{.keep = [](std::vector<RowInterval>& versions) { versions.resize(1); },
                          .dormant = true};
  for (const size_t place : read) selection.columns.push_back(before.columns[place]);

  NeededRows needed(table.context);
  needed.AddAll(table, base);
  needed.Seal();
  const Zone zone(after.options.time_zone);
  const auto rehash = [&](int worker, const FoundVersions& found) {
    const Batch rows = found.Read(selection.columns, needed.Among(found.intervals));
    if (!rows) return;
    const BothWays values = Spread(rows, read, before, after, zone);
    const std::vector<KeyHash> old_keys = before.HashKeysOf(values.before);
    const std::vector<KeyHash> keys = changes_keys_ ? after.HashKeysOf(values.after) : old_keys;
    const auto gain = [&](std::vector<uint64_t> (TableDefinition::*sums)(const std::vector<Array>&)
                              const) {
      std::vector<uint64_t> gains = (after.*sums)(values.after);
      gains.resize(keys.size());
      for (size_t i = 0; const uint64_t old : (before.*sums)(values.before)) gains[i++] -= old;
      return gains;
    };
    const std::vector<uint64_t> compared = gain(&TableDefinition::Fingerprints);
    const std::vector<uint64_t> overwritten = gain(&TableDefinition::OverwrittenHashes);
    const std::vector<PartId> numbers = parts ? parts->Of(values.after[after.PartColumn().value()])
                                              : std::vector<PartId>(keys.size());
    std::vector<Row> out;
    for (size_t i = 0; const RowInterval& interval : IntervalsOf(*rows)) {
      out.push_back({old_keys[i].high,
                     interval.row,
                     compared[i],
                     {overwritten[i] & RowTags::kOverwrittenBits, numbers[i]},
                     keys[i]});
      ++i;
    }
    rows_.Add(worker, out);
  };
  ForEachResult(table.context, FindVersions(table, base, selection, "hashing rows anew"), rehash);
  rows_.Seal();
  if (parts) after.parts = parts->names();
}

// A snapshot deletes the key by lacking it anyway, and nothing can come before a frozen deletion.
void Rehash::RequireNoDeletionIsLost(std::span<const Statement> deletions) const {
  for (const Statement& deletion : deletions) {
    if (deletion.instant <= frozen_until_ || !dates_of_changes_.contains(deletion.load)) continue;
    Refuse("the key cannot get that type: the load of ", dates_of_changes_.at(deletion.load),
           " deletes a key that has no row, so the table cannot tell that key's new value, and a "
           "late day would leave it in force for good; drop that load, alter, and load it again");
  }
}

KeyRevision Rehash::For(SortKeyRange range) {
  return
      [this, rows = rows_.Slice(range), next = size_t{0}](std::vector<Statement>& of_key) mutable {
        const uint64_t hash = of_key[0].hash_high;
        while (next < rows.size() && rows[next].hash_high < hash) ++next;
        size_t end = next;
        while (end < rows.size() && rows[end].hash_high == hash) ++end;
        const std::span own = std::span(rows).subspan(next, end - next);
        std::ranges::sort(own, {}, &Row::row);

        std::optional<KeyHash> key;
        for (Statement& statement : of_key) {
          if (statement.deletes()) continue;
          const auto row = std::ranges::lower_bound(own, RowId{statement.row}, {}, &Row::row);
          Invariant(row != own.end() && row->row == statement.row,
                    "the row of every statement is stored");
          statement.fingerprint += row->fingerprint;
          statement.tags.overwritten += row->tags.overwritten;
          if (renumbers_) statement.tags.part = row->tags.part;
          if (changes_keys_ && key && *key != row->key)
            Refuse("the key cannot get that type, in which 0.0 and -0.0 would be two keys");
          key = row->key;
        }
        if (!changes_keys_) return;
        if (!key) {
          RequireNoDeletionIsLost(of_key);
          of_key.clear();
          return;
        }
        for (Statement& statement : of_key) {
          statement.hash_high = key->high;
          statement.hash_low = key->low;
        }
      };
}

}  // namespace zipchain
