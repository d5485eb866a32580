// What only a key's other versions can tell of a version: its number, and why it ended.
//
// Both come from the index, with a probe for each version that may have a neighbour. Once the
// probes of keys with many versions have cost as much as the whole index, LongHistories takes those
// over.
#pragma once

#include "table/changes.h"
#include "table/index/index.h"

namespace zipchain {

struct VersionNote {
  int64_t number = 1;
  bool is_followed = false;  // by another version, at its end

  bool operator==(const VersionNote&) const = default;
};

// `version` is one of a key's `versions`.
VersionNote NoteOf(std::span<const Version> versions, const Version* version);

class LongHistories;

// Safe to share between threads.
class VersionNumbers {
 public:
  VersionNumbers(const TableHandle& table, const TableState& state);

  // `keys` has the key of each of the versions.
  std::vector<VersionNote> Of(std::span<const KeyHash> keys,
                              std::span<const RowInterval> versions) const;

 private:
  // Gives null while probes are cheaper.
  std::shared_ptr<const LongHistories> LongHistoriesIfDue() const;

  Context context_;
  TimeModel time_model_;
  Instant first_start_ = kOpenEnd;
  StatementIndex index_;
  mutable std::atomic<int64_t> long_statements_ = 0;  // that probes have folded
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const LongHistories> long_histories_;
};

// Gives, some at a time, the versions that are the same at both commits but for their notes.
// Returns false, having given none, if vacuum has taken the commit `from`.
bool ForEachRenumbered(const TableHandle& table, int64_t from, const TableState& to,
                       const std::function<void(std::span<const RowInterval>)>& visit);

}  // namespace zipchain
