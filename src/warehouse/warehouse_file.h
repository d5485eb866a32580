// The tables of a warehouse file, each with the arguments of its commands.
#pragma once

#include "history/time.h"
#include "zipchain/arguments.h"

namespace zipchain {

struct WarehouseTable {
  std::string name;
  std::string location;
  // By command. `init`, `compact` and `vacuum` have one or none.
  std::map<std::string, std::vector<Arguments>> steps;
};

// In the order of the file, with paths made whole and `date` put into the values. Each step's
// runtime starts as `runtime`. Throws a wrong call.
std::vector<WarehouseTable> ReadWarehouse(const std::string& path, Instant date,
                                          const Runtime& runtime);

// Of a warehouse file, a folder of tables or a table.
std::vector<WarehouseTable> TablesAt(const std::string& path, Instant date);

}  // namespace zipchain
