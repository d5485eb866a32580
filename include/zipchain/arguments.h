// The commands' flags, which the command line, a --config file and a warehouse file all spell
// alike.
#pragma once

#include <arrow/result.h>

#include <map>

#include "zipchain/options.h"
#include "zipchain/output.h"
#include "zipchain/runtime.h"

namespace zipchain {

// One command. Only the fields of its own flags are set.
struct Arguments {
  std::string command;    // empty if there is only `text` to print
  std::string text;       // the help, the version or a shell's completions
  bool is_usage = false;  // the text is the help, for want of a command
  std::vector<std::string> warnings;
  std::string table;  // or what stands in its place
  Runtime runtime;
  bool json = false;

  TableOptions table_options;
  Input input;
  LoadOptions load;
  ReadOptions read;
  ChangesOptions changes;
  TimelineOptions timeline;
  JoinOptions join;
  PublishOptions publish;
  ImportOptions import;
  SqlOptions sql;
  AlterOptions alter;
  NightOptions night;
  Output output;

  std::string date;
  DateRange range;
  std::optional<int64_t> commit;
  std::string old_name;
  std::string new_name;
  std::string folder;
  std::string keep = "7d";
  bool forever = false;
};

// `json` is set even where it fails.
ZIPCHAIN_API arrow::Status ParseArguments(int count, const char* const* words,
                                          Arguments& arguments);

// What a --config file adds to a command on `table`, beside the flags that are `given` with their
// values: a JSON object with its `flags`, and its `warnings`.
ZIPCHAIN_API arrow::Result<std::string> ConfigToJson(
    const std::string& path, const std::string& command, const std::string& table,
    const std::map<std::string, std::string>& given);

}  // namespace zipchain
