// The rows that --delete-when and --skip-when pick out.
#pragma once

#include "bind/columns.h"
#include "values/condition.h"

namespace zipchain {

class RowConditions {
 public:
  enum class Use : uint8_t { kDelete, kSkip };

  // The columns that they name. Throws a wrong call.
  static std::vector<std::string> ColumnsIn(const std::vector<std::string>& conditions, Use use);

  RowConditions(const std::vector<std::string>& conditions, Use use,
                const TableDefinition& definition, const std::vector<InputUnit>& files, Zone zone);

  // Marks the rows for which any of them holds.
  void Mark(const InputBatch& batch, std::vector<bool>& marks) const;

 private:
  struct BoundComparison {
    Column column;
    TypedComparison test;
    // Of a bare value such as D|X: its pieces, of which a row must have none.
    std::optional<TypedComparison> pieces;
  };

  void Narrow(const BoundComparison& comparison, const InputBatch& batch,
              std::vector<bool>& holds) const;

  Use use_;
  Zone zone_;
  std::vector<std::vector<BoundComparison>> conditions_;
};

}  // namespace zipchain
