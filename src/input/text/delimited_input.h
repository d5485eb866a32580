// Reads delimited text. What differs between CSV, Hive's text and the dumps is a TextFormat.
#pragma once

#include "input/formats.h"
#include "input/text/kept_blocks.h"
#include "input/text/records.h"

namespace zipchain {

struct Header;

struct NullSpellings {
  std::vector<std::string> texts;  // of fields that are not quoted
  bool empty = false;              // whether an empty field is NULL too
};

struct TextFormat {
  std::vector<std::string> delimiters;  // that it may have, the likeliest first
  // `head` is the start of the file.
  TextDialect (*dialect)(const std::string& delimiter, std::string_view head, const Input& input);
  // --null replaces a spelling that is only customary, and adds to one that the format fixes.
  NullSpellings (*nulls)(const Header& header, const Input& input);
  Notation notation = Notation::kText;
  bool has_header = true;        // unless --columns names the columns
  bool has_mysql_types = false;  // whether --source-types are MySQL's, and not PostgreSQL's
  bool ends_every_row = false;   // with a line break, so that a file without its last one is cut
};

InputFormat DelimitedFormat(std::string name, const TextFormat& text);

// Rows that a server sends as its dump would have them, one on each line. Nothing is guessed.
struct ServerText {
  std::string name;
  std::vector<std::string> columns;
  TextDialect dialect;
  Notation notation = Notation::kText;
};

// Each call of `open` begins a reading, whose blocks hold whole rows.
InputUnit OpenServerText(const Context& context, const ServerText& text,
                         const std::function<NextBlock()>& open, const Input& input,
                         const TableHints& hints);

}  // namespace zipchain
