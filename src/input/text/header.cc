#include "input/text/header.h"

#include <arrow/util/utf8.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "input/source_types.h"

namespace zipchain {
namespace {

constexpr int kMostTitleLines = 1000;

// The record at `offset`, read as a header.
std::optional<Header> HeaderAt(std::string_view head, size_t offset, const TextDialect& dialect) {
  RecordCutter records(head.substr(offset), dialect, 1, true);
  std::vector<TextField> fields;
  if (!Guard([&] { return records.Next(fields); }).ValueOr(false)) return std::nullopt;
  Header header{.dialect = dialect, .bytes = offset + records.consumed()};
  std::string buffer;
  for (const TextField& field : fields)
    header.names.emplace_back(Trim(field.Value(dialect, buffer)));
  return header;
}

bool HoldsKeys(const Header& header, const TableHints& hints) {
  return std::ranges::all_of(hints.header, [&](const std::vector<std::string>& aliases) {
    return std::ranges::any_of(
        aliases, [&](const auto& name) { return FindName(header.names, name).has_value(); });
  });
}

// Gives the dialects that the text may be in, the likeliest first.
std::vector<TextDialect> DialectsOf(std::string_view head, const TextFormat& format,
                                    const Input& input) {
  std::vector<TextDialect> dialects;
  for (const std::string& delimiter :
       input.delimiter.empty() ? format.delimiters : std::vector{ParseDelimiter(input.delimiter)}) {
    dialects.push_back(format.dialect(delimiter, head, input));
    if (!input.escape.empty()) dialects.back().escape = input.escape[0];
  }
  return dialects;
}

[[noreturn]] void NoHeader(const std::string& file, std::string_view head, const Input& input,
                           const TableHints& hints) {
  const std::string_view line = head.substr(0, head.find_first_of("\r\n"));
  for (const char delimiter : {',', '\t', ';', '|'}) {
    if (std::cmp_less(std::ranges::count(line, delimiter), kMaxColumns) || line.starts_with('['))
      continue;
    Refuse(file, " has more columns than the limit of ", kMaxColumns,
           "; leave some out of the extract");
  }
  std::vector<std::string> keys;
  for (const auto& aliases : hints.header) keys.push_back(Quoted(aliases[0]));
  arrow::util::InitializeUTF8();
  std::string advice =
      Cat(input.delimiter.empty() ? "name the separator with --delimiter"
                                  : "check that " + Quoted(input.delimiter) + " is its separator",
          ", or give text with no header ", input.format.empty() ? "--input-format and " : "",
          "--columns");
  if (line.find('\0') != std::string_view::npos || !arrow::util::ValidateUTF8(line)) {
    advice =
        input.encoding.empty()
            ? "it is not UTF-8, so name its encoding with --encoding, such as gb18030 or utf-16"
            : "check that it is in " + Quoted(input.encoding);
  } else if (line.starts_with('[')) {
    advice = "if it is a JSON array, its items must be objects";
  }
  Refuse(file, " has no header with the column ", Join(keys), "; it starts with ", Quoted(line),
         "; ", advice);
}

// Where the header and the first row have a space after each delimiter, it is part of it.
Header WithSpacing(std::string_view head, size_t offset, const Header& header) {
  TextDialect spaced = header.dialect;
  spaced.delimiter += " ";
  const auto again = HeaderAt(head, offset, spaced);
  const auto row = HeaderAt(head, header.bytes, spaced);
  const size_t width = header.names.size();
  return width > 1 && again && row && again->names.size() == width && row->names.size() == width
             ? *again
             : header;
}

// Below a full line of its own width, it is a row that happens to hold the names. A title has one
// cell too, so of one column that is sure only if nothing follows.
bool IsRow(std::string_view head, size_t offset, const Header& header) {
  const size_t width = header.names.size();
  if (width == 1 && head.find_first_not_of(" \t\r\n", header.bytes) != std::string_view::npos)
    return false;
  for (auto above = HeaderAt(head, 0, header.dialect); above && above->bytes <= offset;
       above = HeaderAt(head, above->bytes, header.dialect)) {
    if (above->names.size() == width && !FindName(above->names, "")) return true;
  }
  return false;
}

Header FindHeader(const std::string& file, std::string_view head, const TextFormat& format,
                  const Input& input, const TableHints& hints) {
  size_t offset = 0;
  for (int line = 0; line < kMostTitleLines && offset < head.size(); ++line) {
    std::optional<Header> widest;
    for (const TextDialect& dialect : DialectsOf(head, format, input)) {
      auto header = HeaderAt(head, offset, dialect);
      if (!header || !HoldsKeys(*header, hints)) continue;
      if (!widest || header->names.size() > widest->names.size()) widest = std::move(header);
    }
    if (widest && IsRow(head, offset, *widest)) break;
    if (widest) return WithSpacing(head, offset, *widest);
    offset = std::min(head.find_first_of("\r\n", offset), head.size()) + 1;
  }
  NoHeader(file, head, input, hints);
}

// Whether a line has the names of the key, or half of all names, in those columns' places.
bool LooksLikeHeader(const Header& line, const Input& input, const TableHints& hints) {
  Header same;
  for (size_t i = 0; i < line.names.size(); ++i) {
    if (SameName(line.names[i], input.columns[i])) same.names.push_back(line.names[i]);
  }
  return !same.names.empty() &&
         (HoldsKeys(same, hints) || 2 * same.names.size() >= line.names.size());
}

Header GivenHeader(const std::string& file, std::string_view head, const TextFormat& format,
                   const Input& input, const TableHints& hints) {
  if (input.columns.empty())
    WrongCall("--input-format ", input.format, " has no header; name its columns with --columns");
  if (input.format.empty())
    WrongCall("--columns on text needs --input-format, such as csv or hive");
  const std::vector<TextDialect> dialects = DialectsOf(head, format, input);
  for (const TextDialect& dialect : dialects) {
    const auto first = HeaderAt(head, 0, dialect);
    if (!first || first->names.size() != input.columns.size()) continue;
    const bool is_header =
        format.has_header && std::ranges::equal(first->names, input.columns, SameName);
    if (format.has_header && !is_header && LooksLikeHeader(*first, input, hints)) {
      Refuse(file, " starts with ", Quoted(Join(first->names, dialect.delimiter)),
             ", which looks like a header and would be loaded as a row; let its first line have "
             "the same names as --columns");
    }
    return {dialect, input.columns, is_header ? first->bytes : 0};
  }
  return {dialects[0], input.columns};
}

void RequireNoBackup(const std::string& file, std::string_view head) {
  constexpr size_t kFirstLines = 200;
  const std::string_view start = head.substr(0, kFirstLines);
  const auto has = [&](std::string_view words) {
    return (start.starts_with("--") || start.starts_with("/*")) &&
           start.find(words) != std::string_view::npos;
  };
  if (start.starts_with("PGDMP") || has("-- PostgreSQL database dump"))
    Refuse(file,
           " is a backup by pg_dump, and not a table's rows; export those with COPY ... TO STDOUT "
           "CSV HEADER, and load them with --input-format postgres");
  if (has("-- MySQL dump") || has("-- MariaDB dump") || has("/*!40101 ") || has("/*M!999999"))
    Refuse(file,
           " is the SQL of mysqldump, and not a table's rows; export those with mysql -B -e "
           "'SELECT ...', and load them with --input-format mysql");
}

}  // namespace

Header HeaderOf(const std::string& file, std::string_view head, const TextFormat& format,
                const Input& input, const TableHints& hints) {
  RequireNoBackup(file, head);
  return !format.has_header || !input.columns.empty()
             ? GivenHeader(file, head, format, input, hints)
             : FindHeader(file, head, format, input, hints);
}

}  // namespace zipchain
