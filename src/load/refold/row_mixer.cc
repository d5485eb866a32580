#include "load/refold/row_mixer.h"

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
  for (const RowInterval& interval : IntervalsOf(*rows_))
    indices_.emplace_back(interval.row, indices_.size());
  std::ranges::sort(indices_);
  if (part_column_) parts_ = PartNumbers(definition).Of(rows_->columns()[*part_column_]);
  for (const Column& column : columns_) {
    const Array& values = rows_->columns()[hashes_.size()];
    hashes_.push_back(HashesOf(*values, ColumnSeed(definition.seed, column.id)));
  }
}

int32_t RowMixer::IndexOf(RowId row) const {
  if (row == kNoRow) return kNull;
  const auto found = std::ranges::lower_bound(indices_, std::pair(row, 0));
  Invariant(found != indices_.end() && found->first == row, "the row of every statement is stored");
  return found->second;
}

std::string_view RowMixer::MaskOf(int32_t index) const {
  return static_cast<const arrow::BinaryArray&>(*rows_->columns()[columns_.size()]).GetView(index);
}

void RowMixer::Overlay(int32_t index, Sources& sources, std::string& mask) const {
  const std::string_view own = MaskOf(index);
  Invariant(!own.empty(), "a partial row gives at least its key");
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!IsPresent(own, columns_[i])) continue;
    sources[i] = index;
    SetPresent(mask, columns_[i]);
  }
}

bool RowMixer::Conflict(int32_t a, int32_t b) const {
  const auto gives = [&](int32_t index, size_t i) {
    return MaskOf(index).empty() || IsPresent(MaskOf(index), columns_[i]);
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
  statement.tags = {overwritten & RowTags::kOverwrittenBits};
  if (!part_column_) return;
  const int32_t index = sources[*part_column_];
  statement.tags.part = index == kNull ? null_part_ : parts_[index];
  Invariant(statement.tags.part != kNoPart, "a table with partial rows has the part of NULL");
}

void RowMixer::Add(const Sources& sources, const std::string& mask, const RowInterval& interval) {
  for (size_t i = 0; i < columns_.size(); ++i) picks_[i].push_back(sources[i]);
  masks_.push_back(mask);
  intervals_.push_back(interval);
}

void RowMixer::ForEachBatch(int64_t bytes, const std::function<void(const Batch&)>& visit) const {
  if (intervals_.empty()) return;
  // One long value may go into any number of rows, so each row is sized by the longest of each
  // column.
  int64_t row_bytes = 1;
  for (const Array& column : rows_->columns())
    row_bytes += std::ranges::max(BytesOfRows(*MakeBatch({""}, {column})));
  const size_t step = (bytes / row_bytes) + 1;
  const Array masks = Unwrap(FromTexts(masks_)->View(arrow::binary()));
  for (size_t first = 0; first < intervals_.size(); first += step) {
    const size_t count = std::min(step, intervals_.size() - first);
    std::vector<Array> values;
    for (const Sources& picks : picks_)
      values.push_back(
          Take(rows_->columns()[values.size()], std::span(picks).subspan(first, count)));
    values.push_back(masks->Slice(static_cast<int64_t>(first), static_cast<int64_t>(count)));
    visit(WithIntervals(WithMasks(columns_), std::move(values),
                        std::span(intervals_).subspan(first, count)));
  }
}

}  // namespace zipchain
