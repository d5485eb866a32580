// One load of a warehouse file on one date, and whether it is left to do.
//
// A load is done if the same input was loaded with the same settings. Both are known by
// fingerprints, which the load in the log has, and a receipt too. The receipt is what remembers an
// input that was copied again and found equal, or a load that was corrected by hand since:
//
//   run loads a.csv as load 7           the load and the receipt have a.csv's fingerprint
//   apply --replace makes it load 8     the load has none, so the receipt still counts
//   run again                           nothing to do, and the correction stays
//   restore goes back to before load 7  the receipt is newer than the loads, and does not count
#pragma once

#include "warehouse/warehouse_file.h"

namespace zipchain {

struct NightLoad {
  // Gives the loads that the file has for a date. Throws a wrong call if two would be one load.
  static std::vector<NightLoad> AllOf(const WarehouseTable& listed, Instant date,
                                      const Runtime& runtime);

  // Whether the input is that date's own, and so can still be loaded on a later night.
  bool IsDated(const WarehouseTable& listed) const;
  bool ReadsDatabase() const;
  bool discards() const { return step.load.rerun == Rerun::kDiscardLater; }
  // Takes --discard-later away.
  void DiscardNothing();
  // Whether the input is there, and is marked as whole if it must be.
  bool HasCome() const;
  void RequireInput() const;

  Step<ApplyArguments> step;
  ApplyArguments filed;  // as the file has it, without --set
  Instant date = 0;
  size_t place = 0;  // in the file's list
};

struct LoadFingerprints {
  uint64_t input = 0;
  uint64_t settings = 0;  // 0 if they are not known

  bool operator==(const LoadFingerprints&) const = default;
};

enum class LoadStanding : uint8_t {
  kNotLoaded,
  kDone,
  kLoadedOtherwise,  // by another command, so only reading the input tells whether it is the same
  kInputChanged,
  kSettingsChanged,
};

// What a table knows of one such load. It lists the input, and reads none of it.
class LoadCheck {
 public:
  LoadCheck(const TableHandle& table, const TableState& state, const NightLoad& load);

  LoadStanding standing() const { return standing_; }
  bool is_corrected_by_hand() const { return is_corrected_by_hand_; }
  // Whether a run with --set amend has loaded the input after the date's own load.
  bool is_amended_from_input() const { return is_amended_from_input_; }
  // Throws if the input cannot be listed.
  LoadFingerprints fingerprints() const { return Unwrap(now_); }

  // Where a load of the same rows would undo a correction or drop later days: tells whether the
  // input still has the rows that it had, although its fingerprints have changed. If so, the
  // receipt gets the new ones.
  bool RenewIfSameRows(bool dry_run) const;
  // Leaves the receipt, after the load has committed or was found to change nothing.
  void NoteDone(int64_t commit) const;

 private:
  LoadStanding StandingAmong(const std::vector<LoadFingerprints>& known) const;

  const TableHandle& table_;
  const TableState& state_;
  const NightLoad& load_;
  arrow::Result<LoadFingerprints> now_;
  arrow::Result<LoadFingerprints> filed_;
  LoadStanding standing_ = LoadStanding::kNotLoaded;
  bool is_corrected_by_hand_ = false;
  bool is_amended_from_input_ = false;
};

// Gives the loads of days before `date` whose input has come, and that are not loaded or whose
// input has changed since; oldest first. It looks back a month, or with `to_the_start` for missing
// days as far as there are loads or inputs.
std::vector<NightLoad> OverdueLoads(const TableHandle& table, const WarehouseTable& listed,
                                    Instant date, const Runtime& runtime, bool to_the_start);

// Remembers the first date that run was called for, so that it is missed if its input is late.
void NoteFirstNight(const TableHandle& table, Instant date);

}  // namespace zipchain
