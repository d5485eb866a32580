#include "query/overlay.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "hashing/hashing.h"
#include "sort/batch_sorter.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

// Some versions of the other history, and for each version to be cut which of them are its key's.
struct Counterparts {
  Batch versions;  // null if there are none
  std::vector<RowInterval> intervals;
  std::vector<int64_t> bytes;

  static std::shared_ptr<const Counterparts> Of(const Batch& versions) {
    if (!versions) return std::make_shared<Counterparts>();
    return std::make_shared<Counterparts>(
        Counterparts{versions, IntervalsOf(*versions), BytesOfRows(*versions)});
  }
};

struct PairedBatch {
  Batch versions;
  std::vector<RowInterval> intervals;
  std::shared_ptr<const Counterparts> other;
  std::vector<std::pair<int32_t, int32_t>> ranges;  // in `other`, in order of time
};

// One version may be cut into any number of stretches, so a batch goes out in as many as it takes.
class Cutter {
 public:
  Cutter(const Context& context, std::function<std::optional<PairedBatch>()> next,
         std::vector<Column> added)
      : most_bytes_(context.memory().batch()), next_(std::move(next)), added_(std::move(added)) {}

  std::function<Batch()> Next() {
    while (row_ == std::ssize(paired_.intervals)) {
      auto next = next_();
      if (!next) return {};
      paired_ = *std::move(next);
      row_ = 0;
      row_bytes_ = BytesOf(*paired_.versions) / std::max<int64_t>(std::ssize(paired_.intervals), 1);
    }
    std::vector<int32_t> own;
    std::vector<int32_t> others;
    std::vector<RowInterval> intervals;
    const std::vector<RowInterval>& all = paired_.other->intervals;
    for (int64_t room = most_bytes_; room > 0 && row_ < std::ssize(paired_.intervals);) {
      const RowInterval& interval = paired_.intervals[row_];
      const Instant start = std::max(at_, interval.start);
      const auto end = all.begin() + paired_.ranges[row_].second;
      const auto next = std::ranges::upper_bound(all.begin() + paired_.ranges[row_].first, end,
                                                 start, {}, &RowInterval::end);
      const bool is_met = next != end && next->start <= start;
      at_ = next == end ? interval.end : std::min(interval.end, is_met ? next->end : next->start);
      own.push_back(row_);
      others.push_back(is_met ? static_cast<int32_t>(next - all.begin()) : -1);
      intervals.push_back({interval.row, start, at_});
      room -=
          row_bytes_ + (is_met ? paired_.other->bytes[others.back()] : 8 * std::ssize(added_)) + 1;
      if (at_ < interval.end) continue;
      ++row_;
      at_ = kMinInstant;
    }
    return [versions = paired_.versions, other = paired_.other, added = added_, own, others,
            intervals] {
      std::vector<Array> values = Take(ValuesOf(*versions), own);
      const std::vector<Array> theirs =
          other->versions ? ValuesOf(*other->versions) : std::vector<Array>();
      for (size_t i = 0; i < added.size(); ++i)
        values.push_back(theirs.empty() ? Nulls(added[i].type, std::ssize(own))
                                        : Take(theirs[theirs.size() - added.size() + i], others));
      return WithIntervals(std::vector<Column>(values.size()), values, intervals);
    };
  }

 private:
  int64_t most_bytes_;
  std::function<std::optional<PairedBatch>()> next_;
  std::vector<Column> added_;
  PairedBatch paired_;
  int64_t row_bytes_ = 0;
  int32_t row_ = 0;
  Instant at_ = kMinInstant;  // up to which that row has been given
};

Tasks<Batch> CutAll(const Context& context, std::function<std::optional<PairedBatch>()> next,
                    const std::vector<Column>& added) {
  return [cutter = std::make_shared<Cutter>(context, std::move(next), added)] {
    return cutter->Next();
  };
}

// Walks the other history beside the sorted batches that are to be cut.
class OrderedPairing {
 public:
  OrderedPairing(const Context& context, Tasks<Batch> cut, Tasks<Batch> other)
      : most_bytes_(context.memory().batch()),
        cut_(context, std::move(cut)),
        other_(context, std::move(other)) {}

