#include "table/log/ledger.h"

#include <algorithm>

#include "base/error.h"
#include "table/log/merge_policy.h"

namespace zipchain {
namespace {

// The recent lines, after those of the archives that are wanted.
template <typename Test>
Ledger Gather(FileTree& storage, const TableState& state, const Test& is_wanted) {
  Ledger all{.unknown = state.recent.unknown};
  const auto add = [&](const Ledger& part) {
    Append(all.loads, part.loads);
    Append(all.rows, part.rows);
    if (all.unknown.json.empty()) all.unknown = part.unknown;
  };
  for (const Archive& archive : state.archives) {
    if (!is_wanted(archive)) continue;
    const SealedFile file(storage, archive, Access::kBulk);
    std::string text(archive.body, '\0');
    file.ReadBlocks(0, file.blocks(), reinterpret_cast<uint8_t*>(text.data()));
    add(DecodeLedger(text));
  }
  add(state.recent);
  std::erase_if(all.loads, [&](const Load& load) {
    return std::ranges::binary_search(state.dropped, load.id);
  });
  std::ranges::sort(all.loads, {}, &Load::rank);
  return all;
}

Archive WriteArchive(const Ledger& ledger, StagedFiles& staging) {
  constexpr int64_t kBlock = int64_t{1} << 16;
  SealedWriter file(staging.storage(), staging.NewName("ledger", ".ledger"), kBlock);
  const std::string text = EncodeLedger(ledger);
  Check(file.Write(text.data(), std::ssize(text)));
  Archive archive{file.Finish(), std::ssize(ledger.loads) + std::ssize(ledger.rows)};
  for (const Load& load : ledger.loads) {
    archive.dates.Include(load.date);
    if (load.snapshot) archive.last_snapshot = load.date;
  }
  return archive;
}

}  // namespace

Ledger ReadLedger(FileTree& storage, const TableState& state) {
  return Gather(storage, state, [](const Archive& /*archive*/) { return true; });
}

std::vector<Load> LoadsDated(FileTree& storage, const TableState& state, const Period& dates) {
  const Bounds<Instant> wanted{dates.from, dates.to};
  std::vector<Load> loads = Gather(storage, state, [&](const Archive& archive) {
                              return archive.dates.Meets(wanted);
                            }).loads;
  std::erase_if(loads, [&](const Load& load) { return !wanted.Holds(load.date); });
  return loads;
}

std::vector<Load> SnapshotsSince(FileTree& storage, const TableState& state, Instant instant) {
  // A snapshot may have been taken at any time of its day.
  const auto may_be_since = [&](Instant date) {
    return date != kMinInstant && state.time_model().EndOfDay(date) >= instant;
  };
  std::vector<Load> loads = Gather(storage, state, [&](const Archive& archive) {
                              return may_be_since(archive.last_snapshot);
                            }).loads;
  std::erase_if(loads, [&](const Load& load) {
    return !load.snapshot || load.instant(state.time_model()) < instant;
  });
  return loads;
}

void Unarchive(FileTree& storage, TableState& state) {
  state.recent = ReadLedger(storage, state);
  state.archives.clear();
}

void ArchiveOldLoads(const Context& context, TableState& state, StagedFiles& staging) {
  const int64_t kept = context.tuning().recent_loads;
  std::vector<Load>& loads = state.recent.loads;
  if (std::ssize(loads) <= 3 * kept) return;

  // The loads that stay are the latest by rank, so a date's amendment here is later than any there.
  TableState old{
      .recent = {{loads.begin(), loads.end() - kept}, std::exchange(state.recent.rows, {})},
      .dropped = state.dropped};
  loads.erase(loads.begin(), loads.end() - kept);
  std::vector<int64_t> sizes;
  for (const Archive& archive : state.archives) sizes.push_back(archive.lines);
  sizes.push_back(std::ssize(old.recent.loads) + std::ssize(old.recent.rows));
  for (size_t i = PickMerge(sizes); i > 1; --i, state.archives.pop_back())
    old.archives.insert(old.archives.begin(), state.archives.back());
  state.archives.push_back(WriteArchive(ReadLedger(staging.storage(), old), staging));
}

std::vector<FileRef> FilesOf(FileTree& storage, const TableState& state) {
  std::vector<FileRef> files;
  Append(files, state.archives);
  Append(files, ReadLedger(storage, state).rows);
  Append(files, state.ends);
  Append(files, state.forgotten.erased);
  Append(files, IndexFilesOf(state));
  return files;
}

}  // namespace zipchain
