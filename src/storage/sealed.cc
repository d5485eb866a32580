#include "storage/sealed.h"

#include <arrow/buffer.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "hashing/hashing.h"
#include "storage/ranged.h"

namespace zipchain {
namespace {

static_assert(std::endian::native == std::endian::little, "stored words are little-endian");

constexpr int64_t kChunk = int64_t{1} << 20;
constexpr int64_t kChecksumBytes = sizeof(uint64_t);

}  // namespace

SealedWriter::SealedWriter(FileTree& storage, const std::string& name, int64_t block)
    : out_(storage.Create(name)), file_{.name = name, .block = block} {}

arrow::Status SealedWriter::Write(const void* data, int64_t bytes) {
  return Guard([&] {
    (in_body_ ? pending_ : tail_).append(static_cast<const char*>(data), bytes);
    file_.bytes += bytes;
    if (std::ssize(pending_) >= kChunk) Drain(pending_.size() - (pending_.size() % file_.block));
  });
}

void SealedWriter::Drain(size_t bytes) {
  const std::string_view blocks(pending_.data(), bytes);
  for (size_t at = 0; at < bytes; at += file_.block) {
    const uint64_t checksum = HashBytes(blocks.substr(at, file_.block));
    tail_.append(reinterpret_cast<const char*>(&checksum), kChecksumBytes);
  }
  Check(out_->Write(blocks));
  pending_.erase(0, bytes);
}

void SealedWriter::EndBody() {
  Drain(pending_.size());
  file_.body = file_.bytes;
  file_.bytes += std::ssize(tail_);
  in_body_ = false;
}

FileRef SealedWriter::Finish() {
  if (in_body_) EndBody();
  file_.checksum = HashBytes(tail_);
  Check(out_->Write(tail_));
  Check(out_->Close());
  return file_;
}

SealedFile::SealedFile(FileTree& storage, FileRef file, Access access)
    : file_(std::move(file)), location_(storage.Locate(file_.name)) {
  try {
    in_ = storage.Open(file_.name, access);
  } catch (const Error&) {
    if (storage.Stat(file_.name)) throw;
    Fail(location_, " is missing. If vacuum ran meanwhile, try again; otherwise run verify");
  }
  if (Unwrap(in_->GetSize()) != file_.bytes) Damaged("its size is not the one in the log");
  if (file_.block <= 0 || file_.block > kChunk || file_.body < 0 || file_.body > file_.bytes ||
      blocks() > (file_.bytes - file_.body) / kChecksumBytes) {
    Damaged("the log describes it wrongly");
  }
  tail_ = Unwrap(in_->ReadAt(file_.body, file_.bytes - file_.body));
  if (HashBytes(std::string_view(*tail_)) != file_.checksum) Damaged("its checksum is wrong");
}

std::string_view SealedFile::trailer() const {
  return std::string_view(*tail_).substr(blocks() * kChecksumBytes);
}

int64_t SealedFile::ReadBlocks(int64_t first, int64_t end, uint8_t* out) const {
  const int64_t bytes = std::min(end * file_.block, file_.body) - (first * file_.block);
  if (Unwrap(in_->ReadAt(first * file_.block, bytes, out)) != bytes) Damaged("it is cut short");
  const std::string_view read(reinterpret_cast<const char*>(out), bytes);
  for (int64_t block = first; block < end; ++block) {
    uint64_t expected = 0;
    std::memcpy(&expected, tail_->data() + (block * kChecksumBytes), kChecksumBytes);
    if (HashBytes(read.substr((block - first) * file_.block, file_.block)) != expected) {
      Damaged(Cat("the checksum at byte ", block * file_.block, " is wrong"));
    }
  }
  return bytes;
}

std::string SealedFile::ReadBytes(int64_t begin, int64_t end) const {
  if (begin < 0 || end < begin || end > file_.body) Damaged("the log describes it wrongly");
  const int64_t first = begin / file_.block;
  const int64_t last = (end + file_.block - 1) / file_.block;
  std::string blocks(std::min(last * file_.block, file_.body) - (first * file_.block), '\0');
  ReadBlocks(first, last, reinterpret_cast<uint8_t*>(blocks.data()));
  return blocks.substr(begin - (first * file_.block), end - begin);
}

void SealedFile::CheckBody() const {
  const int64_t stride = 8 * kChunk / file_.block;
  std::vector<uint8_t> buffer(std::min(stride, blocks()) * file_.block);
  for (int64_t block = 0; block < blocks(); block += stride) {
    ReadBlocks(block, std::min(block + stride, blocks()), buffer.data());
  }
}

void SealedFile::Damaged(std::string_view how) const {
  Fail(location_, " is damaged: ", how, ". Put back a copy of the file; verify checks the others");
}

InputBytes SealedFile::AsBytes(std::shared_ptr<const SealedFile> file) {
  const int64_t size = file->file_.bytes;
  return RangedFile(size, [file = std::move(file)](int64_t offset, int64_t bytes) {
    const FileRef& ref = file->file_;
    if (offset >= ref.body) return arrow::SliceBuffer(file->tail_, offset - ref.body, bytes);
    const int64_t first = offset / ref.block;
    const int64_t end = ((std::min(offset + bytes, ref.body) - 1) / ref.block) + 1;
    const int64_t of_tail = std::max<int64_t>(offset + bytes - ref.body, 0);
    const std::shared_ptr<arrow::Buffer> buffer =
        Unwrap(arrow::AllocateBuffer(((end - first) * ref.block) + of_tail));
    const int64_t filled = file->ReadBlocks(first, end, buffer->mutable_data());
    std::copy_n(file->tail_->data(), of_tail, buffer->mutable_data() + filled);
    return arrow::SliceBuffer(buffer, offset - (first * ref.block), bytes);
  });
}

FileRef WriteSealedText(FileTree& storage, const std::string& name, std::string_view text) {
  constexpr int64_t kBlock = int64_t{1} << 16;
  SealedWriter file(storage, name, kBlock);
  Check(file.Write(text.data(), std::ssize(text)));
  return file.Finish();
}

std::string ReadSealedText(FileTree& storage, const FileRef& file) {
  return SealedFile(storage, file, Access::kBulk).ReadBytes(0, file.body);
}

}  // namespace zipchain
