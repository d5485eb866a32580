// What a command does to the list of loads. These rules need no I/O.
#pragma once

#include <optional>
#include <vector>

#include "table/state.h"

namespace zipchain {

struct LoadPlan {
  std::optional<Load> added;  // its statements, digest and instants come from the input
  std::vector<Load> removed;
  std::vector<Load> twins;     // if the new load is the same as one of these, nothing is done
  bool only_compares = false;  // and if it is not, it is refused
  bool last_wins = false;      // among rows that tie
  bool follows_log = false;    // whether rows go as a feed has them
  bool is_timed = false;       // whether they have times of their own

  // The first instant at which a statement comes or goes.
  Instant since() const;
  // The instant at which a replacement must not leave far fewer keys in force.
  Instant own_instant(const Timeline& timeline) const;
};

// Throws a wrong call if the options contradict each other.
void CheckLoadOptions(const LoadOptions& options, bool is_feed);

// `loads` are by rank: those of `date`, and the later ones if they are to be discarded.
LoadPlan PlanLoad(const TableState& state, const std::vector<Load>& loads, Instant date,
                  const LoadOptions& options);

// Whether the new load repeats one that the table has. Refuses it if it has to.
bool IsRepeat(const LoadPlan& plan, const Timeline& timeline, const std::string& input);

// These refuse what looks like an extract that went wrong.
void CheckNotEmpty(const LoadPlan& plan, const LoadOptions& options, const std::string& input);
bool LosesTooMany(int64_t lost, int64_t of, const LoadOptions& options);

// Such as "snapshot, replace".
std::string DescribeLoad(const LoadPlan& plan, const LoadOptions& options);

}  // namespace zipchain
