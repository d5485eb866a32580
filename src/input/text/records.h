// Cuts delimited text into records and fields. Arrow's reader cannot serve: it takes an unclosed
// quote for the rest of the file, counts no lines, and knows delimiters of one byte only.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "input/text/delimiter_scanner.h"

namespace zipchain {

struct TextDialect {
  enum class Escapes : uint8_t {
    kNone,
    kInQuotes,  // Spark's CSV: before a quote or itself, and only within quotes
    kHive,      // before any character, of which n and r are the line breaks
    kMysql,     // and 0, b, t and Z
    kPostgres,  // and b, f, t, v, and bytes in octal or hexadecimal
  };

  std::string delimiter = ",";
  bool quoting = true;
  Escapes escapes = Escapes::kNone;
  char escape = '\\';
  bool return_is_text = false;  // so that only a line feed ends a row
  // Fields of so many bytes, by their place, that are written as they are: INTO OUTFILE's bit(n).
  std::map<size_t, size_t> verbatim;
};

struct TextField {
  std::string_view raw;  // without the quotes around it
  bool quoted = false;
  bool verbatim = false;
  bool plain = false;  // known to hold no quote or escape that would change it

  // May use `buffer`.
  std::string_view Value(const TextDialect& dialect, std::string& buffer) const {
    return plain ? raw : Unescaped(dialect, buffer);
  }
  std::string_view Unescaped(const TextDialect& dialect, std::string& buffer) const;
};

class RecordCutter {
 public:
  // Unless `whole`, the text may stop within a record, which is then left unread.
  RecordCutter(std::string_view text, const TextDialect& dialect, int64_t first_line, bool whole);

  // False at the end. Throws a BadValue whose index is a line.
  bool Next(std::vector<TextField>& fields);

  // Where the last record began, and where it ended.
  int64_t line() const { return line_; }
  size_t consumed() const { return consumed_; }

 private:
  bool NextPlain(std::vector<TextField>& fields);
  size_t ClosingQuote(size_t opening) const;
  size_t FieldEnd(size_t at) const;

  std::string_view text_;
  TextDialect dialect_;
  bool whole_;
  DelimiterScanner delimiters_;
  size_t consumed_ = 0;
  int64_t line_ = 0;
  int64_t next_line_;
};

// Reads \t, \001, \x01 and \u0001 as a shell or Hive would, and "tab".
std::string ParseDelimiter(const std::string& text);

}  // namespace zipchain
