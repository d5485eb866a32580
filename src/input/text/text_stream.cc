#include "input/text/text_stream.h"

#include <arrow/buffer.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/limits.h"

namespace zipchain {
namespace {

constexpr size_t kReadBytes = size_t{1} << 16;

}  // namespace

class TextStream::Transcoder {
 public:
  explicit Transcoder(const std::string& encoding)
      : encoding_(encoding), state_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(state_) == -1) {
      WrongCall("--encoding ", Quoted(encoding),
                " is none that `iconv -l` lists, such as gbk or utf-16");
    }
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() { iconv_close(state_); }

  const std::string& encoding() const { return encoding_; }

  // No bytes mean the end of the file. Returns false at bytes that are not in the encoding.
  bool Append(std::string_view bytes, std::string& out) {
    if (bytes.empty()) return pending_.empty();
    pending_ += bytes;
    char* from = pending_.data();
    size_t left = pending_.size();
    size_t room = 4 * left;
    out.resize(out.size() + room);
    char* to = &out[out.size() - room];
    const bool valid = iconv(state_, &from, &left, &to, &room) != SIZE_MAX || errno == EINVAL;
    out.resize(out.size() - room);
    pending_.erase(0, pending_.size() - left);
    return valid;
  }

 private:
  std::string encoding_;
  iconv_t state_;
  std::string pending_;
};

TextStream::TextStream(const FileBytes& file, const std::string& encoding)
    : name_(file.name), file_(file.open()), in_(OpenUncompressed(name_, file_)) {
  if (!encoding.empty()) transcoder_ = std::make_unique<Transcoder>(encoding);
  const std::string_view start = Peek(4);
  const bool is_utf16 =
      start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
      (start.size() >= 4 && start[0] != 0 && start[1] == 0 && start[2] != 0 && start[3] == 0);
  if (encoding.empty() && is_utf16) Refuse(name_, " is in UTF-16; add --encoding utf-16");
  if (encoding.empty() && start.starts_with("\x84\x31\x95\x33"))
    Refuse(name_, " is in GB18030; add --encoding gb18030");
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (Peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) Skip(kByteOrderMark.size());
}

TextStream::~TextStream() = default;

std::string_view TextStream::Peek(size_t bytes) {
  if (ended_ || text_.size() >= bytes) return text_;
  arrow::BufferVector parts = {std::make_shared<arrow::Buffer>(text_)};
  for (size_t size = text_.size(); !ended_ && size < bytes; size += parts.back()->size()) {
    parts.push_back(in_(static_cast<int64_t>(std::max(kReadBytes, bytes - size))));
    ended_ = parts.back()->size() == 0;
    if (!transcoder_) continue;
    std::string text;
    const bool is_valid = transcoder_->Append(std::string_view(*parts.back()), text);
    parts.back() = arrow::Buffer::FromString(std::move(text));
    if (is_valid) continue;
    Refuse(name_, ", line ",
           line_ + CountLineBreaks(std::string_view(*Unwrap(arrow::ConcatenateBuffers(parts)))),
           ": the bytes there are not in the encoding ", Quoted(transcoder_->encoding()),
           "; name the file's own with --encoding");
  }
  owner_ = Unwrap(arrow::ConcatenateBuffers(parts));
  return text_ = std::string_view(*owner_);
}

void TextStream::Skip(size_t bytes) {
  line_ += CountLineBreaks(text_.substr(0, bytes));
  text_.remove_prefix(std::min(bytes, text_.size()));
}

std::optional<TextBlock> TextStream::Next(size_t bytes, const Cutter& cut) {
  size_t whole = 0;
  for (; whole == 0; bytes = std::min(2 * bytes, kMaxRowBytes + 1)) {
    const std::string_view text = Peek(bytes).substr(0, bytes);
    if (text.empty()) return std::nullopt;
    whole = text.size() < bytes ? text.size() : cut(text, line_);
    if (whole == 0 && bytes > kMaxRowBytes) {
      Refuse(name_, ", line ", line_, ": the row is longer than the limit of ", kMaxRowBytes >> 20,
             " MB; look for an unclosed quote or missing line breaks");
    }
  }

  TextBlock block{.owner = owner_, .text = text_.substr(0, whole), .first_line = line_};
  Skip(whole);
  block.lines = line_ - block.first_line;
  const int64_t position = Unwrap(file_->Tell());
  block.share = static_cast<double>(position - std::exchange(reported_, position)) /
                static_cast<double>(Unwrap(file_->GetSize()));
  return block;
}

int64_t CountLineBreaks(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++count;
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++count;
  }
  return count;
}

size_t WholeLines(std::string_view text, int64_t /*line*/) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // an LF may follow
  return text.find_last_of("\r\n") + 1;
}

size_t BlockBytes(const Context& context) {
  return std::min<size_t>(context.memory().text_block(), context.tuning().row_group_rows * 32);
}

}  // namespace zipchain
