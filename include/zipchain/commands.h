// Every command by its name, with its options as texts. The command line and Python are built on
// this; a C++ program will mostly prefer Table's methods.
#pragma once

#include <arrow/result.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "zipchain/output.h"
#include "zipchain/runtime.h"
#include "zipchain/snapshot.h"

namespace zipchain {

enum class OptionType : uint8_t {
  kSwitch,
  kInteger,
  kNumber,
  kText,
  kPath,
  kDate,
  kDuration,
  kTypes,  // one text of NAME:TYPE with commas between, which may be given as a list or a table
  // The types from here on take lists.
  kNames,  // which may be given as one text with commas
  kTexts,
  kPaths,
  kPairs,  // each NAME=TEXT, which may be given as a table
  kKeys,
  kParts,
};

// What an option is about. It decides whether a key outside a file's sections reaches the option.
enum class OptionScope : uint8_t {
  kCommand,     // its own command
  kLoad,        // the table, an input or a load
  kEverywhere,  // how any command runs
};

struct OptionInfo {
  std::string name;   // without dashes
  std::string value;  // what stands for its value in the help; by default its choices
  std::string help;
  OptionType type = OptionType::kText;
  std::vector<std::string> choices;
  std::vector<std::string> excludes;  // the options that cannot be given with it
  bool required = false;              // unless one of those is given
  bool operand = false;               // the command line gives it by position
  bool takes_rows = false;            // Request::rows may stand for it
  bool may_be_empty = false;
  bool own_section = false;   // a file gives it only in its command's section
  bool command_line = false;  // it is about printing, so only the command line has it
  std::string letter;         // of its short form
  std::string heading;
  OptionScope scope = OptionScope::kCommand;
  std::string unless;  // an option with which a required one may be left out

  bool is_list() const { return type >= OptionType::kNames; }
};

struct CommandInfo {
  std::string name;
  std::string group;
  std::string summary;
  std::string example;
  bool irreversible = false;  // then a file gives its own options only in its section
  std::vector<OptionInfo> options;
};

// Values are texts and not JSON, since a path or a delimiter need not be UTF-8.
struct OptionValue {
  enum class Form : uint8_t { kOne, kList, kTable };

  Form form = Form::kOne;
  std::vector<std::string> texts;  // a switch has "true" or "false"
  std::vector<std::string> keys;   // of a table, one for each text
};
// A name may have _ for -, and a trailing _.
using OptionValues = std::map<std::string, OptionValue>;

struct Reply {
  std::string json;  // of the result, if the command has one
  std::string text;  // for standard output
  std::vector<std::string> warnings;
  std::string summary;  // for standard error, after all else
  int exit_code = 0;

  Rows rows;
  Output output;                               // where the options say to write the rows
  std::function<arrow::Result<Rows>()> again;  // gives the rows once more, if that is possible
  Runtime runtime;                             // as the options have changed it
};

struct Request {
  std::string command;
  OptionValues options;
  Rows rows;        // an input in place of paths
  Runtime runtime;  // the options overrule it
  bool command_line = false;
  ScanSplit split;  // of a read
  // Is told of each day of a backfill, each step of follow, and each table or step of run.
  std::function<void(const Reply&)> on_step;
};

ZIPCHAIN_API const std::vector<CommandInfo>& Commands();
// Gives the same and the fields of each result as JSON, for generating types and documents.
ZIPCHAIN_API std::string DescribeCommands();

// Gives the options that the command would run with: the request's, over those of its --config
// file, over those of the warehouse file that its table names.
ZIPCHAIN_API arrow::Result<OptionValues> ResolveOptions(const Request& request);
ZIPCHAIN_API arrow::Result<Reply> Call(const Request& request);

// Messages name options as the command line does. This spells them as Python's keywords.
ZIPCHAIN_API std::string WithKeywords(const std::string& message);
// Gives a hint such as "; did you mean apply?", or nothing if none of the words is near.
ZIPCHAIN_API std::string DidYouMean(const std::string& typed,
                                    const std::vector<std::string>& words);

}  // namespace zipchain
