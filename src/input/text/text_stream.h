// A text file as blocks of whole records, uncompressed and in UTF-8.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "input/input_unit.h"
#include "input/text/compression.h"

namespace zipchain {

struct TextBlock {
  std::shared_ptr<arrow::Buffer> owner;
  std::string_view text;
  int64_t first_line = 1;
  int64_t lines = 0;  // line breaks
  double share = 0;   // of the file
};

class TextStream {
 public:
  TextStream(const FileBytes& file, const std::string& encoding);
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;
  ~TextStream();

  // What comes next, without taking it: at least `bytes`, unless the file ends first.
  std::string_view Peek(size_t bytes);
  void Skip(size_t bytes);

  // Gives the length of the whole records at the start of a text, whose first line is given.
  using Cutter = std::function<size_t(std::string_view text, int64_t line)>;

  // About `bytes` of text, or nothing at the end.
  std::optional<TextBlock> Next(size_t bytes, const Cutter& cut);

 private:
  class Transcoder;

  std::string name_;
  InputBytes file_;
  ByteSource in_;
  std::unique_ptr<Transcoder> transcoder_;
  std::shared_ptr<arrow::Buffer> owner_;
  std::string_view text_;
  bool ended_ = false;
  int64_t line_ = 1;
  int64_t reported_ = 0;
};

// A line ends with LF, CR LF or CR.
int64_t CountLineBreaks(std::string_view text);

// The Cutter for records of one line.
size_t WholeLines(std::string_view text, int64_t line);

// How much text to decode at once.
size_t BlockBytes(const Context& context);

}  // namespace zipchain
