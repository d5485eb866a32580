#include "encoded/orc_streams.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <bit>

#include "base/bitmaps.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/vectorized.h"

namespace zipchain {
namespace {

// By the five bits that stand for each.
constexpr std::array<int, 32> kOrcWidths = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                            12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                                            23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

ZIPCHAIN_VECTORIZED void UndoZigZag(int64_t* numbers, int64_t count) {
  for (int64_t i = 0; i < count; ++i) numbers[i] = static_cast<int64_t>(FromZigZag(numbers[i]));
}

}  // namespace

// Each has a header of three bytes: its length, and whether it was left uncompressed.
class OrcStream::Chunks {
 public:
  explicit Chunks(Source source) : source_(std::move(source)) {}

  // Null at the end.
  Bytes Next() {
    constexpr int64_t kHeader = 3;
    if (source_.length == 0 && rest_.left() == 0) return nullptr;
    if (!source_.codec) {
      const Bytes read = Read(0);
      return CopyPadded(read->data(), read->size());
    }
    const uint8_t* header = Take(kHeader);
    const bool is_original = (header[0] & 1) != 0;
    const int64_t size = (header[0] | (header[1] << 8) | (header[2] << 16)) >> 1;
    const uint8_t* bytes = Take(size);
    if (is_original) return CopyPadded(bytes, size);
    // A whole block for each of a stripe's many small streams would add up.
    thread_local std::vector<uint8_t> block;
    block.resize(std::max<size_t>(block.size(), source_.block));
    return CopyPadded(block.data(), Decompress(bytes, size, block.data()));
  }

 private:
  int64_t Decompress(const uint8_t* bytes, int64_t size, uint8_t* out) const {
    if (source_.codec->compression_type() != arrow::Compression::ZSTD)
      return Unwrap(source_.codec->Decompress(size, bytes, source_.block, out));
    return DecompressZstd(bytes, size, out, source_.block);
  }

  Bytes Read(int64_t least) {
    constexpr int64_t kUsual = 1 << 18;
    const int64_t size = std::min(std::max(least, kUsual), source_.length);
    if (size < least) Malformed("a chunk goes beyond its stream");
    source_.length -= size;
    return Unwrap(
        source_.file->ReadAt(std::exchange(source_.offset, source_.offset + size), size, false));
  }

  const uint8_t* Take(int64_t size) {
    if (const auto left = static_cast<int64_t>(rest_.left()); size > left) {
      source_.offset -= left;
      source_.length += left;
      read_ = Read(size);
      rest_ = ByteCursor(read_->data(), read_->size());
    }
    return rest_.Take(size);
  }

