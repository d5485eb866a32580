// Sets of key hashes that may be larger than the memory.
#pragma once

#include "history/statement.h"
#include "sort/record_sorter.h"

namespace zipchain {

// A Bloom filter whose bits for one key lie in one word. Past its share of the memory it passes
// more keys, and never refuses one that was added.
class KeyFilter {
 public:
  KeyFilter(const Context& context, int64_t keys);

  void Add(KeyHash key) { words_[WordOf(key)] |= BitsOf(key); }
  bool MayHold(KeyHash key) const { return (~words_[WordOf(key)] & BitsOf(key)) == 0; }

 private:
  size_t WordOf(KeyHash key) const { return (UInt128{key.high} * words_.size()) >> 64; }
  static uint64_t BitsOf(KeyHash key) {
    const auto bit = [&](int shift) { return uint64_t{1} << ((key.low >> shift) & 63); };
    return bit(0) | bit(6) | bit(12);
  }

  std::vector<uint64_t> words_;
};

// Cuts the range of key hash so that each part has few enough of this many keys to be held.
std::vector<SortKeyRange> RangesOfKeys(const Context& context, int64_t keys);

// Workers add keys, Seal ends that, and then any thread may ask.
class KeySet {
 public:
  explicit KeySet(const Context& context)
      : context_(context), keys_(context, context.memory().main_sort() / 4), filter_(context, 0) {}

  // Keys may repeat.
  void Add(int worker, std::vector<KeyHash> keys);
  void Seal();

  int64_t count() const { return count_; }
  bool MayHold(KeyHash key) const { return filter_.MayHold(key); }
  // Gives the keys whose high words are in the range, sorted and each once.
  std::vector<KeyHash> In(SortKeyRange range) const;
  std::vector<SortKeyRange> Ranges() const { return RangesOfKeys(context_, keys_.count()); }

 private:
  struct Stored {
    uint64_t high = 0;
    uint64_t low = 0;

    KeyHash key() const { return {high, static_cast<uint32_t>(low)}; }
  };

  Context context_;
  RecordSorter<Stored> keys_;
  KeyFilter filter_;
  int64_t count_ = 0;
};

}  // namespace zipchain
