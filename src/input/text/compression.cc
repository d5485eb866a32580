#include "input/text/compression.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include "base/error.h"
#include "base/limits.h"

namespace zipchain {
namespace {

using Compression = arrow::Compression;

// Snappy and LZ4 stand for Hadoop's blocks of them, which only the name tells.
Compression::type CompressionOf(const std::string& name, std::string_view head) {
  using namespace std::string_view_literals;
  if (head.starts_with("\x1f\x8b") || name.ends_with(".deflate")) return Compression::GZIP;
  if (head.starts_with("\x28\xb5\x2f\xfd")) return Compression::ZSTD;
  if (head.starts_with("\x04\x22\x4d\x18")) return Compression::LZ4_FRAME;
  if (head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY"))
    return Compression::BZ2;
  if (head.starts_with("RCF\1") || head.starts_with("SEQ\6")) {
    const bool is_rc = head[0] == 'R' || head.find("RCFile") != std::string_view::npos;
    Refuse(name, is_rc ? " is an RCFile" : " is a SequenceFile",
           ", which cannot be read; have Hive store its rows as ORC, Parquet or text");
  }
  if (head.starts_with("Obj\1"))
    Refuse(name, " is an Avro file, which cannot be read; store its rows as ORC or Parquet");
  if (name.ends_with(".lzo") || head.starts_with("PK\3\4") || head.starts_with("\3757zXZ\0"sv) ||
      head.starts_with("\377\6\0\0sNaPpY"sv)) {
    Refuse(name, " is a zip file, a workbook or in a compression that cannot be read; give it as ",
           "plain text, or in gzip, bzip2, zstd, lz4 or Hadoop's snappy");
  }
  if (name.ends_with(".snappy")) return Compression::SNAPPY;
  return name.ends_with(".lz4") ? Compression::LZ4 : Compression::UNCOMPRESSED;
}

// A block is its uncompressed length, and then chunks, each after its compressed length.
class HadoopBlocks {
 public:
  HadoopBlocks(InputBytes file, std::shared_ptr<arrow::util::Codec> codec)
      : file_(std::move(file)), codec_(std::move(codec)) {}

  std::shared_ptr<arrow::Buffer> operator()(int64_t /*bytes*/) {
    while (left_ == 0) {
      if (Unwrap(file_->Tell()) == Unwrap(file_->GetSize())) return arrow::Buffer::FromString("");
      left_ = Length();
    }
    const auto chunk = Exactly(Length());
    const std::shared_ptr out = Unwrap(arrow::AllocateBuffer(left_));
    const int64_t bytes =
        Unwrap(codec_->Decompress(chunk->size(), chunk->data(), left_, out->mutable_data()));
    if (bytes == 0) Fail("a chunk is empty");
    left_ -= bytes;
    return arrow::SliceBuffer(out, 0, bytes);
  }

 private:
  std::shared_ptr<arrow::Buffer> Exactly(int64_t bytes) {
    auto read = Unwrap(file_->Read(bytes));
    if (read->size() != bytes) Fail("it ends within a block");
    return read;
  }

  int64_t Length() {
    int64_t length = 0;
    for (const auto word = Exactly(4); const uint8_t byte : std::string_view(*word))
      length = (length << 8) | byte;
    if (std::cmp_greater(length, 2 * kMaxRowBytes)) Fail("it is not in Hadoop's blocks");
    return length;
  }

  InputBytes file_;
  std::shared_ptr<arrow::util::Codec> codec_;
  int64_t left_ = 0;  // of the block at hand
};

}  // namespace

ByteSource OpenUncompressed(const std::string& name, const InputBytes& file) {
  const auto compression =
      CompressionOf(name, std::string_view(*Unwrap(file->ReadAt(0, 64, true))));
  Check(file->Seek(0));
  if (compression == Compression::UNCOMPRESSED)
    return [file](int64_t bytes) { return Unwrap(file->Read(bytes)); };

  const std::shared_ptr codec = Unwrap(arrow::util::Codec::Create(compression));
  ByteSource source = HadoopBlocks(file, codec);
  if (compression != Compression::SNAPPY && compression != Compression::LZ4) {
    // An Arrow stream does not keep its codec alive.
    source = [codec, stream = Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), file))](
                 int64_t bytes) { return Unwrap(stream->Read(bytes)); };
  }
  return [name, source](int64_t bytes) {
    const auto more = Guard([&] { return source(bytes); });
    if (!more.ok())
      Refuse(name, " is cut short or damaged: ", more.status().message(), "; extract it again");
    return *more;
  };
}

}  // namespace zipchain
