#include "input/formats.h"

#include "base/error.h"
#include "input/feeds/dialect.h"
#include "input/source_types.h"
#include "values/date_pattern.h"

namespace zipchain {

InputFormat ParquetFormat(), OrcFormat(), JsonLinesFormat(), CsvFormat(), HiveTextFormat(),
    MysqlFormat(), PostgresFormat(), MaxwellFormat(), CanalFormat(), DebeziumFormat();

namespace {

// A file whose format is not named has the first that detects it. CSV takes any file.
const std::vector<InputFormat>& InputFormats() {
  static const std::vector<InputFormat> formats = {
      ParquetFormat(), OrcFormat(),      JsonLinesFormat(), CsvFormat(),   HiveTextFormat(),
      MysqlFormat(),   PostgresFormat(), MaxwellFormat(),   CanalFormat(), DebeziumFormat(),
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
  const InputFormat* named = InputFormatNamed(input.format);
  const auto found = std::ranges::find_if(InputFormats(), [&](const InputFormat& format) {
    const bool may_be = named == nullptr || (named->yields_to_binary && format.overrules_text);
    return &format == named || (may_be && format.detect && format.detect(file, input));
  });
  return *found;
}

void CheckFormatOptions(const Input& input) {
  const InputFormat* format = InputFormatNamed(input.format);
  if (!input.source_table.empty() && (format == nullptr || !format->is_feed)) {
    std::vector<std::string> feeds = InputFormatNames();
    std::erase_if(feeds, [](const std::string& name) { return !InputFormatNamed(name)->is_feed; });
    WrongCall("--source-table needs --input-format ", OneOf(feeds));
  }
  kDecimalsWords.ParseIfGiven(input.decimals, "--decimals");
  if (input.escape.size() > 1)
    WrongCall("--escape takes one character, such as \\, not ", Quoted(input.escape));
  CheckDatePattern(input.date_format);
  ParseSourceTypes(input.source_types);
}

}  // namespace zipchain
