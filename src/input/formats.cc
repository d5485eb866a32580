#include "input/formats.h"

#include "base/error.h"
#include "input/feeds/dialect.h"
#include "input/source_types.h"
#include "values/date_pattern.h"

namespace zipchain {

InputFormat ParquetFormat(), OrcFormat(), JsonLinesFormat(), CsvFormat(), HiveTextFormat(),
    MysqlFormat(), PostgresFormat(), MaxwellFormat(), CanalFormat(), DebeziumFormat(),
    FlatDebeziumFormat(), DeltaChangesFormat();

namespace {

// A file whose format is not named has the first that detects it. CSV takes any file.
const std::vector<InputFormat>& InputFormats() {
  static const std::vector<InputFormat> formats = {
      ParquetFormat(),  OrcFormat(),      JsonLinesFormat(),    CsvFormat(),
      HiveTextFormat(), MysqlFormat(),    PostgresFormat(),     MaxwellFormat(),
      CanalFormat(),    DebeziumFormat(), FlatDebeziumFormat(), DeltaChangesFormat(),
  };
  return formats;
}

}  // namespace

std::vector<std::string> InputFormatNames() {
  std::vector<std::string> names;
  for (const InputFormat& format : InputFormats()) names.push_back(format.name);
  return names;
}

const InputFormat* InputFormatNamed(const std::string& name) {
  if (name.empty()) return nullptr;
  return &InputFormats()[RequireChoice(InputFormatNames(), name, "--input-format")];
}

const InputFormat& FormatOf(const FileBytes& file, const Input& input) {
  const InputFormat* named = LayerOf(input) ? nullptr : InputFormatNamed(input.format);
  const auto found = std::ranges::find_if(InputFormats(), [&](const InputFormat& format) {
    const bool may_be = named == nullptr || (named->yields_to_binary && format.overrules_text);
    return &format == named || (may_be && format.detect && format.detect(file, input));
  });
  return *found;
}

std::function<void(InputUnit&)> LayerOf(const Input& input) {
  const InputFormat* format = InputFormatNamed(input.format);
  return format != nullptr ? format->layer : nullptr;
}

void RequireOptionsTaken(const Input& input, const std::vector<std::string>& formats) {
  for (const auto& [option, is_given] :
       {std::pair{"source-table", !input.source_table.empty()},
        {"source-table-column", !input.source_table_column.empty()},
        {"source-types", !input.source_types.empty()},
        {"decimals", !input.decimals.empty()},
        {"connector-config", !input.connector_config.empty()},
        {"null", !input.nulls.empty()}}) {
    const auto heeds = [name = option](const std::string& format) {
      return FindName(InputFormatNamed(format)->takes, name).has_value();
    };
    if (!is_given || FindName(input.shared_options, option) || std::ranges::any_of(formats, heeds))
      continue;
    std::vector<std::string> others = InputFormatNames();
    std::erase_if(others, std::not_fn(heeds));
    WrongCall("--", option, " needs --input-format ", OneOf(others), ", and would do nothing to ",
              formats.empty() ? "a stream" : formats[0], "; name the format, or leave it out");
  }
}

void RequireNoOptionOfFiles(const Input& input, const char* what) {
  for (const auto& [option, value] : {std::pair{"input-format", input.format},
                                      {"columns", Join(input.columns)},
                                      {"delimiter", input.delimiter},
                                      {"escape", input.escape},
                                      {"encoding", input.encoding},
                                      {"decimals", input.decimals},
                                      {"connector-config", input.connector_config},
                                      {"source-table-column", input.source_table_column}}) {
    if (!value.empty() && !FindName(input.shared_options, option))
      WrongCall("--", option, " would do nothing to ", what, "; leave it out");
  }
}

void CheckFormatOptions(const Input& input) {
  InputFormatNamed(input.format);
  kDecimalsWords.ParseIfGiven(input.decimals, "--decimals");
  if (input.escape.size() > 1)
    WrongCall("--escape takes one character, such as \\, not ", Quoted(input.escape));
  CheckDatePattern(input.date_format);
  ParseSourceTypes(input.source_types);
}

}  // namespace zipchain
