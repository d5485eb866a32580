#include "report/unusual.h"

#include <map>

#include "base/text.h"
#include "report/html.h"

namespace zipchain {

bool IsUnusual(std::span<const DayCounts> loaded, size_t day) {
  constexpr size_t kReach = 14;
  constexpr size_t kFewest = 4;
  constexpr int64_t kFactor = 4;
  constexpr int64_t kNoise = 10;
  std::vector<int64_t> around;
  for (size_t other = std::max(day, kReach + 1) - kReach;
       other < std::min(loaded.size(), day + kReach + 1); ++other) {
    if (other != day) around.push_back(ChangesOn(loaded[other]));
  }
  if (day == 0 || around.size() < kFewest) return false;
  std::ranges::sort(around);
  const int64_t usual = around[around.size() / 2];
  const int64_t changes = ChangesOn(loaded[day]);
  return std::max(changes, usual) > (kFactor * std::min(changes, usual)) + kNoise;
}

std::string UnusualNight(const TableHandle& table, const TableState& state) {
  // A table with so many recent commits is followed, and has no nights.
  constexpr int64_t kMostEntries = 2000;
  if (state.commit() - state.boundary() > kMostEntries) return "";
  std::map<std::string, DayCounts> days;
  std::vector<CommitSummary> summaries = table.log().Summaries();
  for (int64_t commit = std::ssize(summaries) - 1; commit > 0; --commit) {
    const CommitResult done = ResultOf(summaries[commit]);
    // The counts from before these no longer tell what the days hold.
    if (done.operation == "restore" || done.operation == "rollback") break;
    if (done.operation != "apply" && done.operation != "drop-load") continue;
    // A correction takes away what the load that it replaces had added.
    DayCounts& day = days[done.date.substr(0, done.date.find(' '))];
    day.opened += done.counts.opened - done.counts.removed;
    day.closed += done.counts.closed - done.counts.reopened;
    day.loaded |= done.operation == "apply";
  }
  std::vector<DayCounts> loaded;
  std::erase_if(days, [](const auto& day) { return !day.second.loaded; });
  for (const auto& [date, counts] : days) loaded.push_back(counts);
  if (loaded.empty() || !IsUnusual(loaded, loaded.size() - 1)) return "";
  return Cat(Grouped(loaded.back().opened), " opened and ", Grouped(loaded.back().closed),
             " closed on ", days.rbegin()->first);
}

}  // namespace zipchain
