#include "encoded/parquet_runs.h"

#include <algorithm>
#include <vector>

#include "base/bitmaps.h"

namespace zipchain {

HybridRuns::HybridRuns(ByteCursor bytes, int width) : bytes_(bytes), width_(width) {
  if (width > 32) Malformed("the indices of a dictionary are too wide");
}

HybridRuns HybridRuns::OfBits(ByteCursor bytes) {
  HybridRuns runs({}, 1);
  runs.end_ = static_cast<int64_t>(8 * bytes.left());
  runs.packed_ = bytes.Take(0);
  return runs;
}

int64_t HybridRuns::Available(int64_t most) {
  while (at_ == end_) {
    const auto header = TakeVarint<uint32_t>(bytes_);
    at_ = 0;
    end_ = header >> 1;
    packed_ = nullptr;
    if ((header & 1) != 0) {
      // Some writers leave out the bytes that only fill the last run.
      const int64_t size = std::min(end_ * width_, static_cast<int64_t>(bytes_.left()));
      end_ = size == end_ * width_ ? 8 * end_ : 8 * size / width_;
      packed_ = bytes_.Take(size);
    } else {
      const int size = (width_ + 7) / 8;
      repeated_ = LoadAs<uint32_t>(bytes_.Take(size)) & ((uint64_t{1} << (8 * size)) - 1);
      if (uint64_t{repeated_} >> width_ != 0) Malformed("a repeated number is too wide");
    }
  }
  return std::min(most, end_ - at_);
}

void HybridRuns::Read(int64_t count, uint32_t* out) {
  for (int64_t taken = 0; count > 0; count -= taken, out += taken, at_ += taken) {
    taken = Available(count);
    if (packed_ != nullptr) {
      Unpack<BitOrder::kLowFirst>(packed_, width_, at_, taken, out);
    } else {
      std::fill_n(out, taken, repeated_);
    }
  }
}

int64_t HybridRuns::Skip(int64_t count) {
  int64_t ones = 0;
  for (int64_t taken = 0; count > 0; count -= taken, at_ += taken) {
    taken = Available(count);
    if (width_ != 1) continue;
    ones += packed_ != nullptr ? CountSetBits(packed_, at_, taken) : repeated_ * taken;
  }
  return ones;
}

bool HybridRuns::SkipOnes(int64_t count) {
  if (Available(count) < count || packed_ != nullptr || repeated_ != 1) return false;
  at_ += count;
  return true;
}

DeltaRuns::DeltaRuns(ByteCursor bytes) : bytes_(bytes) {
  const int64_t block = TakeVarint<uint32_t>(bytes_);
  miniblocks_ = TakeVarint<uint32_t>(bytes_);
  left_ = TakeVarint<uint32_t>(bytes_);
  last_ = FromZigZag(TakeVarint(bytes_));
  size_ = miniblocks_ == 0 ? 0 : block / miniblocks_;
  if (size_ == 0 || size_ % 32 != 0) Malformed("a block of deltas has a wrong size");
}

void DeltaRuns::NextMiniblock() {
  if (widths_.left() == 0) {
    least_delta_ = FromZigZag(TakeVarint(bytes_));
    widths_ = ByteCursor(bytes_.Take(miniblocks_), miniblocks_);
  }
  width_ = *widths_.Take(1);
  if (width_ > 64) Malformed("deltas are too wide");
  at_ = 0;
  end_ = std::min(size_, left_);
  packed_ = bytes_.Take(((end_ * width_) + 7) / 8);
}

void DeltaRuns::Read(int64_t count, int64_t* out) {
  if (count > left_) Malformed("a page has fewer deltas than values");
  if (count > 0 && std::exchange(is_first_, false)) {
    *out++ = static_cast<int64_t>(last_);
    --count;
    --left_;
  }
  for (int64_t taken = 0; count > 0; count -= taken, left_ -= taken, out += taken, at_ += taken) {
    if (at_ == end_) NextMiniblock();
    taken = std::min(count, end_ - at_);
    Unpack<BitOrder::kLowFirst>(packed_, width_, at_, taken, out);
    uint64_t sum = last_;
    const uint64_t least = least_delta_;
    for (int64_t i = 0; i < taken; ++i) out[i] = static_cast<int64_t>(sum += least + out[i]);
    last_ = sum;
  }
}

ByteCursor DeltaRuns::Following() const {
  DeltaRuns rest = *this;
  for (--rest.left_; rest.left_ > 0; rest.left_ -= rest.end_) rest.NextMiniblock();
  // The last miniblock is filled up.
  rest.bytes_.Take((size_ * rest.width_ / 8) - (((rest.end_ * rest.width_) + 7) / 8));
  return rest.bytes_;
}

DeltaTexts::DeltaTexts(ByteCursor bytes, bool has_prefixes) {
  if (has_prefixes) bytes = prefixes_.emplace(bytes).Following();
  lengths_ = DeltaRuns(bytes);
  suffixes_ = lengths_.Following();
}

void DeltaTexts::Read(int64_t count, std::string_view* out) {
  std::vector<int64_t> sizes(count);
  lengths_.Read(count, sizes.data());
  for (int64_t i = 0; i < count; ++i) {
    const auto size = static_cast<uint32_t>(sizes[i]);
    out[i] = {reinterpret_cast<const char*>(suffixes_.Take(size)), size};
  }
  if (!prefixes_) return;

  prefixes_->Read(count, sizes.data());
  joined_.erase(0, joined_.size() - last_size_);
  size_t total = last_size_;
  for (size_t i = 0, last = last_size_; i < sizes.size(); ++i, total += last) {
    if (static_cast<uint32_t>(sizes[i]) > last)
      Malformed("a prefix is longer than the text before it");
    last = static_cast<uint32_t>(sizes[i]) + out[i].size();
  }
  if (total > INT32_MAX) Malformed("a few texts take over 2 GB");
  joined_.resize(total);
  char* at = joined_.data() + last_size_;
  for (int64_t i = 0; i < count; ++i, at += last_size_) {
    char* end = std::copy_n(at - last_size_, static_cast<uint32_t>(sizes[i]), at);
    last_size_ = std::ranges::copy(out[i], end).out - at;
    out[i] = {at, last_size_};
  }
}

}  // namespace zipchain
