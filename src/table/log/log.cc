#include "table/log/log.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/check.h"
#include "base/counts.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "table/log/boundary.h"
#include "table/log/ledger.h"
#include "table/log/summaries.h"

namespace zipchain {
namespace {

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

// Gives null if the commit's entry is not below the state's boundary.
const SummariesFile* SummariesWith(const TableState& state, int64_t commit) {
  const auto found = std::ranges::find_if(
      state.summaries, [&](const SummariesFile& file) { return file.commits.Holds(commit); });
  return found == state.summaries.end() ? nullptr : &*found;
}

// The first entry holds its definition itself, so that an init that is killed leaves no file.
void StoreDefinition(TableState& state, StagedFiles& staging) {
  if (state.commit() == 0) return;
  const std::string text = EncodeDefinition(state.definition);
  if (!state.definition_file.empty() && state.definition_file.digest == HashBytes(text)) return;
  state.definition_file = {
      WriteSealedText(staging.storage(), staging.NewName("definitions", ".definition"), text),
      HashBytes(text)};
}

}  // namespace

std::string CommitLog::EntryName(int64_t commit) { return LogEntryName(commit); }

bool CommitLog::Exists() const {
  const auto info = storage_.Stat("log");
  return info && info->is_folder && (ProbeNewestEntry(storage_, -1) || ListNewestEntry(storage_));
}

// Gives read(commit) of the newest commit. If that is below the boundary afterwards, vacuum has
// passed it meanwhile or the hint has led to a stalled writer's entry, and the log is listed.
template <typename Read>
auto CommitLog::ReadNewest(const Read& read) const {
  std::optional<int64_t> commit =
      ProbeNewestEntry(storage_, last_seen_ != nullptr ? last_seen_->load() : -1);
  for (int64_t boundary = 0;; commit.reset()) {
    if (!commit) commit = ListNewestEntry(storage_);
    if (!commit) {
      Fail("there is no zipchain table at ", storage_.Locate(""), ", or its ", EntryName(0),
           " is missing; create a table with init");
    }
    auto result = Guard([&] { return read(*commit); });
    const int64_t boundary_before = std::exchange(boundary, ReadBoundary(storage_));
    if (*commit >= boundary) {
      if (last_seen_ != nullptr) *last_seen_ = *commit;
      return Unwrap(std::move(result));
    }
    if (boundary == boundary_before) {
      Fail(storage_.Locate(EntryName(boundary)),
           " and all later entries are missing; put back a whole copy of the table");
    }
  }
}

int64_t CommitLog::HeadNumber() const {
  return ReadNewest([](int64_t commit) { return commit; });
}

TableState CommitLog::Head() const {
  return ReadNewest([&](int64_t commit) { return WholeEntry(commit); });
}

TableState CommitLog::Entry(int64_t commit) const {
  auto state = Guard([&] { return WholeEntry(commit); });
  if (const int64_t boundary = ReadBoundary(storage_); commit < boundary)
    FailAsVacuumed(commit, boundary);
  return Unwrap(std::move(state));
}

TableState CommitLog::BareEntry(int64_t commit) const {
  const std::string name = EntryName(commit);
  TableState state = DecodeState(storage_.Read(name), storage_.Locate(name));
  if (state.commit() != commit) Fail(storage_.Locate(name), " is damaged: it is of another commit");
  return state;
}

TableState CommitLog::BareEntryOrLost(int64_t commit) const {
  if (auto state = Guard([&] { return BareEntry(commit); }); state.ok()) return *std::move(state);
  // An error of the store may pass, so it must not be taken for a loss.
  const std::string name = EntryName(commit);
  const std::string text = storage_.Stat(name) ? storage_.Read(name) : "";
  auto state = Guard([&] { return DecodeState(text, name); });
  if (state.ok() && state->commit() == commit) return *std::move(state);
  return {.summary = {.commit = commit, .operation = "lost"}};
}

TableState CommitLog::WholeEntry(int64_t commit) const {
  TableState state = BareEntry(commit);
  if (const DefinitionFile& file = state.definition_file; !file.empty())
    state.definition = DecodeDefinition(ReadSealedText(storage_, file), storage_.Locate(file.name));
  return state;
}

// Gives read(later), which may read the summaries of `later` and the entries above them. If a
// vacuum has removed some of those meanwhile, it starts again from the newest commit.
template <typename Read>
auto CommitLog::ReadPast(const TableState& later, const Read& read) const {
  std::optional<TableState> newer;
  while (true) {
    const TableState& state = newer ? *newer : later;
    auto result = Guard([&] { return read(state); });
    if (ReadBoundary(storage_) <= state.boundary()) return Unwrap(std::move(result));
    TableState newest = Head();
    if (newest.boundary() <= state.boundary())
      Fail(storage_.Locate(kBoundaryFolder),
           " is of another copy of the table; put back a whole one");
    newer = std::move(newest);
  }
}

std::string CommitLog::WriterOf(const TableState& later, int64_t commit) const {
  Invariant(commit >= 0 && commit <= later.commit(), "a writer is of a commit that was made");
  if (commit == later.commit()) return later.writer;
  return ReadPast(later, [&](const TableState& state) {
    const SummariesFile* file = SummariesWith(state, commit);
    return file != nullptr ? ReadWriter(storage_, *file, commit) : BareEntry(commit).writer;
  });
}

CommitSummary CommitLog::SummaryOf(const TableState& later, int64_t commit) const {
  return ReadPast(later, [&](const TableState& state) {
    const SummariesFile* file = SummariesWith(state, commit);
    if (file == nullptr) return BareEntry(commit).summary;
    return CommitSummary(ReadSummaries(storage_, *file).at(commit - file->commits.least));
  });
}

std::vector<CommitSummary> CommitLog::Summaries() const {
  return ReadPast(Head(), [&](const TableState& state) {
    std::vector<CommitSummary> all;
    for (const SummariesFile& file : state.summaries)
      zipchain::Append(all, ReadSummaries(storage_, file));
    for (int64_t commit = state.boundary(); commit <= state.commit(); ++commit)
      all.push_back(BareEntry(commit).summary);
    return all;
  });
}

void CommitLog::ForEachRewrite(const TableState& first, const TableState& last,
                               const std::function<void(const TableState&)>& visit) const {
  if (first.rewrites() == last.rewrites()) return;
  if (last.commit() == first.commit() + 1) return visit(last);
  const TableState middle = Entry((first.commit() + last.commit()) / 2);
  ForEachRewrite(first, middle, visit);
  ForEachRewrite(middle, last, visit);
}

bool CommitLog::Append(const TableState& state, const std::string& entry) const {
  const int64_t commit = state.commit();
  if (!storage_.CreateIfAbsent(EntryName(commit), entry)) return false;
  // Vacuum may have freed this name. Or the entry was a true commit, which vacuum has passed while
  // this process stalled, and then the summaries have its writer.
  if (commit < ReadBoundary(storage_)) return WriterOf(Head(), commit) == state.writer;
  if (last_seen_ != nullptr) *last_seen_ = commit;
  UpdateHint(storage_, commit);
  return true;
}

Instant CommitLog::NewestDateEver(const TableState& state) const {
  if (state.newest_date) return *state.newest_date;
  Instant newest = kMinInstant;
  for (int64_t commit = 0; commit <= state.commit(); ++commit)
    newest = std::max(newest, NewestRecentDate(BareEntryOrLost(commit)));
  return newest;
}

void FailAsVacuumed(int64_t commit, int64_t oldest_kept) {
  Fail("vacuum has removed commit ", commit, "; the oldest that is kept is ", oldest_kept);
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

Transaction::Transaction(TableHandle table, TableState base)
    : table_(std::move(table)),
      state_(std::move(base)),
      base_rewrites_(state_.rewrites()),
      staging_(table_.storage, state_.commit() + 1) {
  RequireWritable(state_, table_.storage->Locate(""));
}

std::optional<CommitResult> Transaction::Commit(CommitResult summary, StagedFiles* earlier) {
  Invariant(earlier == nullptr || state_.rewrites() > base_rewrites_,
            "only a rewrite commits files that are named for an earlier commit, as vacuum assumes");
  NoteFeatures(state_);
  if (state_.newest_date)
    state_.newest_date = std::max(*state_.newest_date, NewestRecentDate(state_));
  ArchiveOldLines(table_.context, state_, staging_);
  summary.commit = state_.commit() + 1;
  summary.committed = true;
  const int64_t now = Now();
  const int64_t committed_at = std::max(now, state_.summary.committed_at + 1);
  summary.time = FormatTime(now / kSecond * kSecond);
  state_.summary = SummaryOf(summary);
  state_.summary.committed_at = committed_at;
  state_.summary.next_row = state_.next_row;
  state_.writer = Hex(RandomBits());
  StoreDefinition(state_, staging_);
  const std::string entry = EncodeState(state_);
  staging_.Sync();
  table_.context.CheckInterrupt();
  const auto keep_files = [&] {
    staging_.Keep();
    if (earlier != nullptr) earlier->Keep();
  };
  try {
    if (!table_.log().Append(state_, entry)) return std::nullopt;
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
