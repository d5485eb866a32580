#include "load/scan/partial_rows.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "bind/columns.h"
#include "hashing/hashing.h"
#include "input/input_unit.h"
#include "table/rows/column_mask.h"

namespace zipchain {
namespace {

// A row from before an ALTER TABLE lacks the new column too, and is whole.
int64_t KnownFrom(const Column& column, const PartialRules& rules,
                  const std::vector<InputUnit>& files, const InputUnit& file) {
  const bool is_old = column.since < rules.date;
  if (is_old && rules.follows_a_load) return 0;
  for (const InputUnit& other : files) {
    const auto name = NameIn(other, column);
    if (!name) continue;
    if (&other != &file) return &other < &file ? 0 : INT64_MAX;
    const size_t place = file.indices.Find(*name).value_or(0);
    return place < file.first_lines.size() ? file.first_lines[place] : 0;
  }
  return is_old ? 0 : INT64_MAX;
}

}  // namespace

PartialRows::PartialRows(const TableDefinition& definition, const PartialRules& rules,
                         const std::vector<InputUnit>& files, const InputUnit& file)
    : mode_(rules.mode) {
  if (!mode_ && !file.is_feed) return;
  for (const Column& column : definition.columns)
    columns_.push_back(
        {column, NameIn(file, column), file.is_feed ? KnownFrom(column, rules, files, file) : 0});
}

Array PartialRows::Mark(const InputBatch& batch, std::span<const FeedNote> notes,
                        const std::vector<Array>& values, std::vector<Statement>& statements,
                        std::vector<uint64_t>& said_hashes) const {
  if (columns_.empty()) return nullptr;
  const auto named = std::static_pointer_cast<arrow::FixedSizeBinaryArray>(
      batch.file->typing == Typing::kInferred ? batch.Column(kNamedColumn) : nullptr);
  const size_t nameable = named ? batch.indices.Find(kNamedColumn).value_or(0) : 0;
  std::vector<std::optional<size_t>> in_batch;
  for (const BoundColumn& bound : columns_)
    in_batch.push_back(bound.name ? batch.indices.Find(*bound.name) : std::nullopt);

  arrow::BinaryBuilder masks;
  std::string mask;
  for (int64_t row = 0; row < std::ssize(statements); ++row) {
    const FeedNote note = notes.empty() ? FeedNote() : notes[row];
    Statement& statement = statements[row];
    if (statement.deletes() || (!mode_ && note.image == FeedNote::Image::kWhole)) continue;
    const uint8_t* bits = named ? named->GetValue(row) : nullptr;
    const auto gives = [&, skips_nulls = mode_ == Partial::kNulls](size_t i) {
      return in_batch[i] &&
             (*in_batch[i] >= nameable || arrow::bit_util::GetBit(bits, *in_batch[i])) &&
             !(skips_nulls && values[i]->IsNull(row));
    };
    bool lacks = note.image == FeedNote::Image::kPartial;
    for (size_t i = 0; !notes.empty() && !lacks && i < columns_.size(); ++i)
      lacks = !gives(i) && (batch.lines.empty() || columns_[i].known_from <= batch.lines[row]);
    if (note.changes_key && lacks) {
      Refuse(batch.Where(row),
             " changes the key and leaves columns out, which the new key has nowhere to take from; "
             "set binlog_row_image=FULL or REPLICA IDENTITY FULL");
    }
    if (!lacks && (!mode_ || note.changes_key)) continue;
    mask.clear();
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (gives(i)) SetPresent(mask, columns_[i].column);
    }
    statement.partial = true;
    said_hashes.resize(statements.size());
    said_hashes[row] = statement.content();
    statement.fingerprint = 0;
    statement.tags = {};
    // Where only the table's columns show that it is partial, those must not make it another load.
    if (mode_ || note.image == FeedNote::Image::kPartial) said_hashes[row] += HashBytes(mask);
    Check(masks.AppendNulls(row - masks.length()));
    Check(masks.Append(mask));
  }
  if (masks.length() == 0) return nullptr;
  Check(masks.AppendNulls(std::ssize(statements) - masks.length()));
  return Unwrap(masks.Finish());
}

}  // namespace zipchain