  Source source_;  // what is yet to be read
  Bytes read_;
  ByteCursor rest_;
};

OrcStream::OrcStream(Source source) : chunks_(std::make_shared<Chunks>(std::move(source))) {}

bool OrcStream::NextChunk() {
  if (!chunk_->next) {
    Bytes next = chunks_->Next();
    if (!next) return false;
    chunk_->next = std::make_shared<Link<Bytes>>(std::move(next));
  }
  chunk_ = std::shared_ptr(chunk_->next);
  rest_ = ByteCursor(chunk_->part->data(), chunk_->part->size());
  return true;
}

const uint8_t* OrcStream::Join(uint64_t size) {
  // It grows with what is really there, whatever the size claims.
  joined_ = std::make_shared<std::vector<uint8_t>>();
  while (size > 0) {
    if (rest_.left() == 0 && !NextChunk()) Malformed("values go beyond their stream");
    const uint64_t part = std::min(size, rest_.left());
    const uint8_t* bytes = rest_.Take(part);
    joined_->insert(joined_->end(), bytes, bytes + part);
    size -= part;
  }
  joined_->resize(joined_->size() + kPadding);
  return joined_->data();
}

void OrcStream::Skip(uint64_t size) {
  while (size > rest_.left()) {
    size -= rest_.left();
    if (!NextChunk()) Malformed("values go beyond their stream");
  }
  rest_.Take(size);
}

std::string OrcStream::TakeRest() {
  std::string all;
  while (rest_.left() > 0 || NextChunk()) {
    const uint64_t size = rest_.left();
    all.append(reinterpret_cast<const char*>(rest_.Take(size)), size);
    if (all.size() > kMaxRowBytes) Malformed("a stripe's footer is too long");
  }
  return all;
}

int64_t OrcByteRuns::Available(int64_t most) {
  if (at_ == end_) {
    const int header = *stream_.Take(1);
    const int64_t size = header < 128 ? header + 3 : 256 - header;
    if (header < 128) {
      std::fill_n(run_.begin(), size, *stream_.Take(1));
    } else {
      std::copy_n(stream_.Take(size), size, run_.begin());
    }
    at_ = 0;
    end_ = 8 * size / width_;
  }
  return std::min(most, end_ - at_);
}

void OrcByteRuns::Read(int64_t count, uint32_t* out) {
  for (int64_t taken = 0; count > 0; count -= taken, out += taken, at_ += taken) {
    taken = Available(count);
    Unpack<BitOrder::kHighFirst>(run_.data(), width_, at_, taken, out);
  }
}

int64_t OrcByteRuns::Skip(int64_t count) {
  const auto ones_in_byte_before = [&](int64_t bit) {
    return std::popcount(static_cast<unsigned>(run_[bit / 8] >> (8 - (bit % 8))));
  };
  int64_t ones = 0;
  for (int64_t taken = 0; count > 0; count -= taken, at_ += taken) {
    taken = Available(count);
    const int64_t end = at_ + taken;
    ones += CountSetBits(&run_[at_ / 8], 0, 8 * ((end / 8) - (at_ / 8))) +
            ones_in_byte_before(end) - ones_in_byte_before(at_);
  }
  return ones;
}

uint64_t OrcIntegerRuns::TakeBigEndian(int bytes) {
  return __builtin_bswap64(LoadAs<uint64_t>(stream_.Take(bytes))) >> (64 - (8 * bytes));
}

void OrcIntegerRuns::TakePacked(int width, int64_t count, int64_t* out) {
  Unpack<BitOrder::kHighFirst>(stream_.Take(((count * width) + 7) / 8), width, 0, count, out);
}

// Numbers above a base, of which a few have further high bits in a list of gaps and patches.
void OrcIntegerRuns::StartPatched() {
  const auto header = static_cast<int>(TakeBigEndian(2));
  const int base_bytes = (header >> 13) + 1;
  const int patch_width = kOrcWidths[(header >> 8) & 31];
  const int entry_width = patch_width + ((header >> 5) & 7) + 1;
  if (entry_width > 64 || width_ == 64) Malformed("a patch is too wide");
  const uint64_t sign = uint64_t{1} << ((8 * base_bytes) - 1);
  uint64_t base = TakeBigEndian(base_bytes);
  if ((base & sign) != 0) base = -(base ^ sign);

  listed_.resize(end_);
  TakePacked(width_, end_, listed_.data());
  std::array<int64_t, 31> entries{};
  TakePacked(*std::ranges::lower_bound(kOrcWidths, entry_width), header & 31, entries.data());
  for (uint64_t at = 0; const uint64_t entry : std::span(entries).first(header & 31)) {
    at += entry >> patch_width;
    if (at >= listed_.size()) Malformed("a patch lies beyond its run");
    listed_[at] |= static_cast<int64_t>((entry & (UINT64_MAX >> (64 - patch_width))) << width_);
  }
  for (int64_t& number : listed_) number = static_cast<int64_t>(base + number);
  form_ = Form::kListed;
}

void OrcIntegerRuns::StartDeltas() {
  base_ = is_signed_ ? FromZigZag(TakeVarint(stream_)) : TakeVarint(stream_);
  step_ = FromZigZag(TakeVarint(stream_));
  // Here the code of one bit stands for none.
  form_ = width_ == 1 ? Form::kSteps : Form::kListed;
  if (form_ == Form::kSteps) return;
  if (end_ < 2) Malformed("a run of deltas is too short");
  listed_.resize(end_);
  TakePacked(width_, end_ - 2, listed_.data() + 2);
  const uint64_t direction = static_cast<int64_t>(step_) < 0 ? UINT64_MAX : 1;
  uint64_t sum = base_ + step_;
  listed_[0] = static_cast<int64_t>(base_);
  listed_[1] = static_cast<int64_t>(sum);
  for (int64_t& number : std::span(listed_).subspan(2))
    number = static_cast<int64_t>(sum += direction * number);
}

int64_t OrcIntegerRuns::Available(int64_t most) {
  enum Kind : uint8_t { kRepeat, kDirect, kPatched, kDelta };
  if (at_ < end_) return std::min(most, end_ - at_);
  const int header = *stream_.Take(1);
  at_ = 0;
  if (header >> 6 == kRepeat) {
    end_ = (header & 7) + 3;
    base_ = TakeBigEndian((header >> 3) + 1);
    if (is_signed_) base_ = FromZigZag(base_);
    step_ = 0;
    form_ = Form::kSteps;
    return std::min(most, end_);
  }
  width_ = kOrcWidths[(header >> 1) & 31];
  end_ = (((header & 1) << 8) | *stream_.Take(1)) + 1;
  if (header >> 6 == kDirect) {
    packed_ = stream_.Take(((end_ * width_) + 7) / 8);
    form_ = Form::kPacked;
  } else {
    header >> 6 == kPatched ? StartPatched() : StartDeltas();
  }
  return std::min(most, end_);
}

void OrcIntegerRuns::Read(int64_t count, int64_t* out) {
  for (int64_t taken = 0; count > 0; count -= taken, out += taken, at_ += taken) {
    taken = Available(count);
    if (form_ == Form::kPacked) {
      Unpack<BitOrder::kHighFirst>(packed_, width_, at_, taken, out);
      if (is_signed_) UndoZigZag(out, taken);
    } else if (form_ == Form::kSteps) {
      const uint64_t step = step_;
      const uint64_t first = base_ + (step * at_);
      for (int64_t i = 0; i < taken; ++i) out[i] = static_cast<int64_t>(first + (step * i));
    } else {
      std::copy_n(&listed_[at_], taken, out);
    }
  }
}

void OrcIntegerRuns::Skip(int64_t count) {
  for (int64_t taken = 0; count > 0; count -= taken, at_ += taken) taken = Available(count);
}

}  // namespace zipchain
