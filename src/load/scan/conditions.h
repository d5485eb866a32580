// The rows that --delete-when and --skip-when pick out.
#pragma once

#include <set>

#include "input/opened_input.h"
#include "table/definition.h"

namespace zipchain {

// Of the conditions that matched nothing and look like a list of values.
std::vector<std::string> WarningsOfLists(const LoadOptions& options,
                                         const std::set<std::string>& matched);

class RowConditions {
 public:
  enum class Use : uint8_t { kDelete, kSkip };

  // The columns that "COLUMN=VALUE" names. Throws a wrong call.
  static std::vector<std::string> ColumnsIn(const std::vector<std::string>& conditions, Use use);

  RowConditions(const std::vector<std::string>& conditions, Use use,
                const TableDefinition& definition, const std::vector<InputUnit>& files, Zone zone);

  // Marks the rows for which any of them holds, and adds those that do to `matched`.
  void Mark(const InputBatch& batch, std::vector<bool>& marks,
            std::set<std::string>& matched) const;

 private:
  struct Condition {
    Column column;
    std::string text;
    bool takes_null = false;
    std::string spelled;
  };

  Zone zone_;
  std::vector<Condition> conditions_;
};

}  // namespace zipchain
