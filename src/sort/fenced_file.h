// A sealed file of records of one width, in order of sort key, for the index and for spills.
//
//   body      block 0 | block 1 | ...      each record begins with its sort key
//   trailer   fence 0 | fence 1 | ...      the first sort key of each block
//
// So a range or a list of sort keys is found with no read but of the blocks that hold them.
#pragma once

#include <functional>
#include <utility>

#include "sort/sort_keys.h"
#include "storage/sealed.h"

namespace zipchain {

// A number stored as its distance from a base, in as few bytes as the file's greatest needs.
class PackedNumber {
 public:
  template <typename T>
  explicit PackedNumber(Bounds<T> bounds, uint64_t spare = 0)
      : base_(bounds.empty() ? 0 : static_cast<uint64_t>(bounds.least) - spare),
        width_(bounds.empty()
                   ? 0
                   : (std::bit_width(static_cast<uint64_t>(bounds.most) - base_) + 7) / 8),
        mask_(width_ == sizeof(uint64_t) ? UINT64_MAX : (uint64_t{1} << (8 * width_)) - 1) {}

  size_t width() const { return width_; }
  uint64_t base() const { return base_; }

  // Both touch a whole word, so buffers have one to spare.
  void Put(uint64_t distance, uint8_t*& at) const {
    std::memcpy(at, &distance, sizeof(uint64_t));
    at += width_;
  }
  uint64_t Get(const uint8_t*& at) const { return WordAt(std::exchange(at, at + width_)) & mask_; }

 private:
  uint64_t base_;
  size_t width_;
  uint64_t mask_;
};

// put(first, count, at) lays those records at `at`, and may touch one word beyond them.
FileRef WriteFencedFile(FileTree& storage, const std::string& name, int64_t count, int64_t width,
                        int64_t block_records,
                        const std::function<void(int64_t first, int64_t count, uint8_t* at)>& put);

// Safe to share between threads. A visitor gets a record's bytes, and may read a word beyond them.
class FencedFile {
 public:
  FencedFile(FileTree& storage, const FileRef& file, Access access, int64_t width);

  template <typename Visit>
  void Scan(SortKeyRange range, const Visit& visit) const {
    Probe(std::span<const SortKeyRange>(&range, 1), visit);
  }

  // Only the records at these places: sort keys, or ranges of them. They ascend, and lie apart.
  template <typename Place, typename Visit>
  void Probe(std::span<const Place> places, const Visit& visit) const {
    // Reading through a gap this small costs less than another call.
    constexpr int64_t kGap = 3;
    std::vector<uint8_t> buffer;
    int64_t next = places.empty() ? 0 : FirstBlock(RangeOf(places[0]).least, 0);
    while (!places.empty()) {
      const int64_t first = next;
      int64_t end = first;
      size_t count = 0;
      while (count < places.size() && next <= end + kGap && end - first < kLongestRead) {
        end = EndBlock(RangeOf(places[count++]).most, next);
        if (count < places.size()) next = FirstBlock(RangeOf(places[count]).least, next);
      }
      size_t wanted = 0;
      for (int64_t block = first; block < end; block += kLongestRead) {
        const int64_t bytes = Read(block, std::min(end, block + kLongestRead), buffer);
        for (int64_t at = 0; at < bytes; at += width_) {
          const uint64_t key = WordAt(&buffer[at]);
          while (wanted + 1 < count && RangeOf(places[wanted]).most < key) ++wanted;
          if (RangeOf(places[wanted]).Holds(key)) visit(&buffer[at]);
        }
      }
      places = places.subspan(count);
    }
  }

 private:
  static constexpr int64_t kLongestRead = 128;  // blocks

  int64_t FirstBlock(uint64_t place, int64_t from) const;
  int64_t EndBlock(uint64_t place, int64_t from) const;
  int64_t Read(int64_t first, int64_t end, std::vector<uint8_t>& buffer) const;

  SealedFile file_;
  int64_t width_;
};

}  // namespace zipchain
