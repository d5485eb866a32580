#include "storage/ranged.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "base/error.h"

namespace zipchain {
namespace {

using BufferResult = arrow::Result<std::shared_ptr<arrow::Buffer>>;

class Ranged final : public arrow::io::RandomAccessFile {
 public:
  Ranged(int64_t size, ReadRange read) : size_(size), read_(std::move(read)) {}

  BufferResult ReadAt(int64_t offset, int64_t bytes, bool allow_short_read) override {
    const int64_t there = std::min(bytes, size_ - offset);
    if (offset < 0 || (there < bytes && !allow_short_read)) {
      return arrow::Status::IOError("a read goes beyond the file");
    }
    if (there <= 0) return arrow::Buffer::FromString("");
    return Guard([&] { return read_(offset, there); });
  }
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t bytes, bool allow_short_read,
                                void* out) override {
    return CopyOut(ReadAt(offset, bytes, allow_short_read), out);
  }
  BufferResult ReadAt(int64_t offset, int64_t bytes) override {
    return ReadAt(offset, bytes, true);
  }
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t bytes, void* out) override {
    return ReadAt(offset, bytes, true, out);
  }

  BufferResult Read(int64_t bytes) override {
    BufferResult buffer = ReadAt(position_, bytes);
    if (buffer.ok()) position_ += (*buffer)->size();
    return buffer;
  }
  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    return CopyOut(Read(bytes), out);
  }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  static arrow::Result<int64_t> CopyOut(const BufferResult& buffer, void* out) {
    if (!buffer.ok()) return buffer.status();
    std::copy_n((*buffer)->data(), (*buffer)->size(), static_cast<uint8_t*>(out));
    return (*buffer)->size();
  }

  int64_t size_;
  ReadRange read_;
  int64_t position_ = 0;
};

}  // namespace

InputBytes RangedFile(int64_t size, ReadRange read) {
  return std::make_shared<Ranged>(size, std::move(read));
}

}  // namespace zipchain
