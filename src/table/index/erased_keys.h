// The keys that are erased, as their hashes.
#pragma once

#include <vector>

#include "table/index/run.h"
#include "table/log/log.h"

namespace zipchain {

// All that is kept of the keys that erase has blocked. They stay in their files, so there may be
// any number of them. It is cheap to copy and safe to share between threads.
class ErasedKeys {
 public:
  struct Entry {
    KeyHash key;
    Instant until = 0;   // the last at which it is blocked
    int64_t commit = 0;  // that last erased it; 0 if that was in format 2
    bool never_held = false;
  };

  ErasedKeys() = default;
  // Opens no file yet.
  static ErasedKeys Read(const TableHandle& table, const TableState& state);
  // Adds entries to a new list. Their keys ascend, from call to call too.
  static void Write(std::span<const Entry> entries, RunWriter& writer);

  int64_t count() const;
  // Gives the entries of a range of key hash, by key.
  std::vector<Entry> In(SortKeyRange range) const;
  // Searches what In gave. Gives null if the key is not erased.
  static const Entry* Find(std::span<const Entry> entries, KeyHash key);

  // Gives the places of the statements that a load of this date must leave out.
  std::vector<size_t> Blocked(std::span<const Statement> statements, Instant date) const;
  // Gives the keys that a later commit than this one has erased, in order and some at a time.
  void ForEachErasedAfter(int64_t commit,
                          const std::function<void(std::vector<KeyHash>)>& visit) const;

 private:
  class Files;

  std::shared_ptr<Files> files_;  // null if no key is erased
};

}  // namespace zipchain
