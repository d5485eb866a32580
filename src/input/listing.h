// Finds the data files under a path, as Hive would.
#pragma once

#include <string>
#include <vector>

#include "history/time.h"
#include "input/input_file.h"

namespace zipchain {

struct ListedFile {
  FileBytes bytes;
  std::string day;  // of the innermost dt=DAY folder below the path, as written
};

// In order of name, without the empty ones. Standard input and pipes are copied to a temporary
// file. Refuses a missing path, and the folders of table formats.
std::vector<ListedFile> ListInput(const Context& context, const std::string& path);

// The DAY of a folder named dt=DAY, with Hive's %-escapes undone.
std::optional<std::string> DayInName(std::string_view folder);

}  // namespace zipchain