  std::optional<PairedBatch> Next() {
    if (!rest_ || rest_->num_rows() == 0) rest_ = cut_.Next().value_or(nullptr);
    if (!rest_) return std::nullopt;
    const OrderedVersions own(rest_);
    std::vector<std::pair<int32_t, int32_t>> ranges;
    // The last batch may have ended within a key.
    const bool goes_on = last_ && own.key(0) == last_key_;
    parts_.assign(goes_on ? 1 : 0, last_);
    count_ = goes_on ? static_cast<int32_t>(last_->num_rows()) : 0;
    bytes_ = 0;
    for (int32_t i = 0; i < own.size() && bytes_ < most_bytes_; ++i) {
      if (i > 0 && own.key(i) == own.key(i - 1)) {
        ranges.push_back(ranges.back());
        continue;
      }
      const int32_t first = i == 0 ? 0 : count_;
      Gather(own.key(i));
      ranges.emplace_back(first, count_);
    }
    Flush();
    const Batch others = parts_.empty() ? nullptr : Concatenate(parts_);
    const auto done = static_cast<int32_t>(ranges.size());
    last_key_ = own.key(done - 1);
    last_ = others ? others->Slice(ranges.back().first) : nullptr;
    rest_ = rest_->Slice(done);
    return PairedBatch{own.versions->Slice(0, done),
                       {own.intervals.begin(), own.intervals.begin() + done},
                       Counterparts::Of(others),
                       std::move(ranges)};
  }

 private:
  // Passes over the lesser keys, and picks the versions of this one.
  void Gather(std::string_view key) {
    while (true) {
      for (; at_hand_ && at_ < at_hand_->size(); ++at_) {
        const auto order = at_hand_->key(at_) <=> key;
        if (std::is_gt(order)) return;
        if (std::is_lt(order)) continue;
        picks_.push_back(at_);
        ++count_;
        bytes_ += row_bytes_;
      }
      Flush();
      at_hand_.reset();
      const auto next = other_.Next();
      if (!next) return;
      at_hand_.emplace(*next);
      at_ = 0;
      row_bytes_ = BytesOf(**next) / (*next)->num_rows();
    }
  }

  void Flush() {
    if (at_hand_ && !picks_.empty())
      parts_.push_back(Take(at_hand_->versions, std::exchange(picks_, {})));
  }

  int64_t most_bytes_;
  Pipeline<Batch> cut_;
  Pipeline<Batch> other_;
  Batch rest_;
  std::optional<OrderedVersions> at_hand_;
  int32_t at_ = 0;
  int64_t row_bytes_ = 0;
  // What has been gathered for the batch: some of it taken, and the rest picks of `at_hand_`.
  std::vector<Batch> parts_;
  std::vector<int32_t> picks_;
  int32_t count_ = 0;
  int64_t bytes_ = 0;
  std::string last_key_;
  Batch last_;  // its versions
};

}  // namespace

std::optional<std::vector<Batch>> HeldWhole(const Context& context, const Tasks<Batch>& versions,
                                            int64_t& bytes) {
  std::vector<Batch> held;
  int64_t room = bytes;
  Pipeline batches(
      context, Then(versions, [](const Batch& batch) { return batch ? Decode(batch) : batch; }));
  while (const auto batch = batches.Next()) {
    constexpr int64_t kIndexBytes = 64;
    if (*batch)
      room -= (2 * BytesOf(*held.emplace_back(*batch))) + (kIndexBytes * (*batch)->num_rows());
    if (room < 0) return std::nullopt;
  }
  bytes = room;
  return held;
}

Tasks<Batch> Overlay(const Context& context, Tasks<Batch> cut, const KeyOfBatch& key_of,
                     const std::vector<Batch>& other, const KeyOfBatch& key_of_other,
                     const std::vector<Column>& added) {
  const uint64_t seed = RandomBits();
  Batch whole = other.empty() ? nullptr : Concatenate(other);
  std::vector<KeyHash> keys;
  if (whole) {
    keys = HashKeys(key_of_other(*whole), seed);
    const std::vector<RowInterval> intervals = IntervalsOf(*whole);
    std::vector<int32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t i) { return std::pair(keys[i], intervals[i].start); });
    std::ranges::sort(keys);
    whole = Take(whole, order);
  }
  const auto pair = [keys = std::move(keys), held = Counterparts::Of(whole), key_of,
                     seed](const Batch& versions) {
    PairedBatch paired{versions, IntervalsOf(*versions), held};
    for (const KeyHash& key : HashKeys(key_of(*versions), seed)) {
      const auto own = std::ranges::equal_range(keys, key);
      paired.ranges.emplace_back(own.begin() - keys.begin(), own.end() - keys.begin());
    }
    return paired;
  };
  const auto batches = std::make_shared<Pipeline<PairedBatch>>(context, Then(std::move(cut), pair));
  return CutAll(context, [batches] { return batches->Next(); }, added);
}

Tasks<Batch> OverlayInOrder(const Context& context, Tasks<Batch> cut, Tasks<Batch> other,
                            const std::vector<Column>& added) {
  const auto pairing = std::make_shared<OrderedPairing>(context, std::move(cut), std::move(other));
  return CutAll(context, [pairing] { return pairing->Next(); }, added);
}

}  // namespace zipchain
