#include "input/text/text_stream.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/limits.h"

namespace zipchain {
namespace {

using namespace std::string_view_literals;

constexpr size_t kReadBytes = size_t{1} << 16;

arrow::Compression::type CompressionOf(const std::string& name, std::string_view head) {
  if (head.starts_with("\x1f\x8b") || name.ends_with(".deflate")) return arrow::Compression::GZIP;
  if (head.starts_with("\x28\xb5\x2f\xfd")) return arrow::Compression::ZSTD;
  if (head.starts_with("\x04\x22\x4d\x18")) return arrow::Compression::LZ4_FRAME;
  if (head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY")) {
    return arrow::Compression::BZ2;
  }
  if (name.ends_with(".snappy") || name.ends_with(".lzo") || head.starts_with("PK\3\4") ||
      head.starts_with("\3757zXZ\0"sv)) {
    Refuse(name, " is a zip file, a workbook or in a compression that cannot be read; give it as ",
           "plain text, or in gzip, bzip2, zstd or lz4");
  }
  return arrow::Compression::UNCOMPRESSED;
}

// An Arrow stream does not keep its codec alive.
struct Decompressed {
  std::unique_ptr<arrow::util::Codec> codec;
  std::shared_ptr<arrow::io::InputStream> stream;
};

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
    : name_(file.name), file_(file.open()), in_(file_) {
  const auto compression =
      CompressionOf(name_, std::string_view(*Unwrap(file_->ReadAt(0, 16, true))));
  Check(file_->Seek(0));
  if (compression != arrow::Compression::UNCOMPRESSED) {
    const auto owner = std::make_shared<Decompressed>();
    owner->codec = Unwrap(arrow::util::Codec::Create(compression));
    owner->stream = Unwrap(arrow::io::CompressedInputStream::Make(owner->codec.get(), file_));
    in_ = {owner, owner->stream.get()};
  }
  if (!encoding.empty()) transcoder_ = std::make_unique<Transcoder>(encoding);
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (Peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) Skip(kByteOrderMark.size());
}

TextStream::~TextStream() = default;

std::string_view TextStream::Peek(size_t bytes) {
  while (!ended_ && text_.size() < bytes) {
    const auto more = in_->Read(static_cast<int64_t>(std::max(kReadBytes, bytes - text_.size())));
    if (!more.ok() && in_ != file_) {
      Refuse(name_, " is cut short or damaged: ", more.status().message(), "; extract it again");
    }
    const std::string_view read(*Unwrap(more));
    ended_ = read.empty();
    if (!transcoder_) {
      text_ += read;
    } else if (!transcoder_->Append(read, text_)) {
      Refuse(name_, ", line ", line_ + CountLineBreaks(text_),
             ": the bytes there are not in the encoding ", Quoted(transcoder_->encoding()),
             "; name the file's own with --encoding");
    }
  }
  return text_;
}

void TextStream::Skip(size_t bytes) {
  line_ += CountLineBreaks(std::string_view(text_).substr(0, bytes));
  text_.erase(0, bytes);
}

std::optional<TextBlock> TextStream::Next(size_t bytes, const Cutter& cut, int64_t most_lines) {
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
  for (size_t end = 0;
       std::cmp_less(most_lines, whole) && (end = text_.find('\n', end) + 1) > 0 && end < whole;) {
    if (--most_lines == 0) whole = end;
  }
  TextBlock block{.text = text_.substr(0, whole), .first_line = line_};
  Skip(whole);
  block.lines = line_ - block.first_line;
  const int64_t position = Unwrap(file_->Tell());
  block.share = static_cast<double>(position - std::exchange(reported_, position)) /
                static_cast<double>(Unwrap(file_->GetSize()));
  return block;
}

int64_t CountLineBreaks(std::string_view text) {
  int64_t count = std::ranges::count(text, '\n');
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
