// The keys that are erased, as their hashes.
#pragma once

#include <vector>

#include "table/log.h"

namespace zipchain {

// Of the keys that erase has blocked, all that is kept. They are held in memory, at 26 bytes each.
class ErasedKeys {
 public:
  struct Entry {
    KeyHash key;
    Instant until = 0;  // the last at which it is blocked
  };

  ErasedKeys() = default;
  // Of a key that is there twice, the later instant counts.
  explicit ErasedKeys(std::vector<Entry> entries);
  static ErasedKeys Read(const TableHandle& table, const TableState& state);
  IndexRun Write(const Context& context, StagedFiles& staging) const;

  // By key.
  const std::vector<Entry>& entries() const { return entries_; }
  bool Blocks(KeyHash key, Instant instant) const {
    return filter_[key.high & (filter_.size() - 1)] && Until(key) >= instant;
  }

 private:
  Instant Until(KeyHash key) const;

  std::vector<Entry> entries_;
  std::vector<bool> filter_ = {false};  // spares most keys the search
};

}  // namespace zipchain
