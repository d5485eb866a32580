// From the statements of one key to its versions. Every answer of a table comes from this rule.
#pragma once

#include <span>
#include <vector>

#include "history/statement.h"
#include "history/time_model.h"

namespace zipchain {

// A stored row holds during [start, end). An empty interval says that it starts no version there.
struct RowInterval {
  RowId row = kNoRow;
  Instant start = 0;
  Instant end = kOpenEnd;

  bool empty() const { return start == end; }
  auto operator<=>(const RowInterval&) const = default;
};

struct Version : RowInterval {
  uint64_t fingerprint = 0;
  LoadId opened_by = 0;
  LoadId closed_by = 0;
  RowTags tags;
};

// `statements` are in position order. Replaces the content of `versions`, oldest first.
void Fold(std::span<const Statement> statements, const TimeModel& time_model,
          std::vector<Version>& versions);

// Says of each statement whether the fold needs it to go on from the last: those that it does not
// need may be left out of the list, and the version that is open at its end stays as it is.
// With `keeps_last`, the last row that was stated is needed too.
void FindNeeded(std::span<const Statement> statements, const TimeModel& time_model, bool keeps_last,
                std::vector<bool>& needed);

// Null if the key has no version then.
const Version* InForceAt(std::span<const Version> versions, Instant instant);

// From `first` on, `ends` holds a key's intervals as they stand in the files. Replaces them with
// the entries that turn them into `versions`.
void ReconcileEnds(std::span<const Version> versions, std::vector<RowInterval>& ends, size_t first);

}  // namespace zipchain
