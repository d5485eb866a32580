#include "query/load_times.h"

#include "history/time_text.h"

namespace zipchain {

LoadTimes::LoadTimes(const TableHandle& table, const TableState& state)
    : stamps_(table, state.stamps), all_changed_(state.reshaped) {
  for (const CommitSummary& summary : table.log().Summaries()) {
    if (summary.commit > state.commit()) break;
    const Instant to_the_second = ParseTime(summary.time).value_or(WrittenTime()).instant;
    times_.push_back(summary.committed_at != 0 ? summary.committed_at : to_the_second);
    // A commit of an older format, or one whose entry was lost, leaves its rows to the next.
    next_rows_.push_back(std::max(summary.next_row, next_rows_.empty() ? 0 : next_rows_.back()));
    if (summary.operation == "restore") all_changed_ = std::max(all_changed_, summary.commit);
  }
  for (size_t i = times_.size(); i-- > 1;) {
    if (times_[i - 1] == 0) times_[i - 1] = times_[i];
  }
}

std::vector<int64_t> LoadTimes::Of(const std::vector<RowInterval>& versions) const {
  std::vector<RowInterval> sorted = versions;
  std::ranges::sort(sorted);
  const std::vector<RowInterval> stamps = stamps_.Of(sorted);
  const auto version_of = [](const RowInterval& entry) {
    return std::pair(entry.row, entry.start);
  };
  std::vector<int64_t> times;
  times.reserve(versions.size());
  for (const RowInterval& version : versions) {
    const int64_t added = std::ranges::upper_bound(next_rows_, version.row) - next_rows_.begin();
    const auto stamp = std::ranges::equal_range(stamps, version_of(version), {}, version_of);
    const int64_t commit = std::max({added, all_changed_, stamp.empty() ? 0 : stamp[0].end});
    times.push_back(times_[std::min(commit, std::ssize(times_) - 1)]);
  }
  return times;
}

}  // namespace zipchain
