// What a command does to the list of loads. These rules need no I/O.
#pragma once

#include <optional>
#include <vector>

#include "input/source.h"
#include "load/part_tally.h"
#include "load/refold/key_changes.h"
#include "table/index/run.h"
#include "table/log/state.h"
#include "zipchain/results.h"

namespace zipchain {

// Its statements, digest and instants come from the input.
struct AddedLoad : Load {
  std::vector<Load> rerun_candidates;  // if it is the same as one of these, nothing need be done
  bool must_repeat = false;            // and if it is not, it is refused

  // With --replace or --amend, a difference in the --no-compare columns alone makes a new load.
  bool corrects = false;

  bool IsRepeat() const;
};

struct LoadPlan {
  std::vector<AddedLoad> added;  // by rank: none, one, or one for each part
  std::vector<Load> removed;
  bool only_compares = false;  // the digests alone decide, and nothing is committed
  bool last_wins = false;      // among rows that tie
  bool follows_log = false;    // whether rows go as a feed has them
  bool is_timed = false;       // whether they have times of their own
  bool is_feed = false;
  bool lines_decide = false;  // where a feed leaves the order in doubt
  std::optional<TimedSnapshot> timed;

  bool skips_unchanged() const { return !added.empty() && added[0].skipped_unchanged; }
  // Whether it can only be found a repeat, or be refused.
  bool is_rerun() const;
  // The parts that it loads, if they are so few that the index is best read for them alone.
  std::optional<PartSet> FewParts(const TableDefinition& definition) const;
  // The first instant at which a statement comes or goes.
  Instant since() const;
  // The instant at which a replacement must not leave far fewer keys in force.
  Instant own_instant(const TimeModel& time_model) const;
};

inline bool IsByParts(const LoadOptions& options) {
  return !options.parts.empty() || options.parts_present;
}

// Of a date's loads, which are by rank, the one in whose place `load` would come, or null.
const Load* LoadInPlaceOf(std::span<const Load> of_date, const Load& load);

// The loads of a date in whose place these options would put theirs, if it has them all. Of
// --parts-present only the input can tell, so that gives none.
std::vector<Load> LoadsInPlace(const TableDefinition& definition, std::span<const Load> of_date,
                               const LoadOptions& options);

// Of a date's loads, gives those that an earlier call with these options may have made.
std::vector<Load> LoadsOfCall(const TableDefinition& definition, std::span<const Load> of_date,
                              const LoadOptions& options);

// `loads` are by rank: those of `date`, and the later ones if they are to be discarded. `parts` are
// the sorted names of those that a snapshot of parts is of.
LoadPlan PlanLoad(const TableState& state, const std::vector<Load>& loads, Instant date,
                  const LoadOptions& options, const std::vector<std::string>& parts,
                  std::optional<Instant> taken_at = {});

// Whether the new loads only repeat those that the table has. Refuses them if they have to.
// `changes` is what putting them in the others' place would do.
bool IsRepeat(const LoadPlan& plan, const TableState& state, const Counts& changes,
              const std::string& input);

// Refuses a snapshot with no time in the place of one that has it, since it would overrule the
// amendments that follow. `met` are the loads of its date.
void CheckKeepsTime(const LoadPlan& plan, const std::vector<Load>& met);

// Refuses a plan that adds or removes a statement which expire has frozen.
void CheckNotFrozen(const LoadPlan& plan, const TableState& state);

// Refuses what only the refold can show: a change to frozen history, or an order in doubt.
void CheckRefolded(const RefoldTally& tally, const TableState& state, const std::string& input);

// Such as "snapshot, replace".
std::string DescribeLoad(const LoadPlan& plan, const LoadOptions& options);

}  // namespace zipchain
