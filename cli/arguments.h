// The command line, parsed.
#pragma once

#include <optional>
#include <string>

#include "zipchain/options.h"
#include "zipchain/output.h"
#include "zipchain/runtime.h"

namespace zipchain::cli {

struct Arguments {
  std::string command;
  std::string table;
  Runtime runtime;
  bool json = false;

  TableOptions table_options;
  Input input;
  LoadOptions load;
  ReadOptions read;
  JoinOptions join;
  PublishOptions publish;
  ImportOptions import;
  SqlOptions sql;
  bool forever = false;
  AlterOptions alter;
  Output output;

  std::string date;
  DateRange range;
  std::optional<int64_t> commit;
  std::string old_name;
  std::string new_name;
  std::string folder;
  std::string keep = "7d";
};

// Returns an exit code if nothing is left to do: after the help, or a wrong call.
std::optional<int> Parse(int count, const char* const* words, Arguments& arguments);

}  // namespace zipchain::cli
