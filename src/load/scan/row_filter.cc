#include "load/scan/row_filter.h"

#include "base/error.h"
#include "load/scan/row_reader.h"

namespace zipchain {
namespace {

void LeaveOut(StatedRows& rows, size_t row) {
  rows.skipped[row] = true;
  rows.statements[row].row = kNoRow;
}

}  // namespace

RowFilter::RowFilter(const TableDefinition& definition, Instant date, ErasedKeys erased,
                     const PartChoice& choice)
    : date_(date), erased_(std::move(erased)), by_parts_(choice.by_parts) {
  if (const auto column = definition.PartColumn()) {
    part_column_ = *column;
    numbers_ = std::make_unique<PartNumbers>(definition);
  }
  if (choice.named.empty()) allowed_.set();
  allowed_.set(kNoPart);
  for (const std::string& name : choice.named) allowed_.set(definition.PartNamed(name));
  for (const std::string& name : choice.passed_over) passed_over_.set(definition.PartNamed(name));
}

void RowFilter::Pass(const InputBatch& batch, StatedRows& rows) const {
  for (const size_t row : erased_.Blocked(rows.statements, date_)) {
    if (rows.skipped[row]) continue;
    LeaveOut(rows, row);
    ++rows.blocked;
  }
  if (numbers_) NumberParts(batch, rows);
}

void RowFilter::NumberParts(const InputBatch& batch, StatedRows& rows) const {
  std::vector<bool> ignored = rows.skipped;
  for (size_t row = 0; !by_parts_ && row < ignored.size(); ++row)
    ignored[row] = rows.statements[row].deletes();
  const std::vector<PartId> parts = numbers_->Of(rows.values[part_column_], ignored);
  for (size_t row = 0; row < parts.size(); ++row) {
    rows.statements[row].tags.part = parts[row];
    if (passed_over_[parts[row]]) LeaveOut(rows, row);
    if (allowed_[parts[row]]) continue;
    Refuse(batch.Where(static_cast<int64_t>(row)), " is of the part ", Quoted(met().at(parts[row])),
           ", which --part does not name; name it too, or use --parts-present");
  }
}

}  // namespace zipchain
