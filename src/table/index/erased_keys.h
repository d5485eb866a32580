// The keys that are erased, as their hashes.
#pragma once

#include <vector>

#include "table/log/log.h"

namespace zipchain {

// Of the keys that erase has blocked, all that is kept. They are held in memory, at 34 bytes each.
class ErasedKeys {
 public:
  struct Entry {
    KeyHash key;
    Instant until = 0;        // the last at which it is blocked
    int64_t commit : 63 = 0;  // that last erased it; 0 if that was in format 2
    bool never_held : 1 = false;
  };

  ErasedKeys() = default;
  // Each key must be there once.
  explicit ErasedKeys(std::vector<Entry> entries);
  static ErasedKeys Read(const TableHandle& table, const TableState& state);
  IndexRun Write(const Context& context, StagedFiles& staging) const;

  // By key.
  const std::vector<Entry>& entries() const { return entries_; }
  bool Blocks(KeyHash key, Instant instant) const {
    const Entry* entry = filter_[key.high & (filter_.size() - 1)] ? Find(key) : nullptr;
    return entry != nullptr && entry->until >= instant;
  }
  // Null if the key is not erased.
  const Entry* Find(KeyHash key) const;
  // The keys that a later commit than this one has erased, sorted.
  std::vector<KeyHash> ErasedAfter(int64_t commit) const;

 private:
  std::vector<Entry> entries_;
  std::vector<bool> filter_ = {false};  // spares most keys the search
};

}  // namespace zipchain
