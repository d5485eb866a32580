// What PostgreSQL's COPY writes, as text or as CSV.
#include "input/text/delimited_input.h"
#include "input/text/header.h"

namespace zipchain {
namespace {

TextDialect PostgresDialect(const std::string& delimiter, std::string_view /*head*/,
                            const Input& /*input*/) {
  if (delimiter == "," || delimiter == ";") return {.delimiter = delimiter, .quoting = true};
  return {delimiter, false, TextDialect::Escapes::kPostgres};
}

NullSpellings PostgresNulls(const Header& header, const Input& input) {
  NullSpellings nulls{input.nulls, header.dialect.quoting};
  // PostgreSQL's CSV means \N as it stands.
  if (!header.dialect.quoting) nulls.texts.emplace_back("\\N");
  return nulls;
}

}  // namespace

InputFormat PostgresFormat() {
  return DelimitedFormat("postgres", {.delimiters = {"\t", ",", ";", "|"},
                                      .dialect = PostgresDialect,
                                      .nulls = PostgresNulls,
                                      .ends_every_row = true});
}

}  // namespace zipchain
