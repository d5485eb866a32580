#include "table/log/boundary.h"

#include "base/error.h"
#include "storage/staged_files.h"

namespace zipchain {
namespace {

constexpr int64_t kCommitsPerHint = 8;

std::string BoundaryName(int64_t commit) {
  return Child(kBoundaryFolder, CommitAsName(commit) + ".txt");
}

// They ascend.
std::vector<int64_t> ListBoundaries(FileTree& storage) {
  std::vector<int64_t> commits;
  for (const std::string& name : storage.List(kBoundaryFolder)) {
    const auto commit = CommitInName(name);
    if (commit && Child(kBoundaryFolder, name) == BoundaryName(*commit)) commits.push_back(*commit);
  }
  return commits;
}

// Gives the newest entry if it is one of the `count` from `first` on. The two names after those
// must be free, since one free name may be an entry that was lost.
std::optional<int64_t> NewestAmong(FileTree& storage, int64_t first, int64_t count) {
  for (int64_t commit = first + count + 1; commit >= first; --commit) {
    if (storage.Stat(LogEntryName(commit)))
      return commit < first + count ? std::optional(commit) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::string LogEntryName(int64_t commit) { return Cat("log/", CommitAsName(commit), ".json"); }

std::optional<int64_t> CommitOfEntry(const std::string& path) {
  const auto commit = CommitInName(path.substr(path.find('/') + 1));
  return commit && path == LogEntryName(*commit) ? commit : std::nullopt;
}

int64_t ReadBoundary(FileTree& storage) {
  const std::vector<int64_t> commits = ListBoundaries(storage);
  return commits.empty() ? 0 : commits.back();
}

std::vector<std::string> RaiseBoundary(FileTree& storage, int64_t commit) {
  std::vector<int64_t> commits = ListBoundaries(storage);
  if (commits.empty() || commits.back() < commit) {
    storage.Write(BoundaryName(commit), "The log's entries below this number do not count.\n");
    commits.push_back(commit);
  }
  // A vacuum that was killed may have left a name that is not durable yet.
  storage.SyncFolder(kBoundaryFolder);
  // The one before the last stays, or a listing that runs meanwhile could miss both.
  std::vector<std::string> outdated;
  for (size_t i = 0; i + 2 < commits.size(); ++i) outdated.push_back(BoundaryName(commits[i]));
  return outdated;
}

std::optional<int64_t> ProbeNewestEntry(FileTree& storage, int64_t last_seen) {
  if (last_seen >= 0) {
    if (const auto newest = NewestAmong(storage, last_seen, 1)) return newest;
  }
  const auto hint = CommitInName(Guard([&] { return storage.Read(kHintName); }).ValueOr(""));
  return hint ? NewestAmong(storage, *hint, kCommitsPerHint) : std::nullopt;
}

std::optional<int64_t> ListNewestEntry(FileTree& storage) {
  std::optional<int64_t> newest;
  for (const std::string& name : storage.List("log"))
    newest = std::max(newest, CommitOfEntry(Child("log", name)));
  return newest;
}

void CorrectHint(FileTree& storage, std::atomic<int64_t>& last_seen) {
  const std::optional<int64_t> listed = ListNewestEntry(storage);
  const std::optional<int64_t> probed = ProbeNewestEntry(storage, -1);
  if (probed && probed < listed) storage.Write(kHintName, CommitAsName(*listed) + "\n");
  last_seen = -1;
}

void UpdateHint(FileTree& storage, int64_t commit) {
  if (commit == 0 || commit % kCommitsPerHint != 0) return;
  BestEffort([&] { storage.Write(kHintName, CommitAsName(commit) + "\n"); });
}

}  // namespace zipchain
