// A tag of 32 bits for each key, in a little over five bytes a key, with marks that threads set.
//
// A line of the table is one line of the processor's cache: 15 tags and their marks. A key's hash
// gives its home line, and homes are in the order of the hashes. A full line overflows into the
// next. Every 256 home lines make a section, which ends with spare lines, so that threads can fill
// sections apart.
#pragma once

#include <array>
#include <atomic>

#include "sort/pooled.h"
#include "sort/sort_keys.h"

namespace zipchain {

class TagTable {
 public:
  enum class Match : uint8_t { kNone, kKnown, kTicked };

  static int64_t BytesFor(int64_t keys);
  // Its sections must each be cleared before any other use.
  explicit TagTable(int64_t keys);

  int64_t sections() const { return (homes_ + kSectionHomes - 1) / kSectionHomes; }
  // Gives the hashes that belong to the section.
  SortKeyRange Clear(int64_t section);
  // A tag is not 0. One that two neighbours share cannot be ticked.
  void Insert(uint64_t hash, uint32_t tag, bool can_be_ticked);

  // The methods below are safe to call from several threads.
  void Prefetch(uint64_t hash) const {
    const Line* home = &lines_[LineOf(HomeOf(hash))];
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + 1, 1);  // into which one tag in ten has overflowed
  }
  // Ticks the tag off, if it is there and can be.
  Match Tick(uint64_t hash, uint32_t tag);
  bool IsTicked(uint64_t hash, uint32_t tag);
  // Makes the home lines of these hashes unsettled.
  void Flag(SortKeyRange hashes);
  // The parts of a range, ascending, that hold a flag or may hold a key whose tag was not ticked.
  std::vector<SortKeyRange> Unsettled(SortKeyRange range) const;

 private:
  static constexpr int kTags = 15;
  static constexpr int64_t kSectionHomes = 256;
  static constexpr int64_t kSpareLines = 3;

  struct alignas(64) Line {
    std::array<uint32_t, kTags> tags;  // filled from the first, and 0 where free
    // From the lowest bit: one for each tag that is not ticked yet, the flag, and one for each tag
    // that can be ticked.
    mutable uint32_t marks;

    std::atomic_ref<uint32_t> shared_marks() const { return std::atomic_ref(marks); }
    bool is_full() const { return tags.back() != 0; }
    // A bit for each tag that equals this one.
    uint32_t Matches(uint32_t tag) const;
  };
  struct Slot {
    Line* line = nullptr;
    uint32_t bit = 0;  // or 0 if the tag is missing; `line` is then the first that has room
  };

  int64_t HomeOf(uint64_t hash) const { return static_cast<int64_t>(UInt128{hash} * homes_ >> 64); }
  static int64_t LineOf(int64_t home) { return home + (home / kSectionHomes * kSpareLines); }
  SortKeyRange HashesOf(int64_t first_home, int64_t end_home) const;
  bool IsSettled(int64_t home) const;
  Slot Find(uint64_t hash, uint32_t tag);

  int64_t homes_;
  PooledVector<Line> lines_;
};

}  // namespace zipchain
