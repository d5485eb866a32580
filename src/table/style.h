// The conventions of other tools' zipper tables, which --style names.
#pragma once

#include "history/time.h"
#include "zipchain/options.h"

namespace zipchain {

struct TableStyle {
  // Gives null for no name, and throws a wrong call for an unknown one.
  static const TableStyle* Named(const std::string& name);
  static std::vector<std::string> Names();

  std::string name;
  TableOptions options;  // those that it sets
  // These tell how the tool's own rows are read. The columns hold truth values, and may be absent.
  std::string deleted_column;  // marks a row that stands for the time in which its key is deleted
  std::string open_column;     // marks the open version, whatever its end
  Instant end_short_by = 0;    // a version is shown to end so long before the next starts
};

// Fills in what the style sets and the options leave out.
TableOptions WithStyle(TableOptions options);

}  // namespace zipchain
