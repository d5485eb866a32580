#include "table/log/log.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/counts.h"
#include "base/error.h"
#include "table/log/ledger.h"

namespace zipchain {
namespace {

std::vector<int64_t> CommitsIn(FileTree& storage) {
  std::vector<int64_t> commits;
  for (const std::string& name : storage.List("log")) {
    const auto commit = CommitInName(name);
    if (commit && Child("log", name) == CommitLog::EntryName(*commit)) commits.push_back(*commit);
  }
  return commits;
}

// After an error the entry may be there or not, so nothing may be retried or cleaned up.
struct UnknownOutcome : Error {
  UnknownOutcome(int64_t commit, const std::exception& cause)
      : Error(ErrorKind::kFailed,
              Cat("the outcome of commit ", commit, " is unknown: ", cause.what(),
                  ". The table is whole either way; look at its log, or run the command again"),
              kCommitUnknown) {}
};

CommitSummary SummaryOf(const CommitResult& result) {
  CommitSummary summary{result.commit,
                        result.operation,
                        result.date,
                        result.detail,
                        result.time,
                        result.loads_dropped,
                        {},
                        result.added_columns,
                        result.omitted_columns,
                        result.widened_columns,
                        result.time_zone_set};
  for (const auto& [name, count, help] : kCountFields) {
    if (result.counts.*count != 0) summary.counts[name] = result.counts.*count;
  }
  return summary;
}

// A load that is the newest by date is among the recent ones in the commit that adds it.
Instant NewestRecentDate(const TableState& state) {
  return state.recent.loads.empty() ? kMinInstant : state.recent.loads.back().date;
}

bool VacuumedSince(FileTree& storage, int64_t generation) {
  const auto newest = Guard([&] { return CommitLog(storage).Head(); });
  return newest.ok() && newest->generation != generation;
}

}  // namespace

std::string CommitLog::EntryName(int64_t commit) {
  return Cat("log/", CommitAsName(commit), ".json");
}

bool CommitLog::Exists() const {
  const auto info = storage_.Stat("log");
  return info && info->is_folder && !CommitsIn(storage_).empty();
}

std::vector<int64_t> CommitLog::Commits() const {
  std::vector<int64_t> commits = CommitsIn(storage_);
  if (commits.empty()) {
    Fail("there is no zipchain table at ", storage_.Locate(""), ", or its ", EntryName(0),
         " is missing; create a table with init");
  }
  return commits;
}

// A listing costs as much as the log is long, so the names after the last one seen are tried first.
// That one must still be there, since a backup may have been put back.
int64_t CommitLog::HeadNumber() const {
  constexpr int64_t kMostProbes = 4;
  if (last_seen_ == nullptr) return Commits().back();
  const int64_t seen = *last_seen_;
  if (seen >= 0 && storage_.Stat(EntryName(seen))) {
    for (int64_t commit = seen; commit < seen + kMostProbes; ++commit) {
      if (!storage_.Stat(EntryName(commit + 1))) return *last_seen_ = commit;
    }
  }
  return *last_seen_ = Commits().back();
}

TableState CommitLog::Entry(int64_t commit) const {
  const std::string name = EntryName(commit);
  TableState state = DecodeState(storage_.Read(name), storage_.Locate(name));
  if (state.commit() != commit) Fail(storage_.Locate(name), " is damaged: it is of another commit");
  return state;
}

bool CommitLog::Append(int64_t commit, const std::string& entry) const {
  return storage_.CreateIfAbsent(EntryName(commit), entry);
}

Instant CommitLog::NewestDateEver(const TableState& state) const {
  if (state.newest_date) return *state.newest_date;
  Instant newest = kMinInstant;
  for (int64_t commit = 0; commit <= state.commit(); ++commit)
    newest = std::max(newest, NewestRecentDate(Entry(commit)));
  return newest;
}

CommitResult ResultOf(const CommitSummary& summary) {
  CommitResult result{.commit = summary.commit,
                      .committed = true,
                      .operation = summary.operation,
                      .date = summary.date,
                      .detail = summary.detail,
                      .time = summary.time,
                      .loads_dropped = summary.loads_dropped,
                      .added_columns = summary.added_columns,
                      .omitted_columns = summary.omitted_columns,
                      .widened_columns = summary.widened_columns,
                      .time_zone_set = summary.time_zone_set};
  for (const auto& [name, count, help] : kCountFields) {
    if (summary.counts.contains(name)) result.counts.*count = summary.counts.at(name);
  }
  return result;
}

int64_t Now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

Transaction::Transaction(TableHandle table, TableState base)
    : table_(std::move(table)),
      state_(std::move(base)),
      staging_(table_.storage, state_.commit() + 1) {
  RequireWritable(state_, table_.storage->Locate(""));
}

std::optional<CommitResult> Transaction::Commit(CommitResult summary, StagedFiles* earlier) {
  NoteFeatures(state_);
  if (state_.newest_date)
    state_.newest_date = std::max(*state_.newest_date, NewestRecentDate(state_));
  ArchiveOldLoads(table_.context, state_, staging_);
  summary.commit = state_.commit() + 1;
  summary.committed = true;
  summary.time = FormatTime(Now() / kSecond * kSecond);
  state_.summary = SummaryOf(summary);
  state_.writer = Hex(RandomBits());
  const std::string entry = EncodeState(state_);
  staging_.Sync();
  table_.context.CheckInterrupt();
  const auto keep_files = [&] {
    staging_.Keep();
    if (earlier != nullptr) earlier->Keep();
  };
  try {
    if (!table_.log().Append(summary.commit, entry)) return std::nullopt;
  } catch (const NotAttempted&) {
    throw;
  } catch (const std::exception& error) {
    keep_files();
    throw UnknownOutcome(summary.commit, error);
  }
  keep_files();
  return summary;
}

CommitResult Transaction::Skip(CommitResult summary) const {
  summary.commit = state_.commit();
  return summary;
}

CommitResult Transact(const TableHandle& table,
                      const std::function<std::optional<CommitResult>(Transaction&)>& attempt) {
  for (int tries = 1; tries <= kMostTries; ++tries) {
    const int64_t began = Now();
    TableState base = table.log().Head();
    const int64_t generation = base.generation;
    try {
      Transaction transaction(table, std::move(base));
      if (const auto result = attempt(transaction)) return *result;
    } catch (const UnknownOutcome&) {
      throw;
    } catch (const std::exception& error) {
      // A file that vacuum took away is one more way to lose the race.
      const bool failed = KindOf(ToStatus(error)) == ErrorKind::kFailed;
      if (!failed || !VacuumedSince(*table.storage, generation)) throw;
    }
    // Waiting for some multiple of a try lets writers of any speed take turns.
    const int64_t longest = std::clamp((Now() - began) * std::min(tries, 8), int64_t{1}, kSecond);
    std::this_thread::sleep_for(std::chrono::microseconds(RandomBits() % longest));
    table.context.CheckInterrupt();
  }
  throw Error(ErrorKind::kLostRace, Cat("other writers committed first in each of ", kMostTries,
                                        " tries; nothing was changed, so run the command again"));
}

}  // namespace zipchain
