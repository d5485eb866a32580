// Sorts any number of records of any type by their sort key, in bounded memory.
//
// Workers add records, Seal ends that, and then any thread may take any range of sort keys. There
// is no final merge: a range is gathered from each segment and each spill, and sorted within the
// cache.
#pragma once

#include <mutex>
#include <optional>

#include "base/check.h"
#include "base/parallel.h"
#include "sort/segment.h"
#include "sort/spill.h"

namespace zipchain {

template <Record T>
class RecordSorter {
 public:
  // Spills to a temporary folder.
  RecordSorter(const Context& context, int64_t bytes) : RecordSorter(context, bytes, nullptr, {}) {}
  // Spills to `scratch`, where other processes may have left the files `spilled`.
  RecordSorter(const Context& context, int64_t bytes, StagedFiles* scratch,
               std::vector<SpillFile> spilled)
      : context_(context),
        own_scratch_(context),
        scratch_(scratch != nullptr ? *scratch : own_scratch_),
        capacity_(bytes / int64_t{sizeof(T)}),
        // A segment is put in order within the processor's cache.
        segment_size_(std::clamp<int64_t>(capacity_ / 8 / context.threads(), 1, 1 << 17)),
        filling_(context.threads()),
        spilled_(std::move(spilled)) {
    for (const SpillFile& file : spilled_) count_ += file.count;
  }

  // Each worker may call this from its own thread.
  void Add(int worker, std::span<const T> records) {
    Invariant(!sealed_, "records are added before the sorter is sealed");
    PooledVector<T>& segment = filling_[worker];
    while (!records.empty()) {
      const auto taken = records.first(std::min(records.size(), segment_size_ - segment.size()));
      segment.insert(segment.end(), taken.begin(), taken.end());
      records = records.subspan(taken.size());
      if (segment.size() < segment_size_) return;
      Close(segment);
      segment.clear();
    }
  }

  void Seal() {
    for (PooledVector<T>& segment : filling_) Close(std::exchange(segment, {}));
    if (!spilled_.empty()) reader_.emplace(context_, scratch_.storage(), spilled_);
    sealed_ = true;
  }

  // Lets more be added after Seal, which must then be called again.
  void Reopen() { sealed_ = false; }

  // Ends the adding, and leaves all records in files for another process.
  std::vector<SpillFile> SpillAll() {
    for (PooledVector<T>& segment : filling_) Close(std::exchange(segment, {}));
    Spill();
    return spilled_;
  }

  int64_t count() const { return count_; }

  // Ascending ranges of about `size` records each, which cover all that were added here.
  std::vector<SortKeyRange> Ranges(int64_t size) const { return RangesOf(samples_, size); }

  // Gives the records of a range in no order, as spans of which each is in memory anyway.
  template <typename Visit>
  void ForEachPiece(SortKeyRange range, const Visit& visit) const {
    Invariant(sealed_, "records are taken after the sorter is sealed");
    ForEachHeld(range, visit);
    if (!reader_) return;
    std::vector<T> piece;
    reader_->Scan(range, [&](std::span<const std::byte> bytes) {
      piece.resize(bytes.size() / sizeof(T));
      std::ranges::copy(bytes, std::as_writable_bytes(std::span(piece)).begin());
      visit(std::span<const T>(piece));
    });
  }

  // The records of a range, sorted. `check` is told of their number as it grows, and may throw.
  std::vector<T> Slice(SortKeyRange range, const std::function<void(int64_t)>& check = {}) const {
    std::vector<T> records;
    records.reserve(std::min<int64_t>(ExpectedIn(range, count_) * 11 / 10, segment_size_));
    ForEachPiece(range, [&](std::span<const T> piece) {
      if (check) check(std::ssize(records) + std::ssize(piece));
      records.insert(records.end(), piece.begin(), piece.end());
    });
    RadixSort(records);
    return records;
  }

 private:
  // Each sample stands for this many records.
  int64_t stride() const { return std::max<int64_t>(context_.tuning().slice_statements / 16, 1); }

  std::vector<SortKeyRange> RangesOf(std::vector<uint64_t> samples, int64_t size) const {
    std::ranges::sort(samples);
    std::vector<SortKeyRange> ranges = {kFullRange};
    const size_t step = std::max<int64_t>(size / stride(), 1);
    for (size_t i = step; i < samples.size(); i += step) {
      if (samples[i] == ranges.back().least) continue;
      ranges.back().most = samples[i] - 1;
      ranges.push_back({samples[i], UINT64_MAX});
    }
    return ranges;
  }

  template <typename Visit>
  void ForEachHeld(SortKeyRange range, const Visit& visit) const {
    for (const Segment<T>& segment : segments_) segment.ForEachPiece(range, visit);
  }

  void Close(std::span<const T> records) {
    if (records.empty()) return;
    Segment<T> segment(records);
    const std::scoped_lock lock(mutex_);
    // Another offset in each segment keeps the samples of like segments from falling together.
    for (size_t i = (count_ + (613 * segments_.size())) % stride(); i < records.size();
         i += stride())
      samples_.push_back(SortKeyOf(segment.records()[i]));
    held_ += std::ssize(records);
    count_ += std::ssize(records);
    segments_.push_back(std::move(segment));
    if (held_ > capacity_) Spill();
  }

  void Spill() {
    const size_t file_records =
        std::clamp<int64_t>(capacity_ / 8, 2, context_.tuning().file_statements);
    std::vector<T> pending;
    const auto write = [&] {
      if (!pending.empty())
        spilled_.push_back(
            WriteSpill(context_, scratch_, std::as_bytes(std::span(pending)), sizeof(T)));
      pending.clear();
    };
    const std::vector<SortKeyRange> ranges = RangesOf(
        {samples_.begin() + spilled_samples_, samples_.end()}, context_.tuning().slice_statements);
    // The other workers soon wait for the lock, so their cores sort.
    Pipeline slices(context_, CountedTasks(std::ssize(ranges), [&](int64_t i) {
                      std::vector<T> records;
                      ForEachHeld(ranges[i], [&](std::span<const T> piece) {
                        records.insert(records.end(), piece.begin(), piece.end());
                      });
                      RadixSort(records);
                      return records;
                    }));
    while (const auto records = slices.Next()) {
      pending.insert(pending.end(), records->begin(), records->end());
      if (pending.size() >= file_records) write();
    }
    write();
    segments_.clear();
    held_ = 0;
    spilled_samples_ = std::ssize(samples_);
  }

  Context context_;
  StagedFiles own_scratch_;
  StagedFiles& scratch_;
  int64_t capacity_;  // in records
  size_t segment_size_;
  std::vector<PooledVector<T>> filling_;
  bool sealed_ = false;

  std::mutex mutex_;
  std::vector<Segment<T>> segments_;
  int64_t held_ = 0;
  int64_t count_ = 0;
  std::vector<uint64_t> samples_;
  int64_t spilled_samples_ = 0;
  std::vector<SpillFile> spilled_;
  std::optional<SpillReader> reader_;
};

}  // namespace zipchain
