// CSV in all its forms, and Hive's text, which is the same without quotes or a header.
#include "input/text/delimited_input.h"
#include "input/text/header.h"

namespace zipchain {
namespace {

template <bool kQuoting>
TextDialect PlainDialect(const std::string& delimiter, std::string_view /*head*/,
                         const Input& input) {
  TextDialect dialect{delimiter, kQuoting};
  if (!input.escape.empty() && input.escape != "\"")
    dialect.escapes = kQuoting ? TextDialect::Escapes::kInQuotes : TextDialect::Escapes::kHive;
  return dialect;
}

NullSpellings PlainNulls(const Header& header, const Input& input) {
  if (!input.nulls.empty()) return {input.nulls};
  return {{"\\N"}, header.dialect.quoting};
}

}  // namespace

InputFormat CsvFormat() {
  InputFormat format =
      DelimitedFormat("csv", {{",", "\t", ";", "|"}, PlainDialect<true>, PlainNulls});
  format.detect = [](const FileBytes& /*file*/, const Input& /*input*/) { return true; };
  format.yields_to_binary = true;
  return format;
}

InputFormat HiveTextFormat() {
  InputFormat format = DelimitedFormat("hive", {.delimiters = {"\1"},
                                                .dialect = PlainDialect<false>,
                                                .nulls = PlainNulls,
                                                .notation = Notation::kHive,
                                                .has_header = false});
  format.yields_to_binary = true;
  return format;
}

}  // namespace zipchain
