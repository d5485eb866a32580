#include "table/index/key_set.h"

#include <algorithm>

#include "base/text.h"

namespace zipchain {

KeyFilter::KeyFilter(const Context& context, int64_t keys)
    : words_(std::min(keys / 2, context.memory().side_sort() / int64_t{sizeof(uint64_t)}) + 1) {}

std::vector<SortKeyRange> RangesOfKeys(const Context& context, int64_t keys) {
  // A caller may hold a record of the index for each key of a range.
  const int64_t at_once = std::max(context.memory().side_sort() / int64_t{sizeof(Statement)},
                                   context.tuning().slice_statements);
  const int64_t count = (keys / at_once) + 1;
  std::vector<SortKeyRange> ranges;
  for (int64_t i = 0; i < count; ++i) ranges.push_back(SubRange(kFullRange, i, count));
  return ranges;
}

void KeySet::Add(int worker, std::vector<KeyHash> keys) {
  SortUnique(keys);
  std::vector<Stored> stored;
  stored.reserve(keys.size());
  for (const KeyHash& key : keys) stored.push_back({key.high, key.low});
  keys_.Add(worker, stored);
}

void KeySet::Seal() {
  keys_.Seal();
  filter_ = KeyFilter(context_, keys_.count());
  for (const SortKeyRange range : Ranges()) {
    context_.CheckInterrupt();
    for (const KeyHash& key : In(range)) {
      filter_.Add(key);
      ++count_;
    }
  }
}

std::vector<KeyHash> KeySet::In(SortKeyRange range) const {
  std::vector<KeyHash> keys;
  for (const Stored& stored : keys_.Slice(range)) {
    if (keys.empty() || keys.back() != stored.key()) keys.push_back(stored.key());
  }
  return keys;
}

}  // namespace zipchain
