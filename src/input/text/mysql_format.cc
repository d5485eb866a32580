// What MySQL writes with SELECT ... INTO OUTFILE, and what `mysql -B` prints.
#include "input/source_types.h"
#include "input/text/delimited_input.h"
#include "input/text/header.h"

namespace zipchain {
namespace {

TextDialect MysqlDialect(const std::string& delimiter, std::string_view head, const Input& input) {
  // Only INTO OUTFILE quotes, and with tabs it does so only on demand.
  TextDialect dialect{delimiter, delimiter != "\t", TextDialect::Escapes::kMysql};
  for (const auto& [name, type] : ParseSourceTypes(input.source_types)) {
    const auto index = FindName(input.columns, name);
    if (index && type.kind == SourceType::Kind::kBits)
      dialect.verbatim[*index] = (type.digits.value_or(1) + 7) / 8;
  }
  dialect.return_is_text = !head.substr(0, head.find('\n')).ends_with('\r');
  return dialect;
}

NullSpellings MysqlNulls(const Header& header, const Input& input) {
  NullSpellings nulls{input.nulls};
  // `mysql -B` writes a header, and NULL as the word.
  nulls.texts.emplace_back(header.bytes > 0 ? "NULL" : "\\N");
  return nulls;
}

}  // namespace

InputFormat MysqlFormat() {
  return DelimitedFormat("mysql", {.delimiters = {"\t", ",", ";", "|"},
                                   .dialect = MysqlDialect,
                                   .nulls = MysqlNulls,
                                   .notation = Notation::kMysql,
                                   .has_mysql_types = true,
                                   .ends_every_row = true});
}

}  // namespace zipchain
