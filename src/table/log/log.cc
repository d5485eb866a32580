#include "table/log/log.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "table/log/ledger.h"

namespace zipchain {
namespace {

std::vector<int64_t> CommitsIn(FileTree& storage) {
  std::vector<int64_t> commits;
  for (const std::string& name : storage.List("log")) {
    const auto commit = CommitInName(name);
    if (commit && Child("log", name) == EntryName(*commit)) commits.push_back(*commit);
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

// Under the names that the log has for them.
const std::map<std::string, int64_t Counts::*> kCounts = {{"rows", &Counts::rows},
                                                          {"opened", &Counts::opened},
                                                          {"closed", &Counts::closed},
                                                          {"reopened", &Counts::reopened},
                                                          {"removed", &Counts::removed},
                                                          {"unchanged", &Counts::unchanged},
                                                          {"incomplete", &Counts::incomplete},
                                                          {"late", &Counts::late},
                                                          {"overwritten", &Counts::overwritten},
                                                          {"blocked", &Counts::blocked}};

CommitSummary SummaryOf(const CommitResult& result) {
  CommitSummary summary{result.commit, result.operation, result.date,
                        result.detail, result.time,      result.loads_dropped};
  for (const auto& [name, count] : kCounts) {
    if (result.counts.*count != 0) summary.counts[name] = result.counts.*count;
  }
  return summary;
}

// A load that is the newest by date is among the recent ones in the commit that adds it.
Instant NewestRecentDate(const TableState& state) {
  return state.recent.loads.empty() ? kMinInstant : state.recent.loads.back().date;
}

bool VacuumedSince(FileTree& storage, int64_t generation) {
  const auto newest = Guard([&] { return ReadNewest(storage); });
  return newest.ok() && newest->generation != generation;
}

}  // namespace

std::string EntryName(int64_t commit) { return Cat("log/", CommitAsName(commit), ".json"); }

std::vector<int64_t> ListCommits(FileTree& storage) {
  std::vector<int64_t> commits = CommitsIn(storage);
  if (commits.empty()) {
    Fail("there is no zipchain table at ", storage.Locate(""), ", or its ", EntryName(0),
         " is missing; create a table with init");
  }
  return commits;
}

bool IsTable(FileTree& storage) {
  const auto info = storage.Stat("log");
  return info && info->is_folder && !CommitsIn(storage).empty();
}

TableState ReadEntry(FileTree& storage, int64_t commit) {
  const std::string name = EntryName(commit);
  TableState state = DecodeState(storage.Read(name), storage.Locate(name));
  if (state.commit() != commit) Fail(storage.Locate(name), " is damaged: it is of another commit");
  return state;
}

TableState ReadNewest(FileTree& storage) { return ReadEntry(storage, ListCommits(storage).back()); }

Instant NewestDateEver(FileTree& storage, const TableState& state) {
  if (state.newest_date) return *state.newest_date;
  Instant newest = kMinInstant;
  for (int64_t commit = 0; commit <= state.commit(); ++commit)
    newest = std::max(newest, NewestRecentDate(ReadEntry(storage, commit)));
  return newest;
}

CommitResult ResultOf(const CommitSummary& summary) {
  CommitResult result{.commit = summary.commit,
                      .committed = true,
                      .operation = summary.operation,
                      .date = summary.date,
                      .detail = summary.detail,
                      .time = summary.time,
                      .loads_dropped = summary.loads_dropped};
  for (const auto& [name, value] : summary.counts) {
    if (const auto count = kCounts.find(name); count != kCounts.end())
      result.counts.*count->second = value;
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
    if (!table_.storage->CreateIfAbsent(EntryName(summary.commit), entry)) return std::nullopt;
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
    TableState base = ReadNewest(*table.storage);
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
