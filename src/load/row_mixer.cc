#include "load/row_mixer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/check.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "table/parts.h"
#include "values/sizes.h"

namespace zipchain {

RowMixer::RowMixer(const TableDefinition& definition, const std::vector<Batch>& rows)
    : columns_(definition.columns),
      part_column_(definition.PartColumn()),
      null_part_(definition.PartNamed(kNullPart)),
      picks_(columns_.size()) {
  if (rows.empty()) return;
  rows_ = Decode(Concatenate(rows));
  for (const Span& span : SpansOf(*rows_)) places_.emplace_back(span.row, places_.size());
  std::ranges::sort(places_);
  if (part_column_) parts_ = PartNumbers(definition).Of(rows_->columns()[*part_column_]);
  for (const Column& column : columns_) {
    const Array& values = rows_->columns()[hashes_.size()];
    hashes_.push_back(HashesOf(*values, ColumnSeed(definition.seed, column.id)));
  }
}

int32_t RowMixer::PlaceOf(RowId row) const {
  if (row == kNoRow) return kNull;
  const auto found = std::ranges::lower_bound(places_, std::pair(row, 0));
  Invariant(found != places_.end() && found->first == row, "the row of every statement is stored");
  return found->second;
}

std::string_view RowMixer::MaskOf(int32_t place) const {
  return static_cast<const arrow::BinaryArray&>(*rows_->columns()[columns_.size()]).GetView(place);
}

void RowMixer::Overlay(int32_t place, Sources& sources, std::string& mask) const {
  const std::string_view own = MaskOf(place);
  Invariant(!own.empty(), "a partial row gives at least its key");
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!Says(own, columns_[i])) continue;
    sources[i] = place;
    Say(mask, columns_[i]);
  }
}

bool RowMixer::Conflict(int32_t a, int32_t b) const {
  const auto gives = [&](int32_t place, size_t i) {
    return MaskOf(place).empty() || Says(MaskOf(place), columns_[i]);
  };
  for (size_t i = 0; i < columns_.size(); ++i) {
    if ((columns_[i].compared || columns_[i].overwritten) && HashOf(i, a) != HashOf(i, b) &&
        gives(a, i) && gives(b, i))
      return true;
  }
  return false;
}

bool RowMixer::Same(const Sources& a, const Sources& b) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (HashOf(i, a[i]) != HashOf(i, b[i])) return false;
  }
  return true;
}

void RowMixer::Describe(const Sources& sources, Statement& statement) const {
  uint64_t overwritten = 0;
  statement.fingerprint = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].compared) statement.fingerprint += HashOf(i, sources[i]);
    if (columns_[i].overwritten) overwritten += HashOf(i, sources[i]);
  }
  statement.marks = {overwritten & RowMarks::kOverwrittenBits};
  if (!part_column_) return;
  const int32_t place = sources[*part_column_];
  statement.marks.part = place == kNull ? null_part_ : parts_[place];
  Invariant(statement.marks.part != kNoPart, "a table with partial rows has the part of NULL");
}

void RowMixer::Add(const Sources& sources, const std::string& mask, const Span& span) {
  for (size_t i = 0; i < columns_.size(); ++i) picks_[i].push_back(sources[i]);
  masks_.push_back(mask);
  spans_.push_back(span);
}

void RowMixer::ForEachBatch(int64_t bytes, const std::function<void(const Batch&)>& visit) const {
  if (spans_.empty()) return;
  // One long value may go into any number of rows, so each row is sized by the longest of each
  // column.
  int64_t row_bytes = 1;
  for (const Array& column : rows_->columns())
    row_bytes += std::ranges::max(BytesOfRows(*MakeBatch({""}, {column})));
  const size_t step = (bytes / row_bytes) + 1;
  const Array masks = Unwrap(FromTexts(masks_)->View(arrow::binary()));
  for (size_t first = 0; first < spans_.size(); first += step) {
    const size_t count = std::min(step, spans_.size() - first);
    std::vector<Array> values;
    for (const Sources& picks : picks_)
      values.push_back(
          Take(rows_->columns()[values.size()], std::span(picks).subspan(first, count)));
    values.push_back(masks->Slice(static_cast<int64_t>(first), static_cast<int64_t>(count)));
    visit(
        WithSpans(WithMasks(columns_), std::move(values), std::span(spans_).subspan(first, count)));
  }
}

}  // namespace zipchain
