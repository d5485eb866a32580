#include "load/scan/row_reader.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <cstring>
#include <numeric>

#include "base/check.h"
#include "base/error.h"
#include "bind/columns.h"
#include "bind/instants.h"
#include "hashing/hashing.h"
#include "input/input_unit.h"
#include "load/scan/spoiled_values.h"
#include "table/rows/column_mask.h"
#include "values/convert.h"
#include "values/natural_order.h"

namespace zipchain {
namespace {

std::vector<FeedNote> NotesIn(const InputBatch& batch) {
  if (!batch.file->is_feed) return {};
  std::vector<FeedNote> notes(batch.rows->num_rows());
  std::memcpy(
      static_cast<void*>(notes.data()),
      static_cast<const arrow::FixedSizeBinaryArray&>(*batch.Column(kNoteColumn)).raw_values(),
      notes.size() * sizeof(FeedNote));
  return notes;
}

// With the marked rows as NULL.
Array Without(const Array& column, const std::vector<bool>& marks) {
  if (std::find(marks.begin(), marks.end(), true) == marks.end()) return column;
  std::vector<int32_t> kept;
  for (int32_t i = 0; i < std::ssize(marks); ++i) kept.push_back(marks[i] ? -1 : i);
  return Take(column, kept);
}

}  // namespace

std::vector<std::string> UnstoredColumns(const LoadOptions& options,
                                         const TableDefinition& definition) {
  const bool adds_columns = definition.columns.empty() || options.evolve;
  std::vector<std::string> names;
  for (const std::string& condition : options.delete_when) {
    // A column that alone marks deletions is no data, but one of several may well be.
    const std::vector<std::string> own =
        RowConditions::ColumnsIn({condition}, RowConditions::Use::kDelete);
    const auto is_first = [&](const std::string& name) { return SameName(name, own[0]); };
    if (!adds_columns || std::ranges::all_of(own, is_first)) Append(names, own);
  }
  if (!adds_columns)
    Append(names, RowConditions::ColumnsIn(options.skip_when, RowConditions::Use::kSkip));
  return names;
}

std::vector<std::string> ColumnsNamedBy(const LoadOptions& options) {
  std::vector<std::string> names =
      RowConditions::ColumnsIn(options.delete_when, RowConditions::Use::kDelete);
  Append(names, RowConditions::ColumnsIn(options.skip_when, RowConditions::Use::kSkip));
  Append(names, options.order_by);
  Append(names, options.not_null);
  names.push_back(options.time_column);
  return names;
}

RowReader::RowReader(TableDefinition definition, const std::vector<InputUnit>& files,
                     RowTimes times, const PartialRules& partial, LoadOptions options,
                     RowFilter filter)
    : definition_(std::move(definition)),
      date_(partial.date),
      options_(std::move(options)),
      filter_(std::move(filter)),
      times_(std::move(times)),
      zone_(times_.zone),
      deletions_(options_.delete_when, RowConditions::Use::kDelete, definition_, files, zone_),
      skips_(options_.skip_when, RowConditions::Use::kSkip, definition_, files, zone_) {
  named_ = ColumnsNamedBy(options_);
  for (const std::string& name : options_.not_null) {
    if (!files.empty()) not_null_.push_back(definition_.Require(name, "--not-null"));
  }
  named_.push_back(definition_.options.part_by);
  for (const InputUnit& file : files) bindings_.emplace(&file, Bind(file, files, partial));

  if (!options_.time_column.empty())
    TypeInInput(files, definition_, options_.time_column, "--time-column");
  for (const std::string& name : options_.order_by) {
    order_.push_back(ColumnNamed(definition_, name));
    order_.back().type = TypeInInput(files, definition_, name, "--order-by");
  }
}

ColumnChoice RowReader::Choice(bool hash_only) const {
  ColumnChoice choice{.zone = zone_};
  choice.needed = [this](const std::string& name) {
    return definition_.Find(name) || FindName(named_, name);
  };
  if (!hash_only || !options_.partial.empty()) return choice;
  choice.hash_as = [this](const std::string& name) -> Type {
    const auto place = definition_.Find(name);
    if (!place || definition_.IsKey(*place)) return nullptr;
    const Column& column = definition_.columns[*place];
    const auto names_it = [&](const std::string& other) { return column.AnswersTo(Trim(other)); };
    return std::ranges::any_of(named_, names_it) ? nullptr : column.type;
  };
  return choice;
}

RowReader::Binding RowReader::Bind(const InputUnit& file, const std::vector<InputUnit>& files,
                                   const PartialRules& partial) const {
  Binding binding{.partial = PartialRows(definition_, partial, files, file)};
  for (const Column& column : definition_.columns) {
    binding.names.push_back(NameIn(file, column));
    if (binding.names.back() || options_.evolve || date_ < column.since) continue;
    const auto has_it = [&](const InputUnit& other) { return FieldIn(other, column) != nullptr; };
    if (file.typing == Typing::kInferred && std::ranges::any_of(files, has_it)) continue;
    binding.refusal = Cat(file.name, " lacks the column ", Quoted(column.name),
                          "; to load it as NULL, add --evolve",
                          options_.kind == LoadKind::kSnapshot || file.is_from_server
                              ? ""
                              : ", and to leave it unchanged, --partial absent");
  }
  return binding;
}

std::vector<Array> RowReader::Values(const InputBatch& batch, const std::vector<bool>& deleted,
                                     const std::vector<bool>& skipped) const {
  const Binding& binding = bindings_.at(batch.file);
  const bool any_deleted = std::find(deleted.begin(), deleted.end(), true) != deleted.end();
  std::vector<Array> values;
  for (size_t i = 0; i < definition_.columns.size(); ++i) {
    const Column& column = definition_.columns[i];
    const auto& name = binding.names[i];
    const bool is_key = definition_.IsKey(i);
    if (!name || !batch.indices.Has(*name)) {
      values.push_back(name ? nullptr : Nulls(column.type, std::ssize(deleted)));
      continue;
    }
    // What a deletion has beside its key is not stored, so it need not fit.
    const bool tells_load = filter_.by_parts() && i == definition_.PartColumn();
    const Array given = any_deleted
                            ? Without(batch.Column(*name), is_key || tells_load ? skipped : deleted)
                            : batch.Column(*name);
    values.push_back(batch.Convert(given, *name, column.type, zone_, options_.evolve));
    const bool is_guessed = column.guessed || (is_key && !definition_.DeclaredType(column.name) &&
                                               !batch.file->is_feed);
    if (arrow::is_numeric(column.type->id()) && IsSentAsText(*batch.file, column, is_guessed))
      RequireSameSpelling(batch, *name, given, values.back());
    if (is_key && batch.file->typing == Typing::kText && !batch.file->is_from_server &&
        !arrow::is_floating(column.type->id())) {
      RequireUnspoiledKey(batch, *name, given, skipped);
      if (batch.picked.empty()) RequireNoTotal(batch, *name, given, skipped);
    }
    for (int64_t row = 0;
         is_key && !column.nullable && values.back()->null_count() > 0 && row < std::ssize(skipped);
         ++row) {
      if (values.back()->IsValid(row) || skipped[row]) continue;
      Refuse(batch.Where(row), ": the key column ", Quoted(*name),
             " is NULL; give the row a key, or leave such rows out with --skip-when ", *name,
             "=; a table whose key may be NULL has --key ", *name, ":nullable");
    }
  }
  return values;
}

bool RowReader::AddUndecoded(const InputBatch& batch, std::vector<uint64_t>& fingerprints,
                             std::vector<uint64_t>& overwritten,
                             std::vector<uint64_t>& uncompared) const {
  return std::ranges::all_of(batch.undecoded.columns, [&](const auto& named) {
    const Column& column = definition_.columns[definition_.Find(named.first).value_or(0)];
    std::vector<uint64_t>& others = column.overwritten ? overwritten : uncompared;
    return named.second->AddHashes(batch.undecoded.first, ColumnSeed(definition_.seed, column.id),
                                   column.compared ? fingerprints : others);
  });
}

std::vector<Array> RowReader::ValuesAt(const InputBatch& batch, const StatedRows& rows,
                                       std::span<const int32_t> picks) const {
  if (std::ranges::count(rows.values, nullptr) == 0) return Take(rows.values, picks);
  StatedRows decoded = Read(batch.Only(picks));
  Invariant(std::ranges::equal(decoded.statements, picks, {}, &Statement::content,
                               [&](int32_t row) { return rows.statements[row].content(); }),
            "a row has the same hash whether it is decoded or not");
  return std::move(decoded.values);
}

void RowReader::RequireValues(const InputBatch& batch, const StatedRows& rows) const {
  for (const size_t place : not_null_) {
    const Column& column = definition_.columns[place];
    const Array values = Decode(rows.values[place]);
    for (int64_t row = 0; values->null_count() > 0 && row < values->length(); ++row) {
      const Statement& statement = rows.statements[row];
      if (values->IsValid(row) || statement.deletes()) continue;
      if (statement.partial &&
          !IsPresent(static_cast<const arrow::BinaryArray&>(*rows.masks).GetView(row), column))
        continue;
      Refuse(batch.Where(row), ": the column ", Quoted(column.name),
             " is NULL, which --not-null forbids; mend the extract");
    }
  }
}

StatedRows RowReader::Read(const InputBatch& batch) const {
  StatedRows rows{.skipped = std::vector<bool>(batch.rows->num_rows()), .sequence = NotesIn(batch)};
  if (!batch.file->only_deletes) skips_.Mark(batch, rows.skipped);
  std::vector<bool> deleted = rows.skipped;
  if (batch.file->only_deletes) deleted.flip();
  deletions_.Mark(batch, deleted);
  for (size_t i = 0; i < rows.sequence.size(); ++i)
    deleted[i] = deleted[i] || rows.sequence[i].image == FeedNote::Image::kDeletion;

  rows.values = Values(batch, deleted, rows.skipped);
  const std::vector<Instant> instants = times_.Of(batch, rows.skipped, rows.sequence);
  const std::vector<KeyHash> keys = definition_.HashKeysOf(rows.values);
  std::vector<uint64_t> fingerprints = definition_.Fingerprints(rows.values);
  rows.uncompared = definition_.UncomparedHashes(rows.values);
  std::vector<uint64_t> overwritten = definition_.OverwrittenHashes(rows.values);
  if (!AddUndecoded(batch, fingerprints, overwritten, rows.uncompared)) {
    std::vector<int32_t> all(keys.size());
    std::iota(all.begin(), all.end(), 0);
    return Read(batch.Only(all));
  }
  rows.statements.reserve(keys.size());
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    rows.statements.push_back({keys[i].high, keys[i].low, 0, instants[i],
                               deleted[i] ? 0 : fingerprints[i],
                               deleted[i] ? kNoRow : batch.first + i});
  }
  for (size_t i = 0; i < overwritten.size(); ++i)
    rows.statements[i].tags.overwritten =
        deleted[i] ? 0 : overwritten[i] & RowTags::kOverwrittenBits;
  filter_.Pass(batch, rows);
  const Binding& binding = bindings_.at(batch.file);
  rows.masks = binding.partial.Mark(
      batch, batch.file->is_feed ? std::span(rows.sequence) : std::span<FeedNote>(), rows.values,
      rows.statements, rows.said_hashes);
  const auto is_whole = [](const Statement& statement) {
    return !statement.deletes() && !statement.partial;
  };
  if (!binding.refusal.empty() && std::ranges::any_of(rows.statements, is_whole))
    Refuse(binding.refusal);
  RequireValues(batch, rows);
  if (!order_.empty()) rows.order = SequenceKeys(ValuesIn(batch, order_, zone_));
  return rows;
}

}  // namespace zipchain
