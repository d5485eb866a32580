// What is wrong with the rows that a zipper table has for one key, and how to mend them. No I/O.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "history/fold.h"
#include "history/time_model.h"

namespace zipchain {

enum Defect : uint8_t {
  kOverlap,
  kSeveralOpen,
  kEndBeforeStart,
  kDuplicate,
  kNullKey,
  kUnreadableDate,
  kWrongPartition,
  kEndsShort,
  kGap,  // from here on they are only notices
  kSameAsPrevious,
  kDefectCount,
};

inline constexpr std::array<const char*, kDefectCount> kDefectNames = {
    "overlap",         "several_open",    "end_before_start", "duplicate", "null_key",
    "unreadable_date", "wrong_partition", "ends_short",       "gap",       "same_as_previous"};

// A start or an end that could not be read.
inline constexpr Instant kUnknown = kMinInstant;

// A row as it was found, with a half-open interval.
struct ImportedVersion : RowInterval {
  uint64_t fingerprint = 0;
  RowTags tags;
};

class KeyReview {
 public:
  // A version with no start may be given `first_start`, the earliest in the table.
  KeyReview(TimeModel time_model, Zone zone, Instant first_start)
      : time_model_(std::move(time_model)), zone_(std::move(zone)), first_start_(first_start) {}

  // Sorts the rows, and finds their defects and their mended form.
  void Look(std::span<ImportedVersion> imported_versions);

  const std::vector<std::pair<Defect, RowId>>& defects() const { return defects_; }
  // In order, and none overlapping another. A row that is not among them is dropped.
  const std::vector<ImportedVersion>& mended() const { return mended_; }

 private:
  bool EndsShort(Instant end, Instant next_start) const;
  void FindDefects(std::span<const ImportedVersion> imported_versions);
  bool IsInRepeatedHour(Instant time) const;
  std::vector<ImportedVersion> WithRepeatedHoursInOrder(std::span<const ImportedVersion> all) const;
  void Mend(std::span<const ImportedVersion> imported_versions);

  TimeModel time_model_;
  Zone zone_;
  Instant first_start_;
  std::vector<std::pair<Defect, RowId>> defects_;
  std::vector<ImportedVersion> mended_;
};

}  // namespace zipchain
