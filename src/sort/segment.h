// Records in buckets of ascending sort key. That is order enough to find those of a range, and
// costs a third of sorting them.
#pragma once

#include <array>

#include "sort/pooled.h"
#include "sort/sort_keys.h"

namespace zipchain {

template <Record T>
class Segment {
 public:
  // Of one record at least.
  explicit Segment(std::span<const T> records) : records_(records.size()) {
    for (const T& record : records) places_.Include(SortKeyOf(record));
    shift_ = std::max(0, static_cast<int>(std::bit_width(places_.most - places_.least)) -
                             static_cast<int>(std::bit_width((records.size() / kUsual) | 1)));
    const auto bucket_of = [least = places_.least, shift = shift_](const T& record) {
      return (SortKeyOf(record) - least) >> shift;
    };
    starts_.resize(BucketOf(places_.most) + 2);
    for (const T& record : records) ++starts_[bucket_of(record)];
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    for (size_t i = records.size(); i-- > 0;)
      records_[--starts_[bucket_of(records[i])]] = records[i];
    for (size_t i = 0; i + 1 < starts_.size(); ++i) {
      if (starts_[i + 1] - starts_[i] > kCrowded)
        std::ranges::sort(&records_[starts_[i]], records_.data() + starts_[i + 1], {},
                          SortKeyOf<T>);
    }
  }

  std::span<const T> records() const { return records_; }

  // Gives the records of a range in no order, as a few spans.
  template <typename Visit>
  void ForEachPiece(SortKeyRange range, const Visit& visit) const {
    if (!places_.Meets(range)) return;
    const size_t first = BucketOf(std::max(range.least, places_.least));
    const size_t last = BucketOf(std::min(range.most, places_.most));
    VisitEdge(Buckets(first, first + 1), range, visit);
    if (first == last) return;
    if (const auto inner = Buckets(first + 1, last); !inner.empty()) visit(inner);
    VisitEdge(Buckets(last, last + 1), range, visit);
  }

 private:
  static constexpr size_t kUsual = 32;     // a bucket has up to about so many
  static constexpr size_t kCrowded = 128;  // one with more is sorted

  size_t BucketOf(uint64_t place) const { return (place - places_.least) >> shift_; }
  std::span<const T> Buckets(size_t first, size_t end) const {
    return records().subspan(starts_[first], starts_[end] - starts_[first]);
  }

  template <typename Visit>
  static void VisitEdge(std::span<const T> bucket, SortKeyRange range, const Visit& visit) {
    if (bucket.size() > kCrowded) {
      bucket = {std::ranges::lower_bound(bucket, range.least, {}, SortKeyOf<T>),
                std::ranges::upper_bound(bucket, range.most, {}, SortKeyOf<T>)};
      if (!bucket.empty()) visit(bucket);
      return;
    }
    alignas(T) std::array<std::byte, kCrowded * sizeof(T)> room;
    T* const held = reinterpret_cast<T*>(room.data());
    size_t count = 0;
    for (const T& record : bucket) {
      held[count] = record;
      count += SortKeyOf(record) - range.least <= range.most - range.least ? 1 : 0;
    }
    if (count > 0) visit(std::span<const T>(held, count));
  }

  PooledVector<T> records_;
  SortKeyRange places_;
  int shift_ = 0;
  std::vector<uint32_t> starts_;  // of each bucket, and then the end
};

}  // namespace zipchain
