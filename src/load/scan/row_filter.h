// Which rows a load takes, and of which part each is. It drops those of erased keys before any of
// their values is written.
#pragma once

#include "input/opened_input.h"
#include "table/index/erased_keys.h"
#include "table/index/run.h"
#include "table/parts.h"

namespace zipchain {

struct StatedRows;

struct PartChoice {
  bool by_parts = false;                 // whether each part is a load
  std::vector<std::string> named;        // if there are any, a row of another is refused
  std::vector<std::string> passed_over;  // their rows are left out
};

// Safe to share between threads.
class RowFilter {
 public:
  // `definition` has the parts that `choice` names.
  RowFilter(const TableDefinition& definition, Instant date, ErasedKeys erased,
            const PartChoice& choice);

  // Marks the rows that are left out as skipped, and gives the statements their parts.
  void Pass(const InputBatch& batch, StatedRows& rows) const;

  bool by_parts() const { return by_parts_; }
  // The parts that rows have had, by the numbers that this filter gave them.
  std::map<PartId, std::string> met() const {
    return numbers_ ? numbers_->met() : std::map<PartId, std::string>();
  }

 private:
  void NumberParts(const InputBatch& batch, StatedRows& rows) const;

  Instant date_;
  ErasedKeys erased_;
  bool by_parts_;
  size_t part_column_ = 0;
  std::unique_ptr<PartNumbers> numbers_;
  PartSet allowed_;
  PartSet passed_over_;
};

}  // namespace zipchain
