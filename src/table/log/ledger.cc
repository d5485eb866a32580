#include "table/log/ledger.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "table/log/archive.h"
#include "table/log/merge_policy.h"

namespace zipchain {
namespace {

// Gives the recent loads and those of the pages that `may_hold` picks, by rank.
template <typename Test>
Ledger GatherLoads(FileTree& storage, const TableState& state, const Test& may_hold) {
  Ledger all{.loads = state.recent.loads, .unknown = state.recent.unknown};
  for (const Archive& archive : state.archives) {
    if (!may_hold(AsOnePage(archive))) continue;
    const ArchiveReader reader(storage, archive);
    for (const ArchivePage& page : reader.pages()) {
      if (!may_hold(page)) continue;
      const Ledger part = reader.Read(page);
      Append(all.loads, part.loads);
      if (all.unknown.json.empty()) all.unknown = part.unknown;
    }
  }
  std::erase_if(all.loads, [&](const Load& load) {
    return std::ranges::binary_search(state.dropped, load.id);
  });
  std::ranges::sort(all.loads, {}, &Load::rank);
  return all;
}

bool AnyPage(const ArchivePage& /*page*/) { return true; }

bool HasOlderArchives(const TableState& state) {
  return !std::ranges::all_of(state.archives, &Archive::is_paged);
}

// Takes from `archives` the newest ones, which are to be written again with this many new lines.
std::vector<Archive> TakeMerged(std::vector<Archive>& archives, int64_t new_lines) {
  std::vector<int64_t> lines;
  for (const Archive& archive : archives) lines.push_back(archive.lines);
  const auto first = archives.end() - PickListMerge(lines, new_lines);
  std::vector<Archive> merged(first, archives.end());
  archives.erase(first, archives.end());
  return merged;
}

void ArchiveLoads(int64_t kept, TableState& state, StagedFiles& staging) {
  // The loads that stay are the latest by rank, so a date's amendment here is later than any there.
  std::vector<Load>& loads = state.recent.loads;
  TableState old{.recent = {{loads.begin(), loads.end() - kept}}, .dropped = state.dropped};
  loads.erase(loads.begin(), loads.end() - kept);
  old.archives = TakeMerged(state.archives, std::ssize(old.recent.loads));
  const Ledger all = GatherLoads(staging.storage(), old, AnyPage);
  for (std::span rest = all.loads; !rest.empty();) {
    const auto some = rest.first(std::min<size_t>(rest.size(), kMostListLines));
    rest = rest.subspan(some.size());
    state.archives.push_back(WriteLoadsArchive(some, 4 * kept, all.unknown, staging));
  }
}

// The newest small files stay in the entry, where the next loads will merge them.
void ArchiveRowsFiles(const Tuning& tuning, TableState& state, StagedFiles& staging) {
  const std::vector<RowsFile>& files = state.recent.rows;
  const auto is_small = [&](const RowsFile& file) { return IsSmallRowsFile(file, tuning); };
  int64_t small_left = std::ranges::count_if(files, is_small);
  std::vector<RowsFile> staying;
  TableState old;
  for (const RowsFile& file : files) {
    const bool stays = is_small(file) && --small_left < 4 * tuning.recent_loads;
    (stays ? staying : old.recent.rows).push_back(file);
  }
  if (std::ssize(old.recent.rows) <= 2 * tuning.recent_loads) return;
  old.rows_archives = TakeMerged(state.rows_archives, std::ssize(old.recent.rows));
  state.rows_archives.push_back(WriteRowsArchive(ReadRowsFiles(staging.storage(), old), staging));
  state.recent.rows = std::move(staying);
}

class RankFinder {
 public:
  RankFinder(std::shared_ptr<FileTree> storage, const TableState& state,
             const std::vector<Load>& added)
      : storage_(std::move(storage)), archives_(state.archives), readers_(archives_.size()) {
    for (const Load& load : state.recent.loads) recent_[load.id] = load.rank();
    for (const Load& load : added) recent_[load.id] = load.rank();
  }

  const LoadRank& Of(LoadId id) {
    if (const auto found = recent_.find(id); found != recent_.end()) return found->second;
    const std::scoped_lock lock(mutex_);
    for (size_t i = archives_.size(); !old_.contains(id);) {
      if (i-- == 0) Fail("the index speaks of a load that the log lacks; run verify");
      if (AsOnePage(archives_[i]).ids.Holds(id)) Search(i, id);
    }
    return old_[id];
  }

 private:
  void Search(size_t archive, LoadId id) {
    auto& reader = readers_[archive];
    if (!reader) reader = std::make_unique<ArchiveReader>(*storage_, archives_[archive]);
    for (const ArchivePage& page : reader->pages()) {
      if (!page.ids.Holds(id)) continue;
      if (page.only_amendments != 0) {
        old_.emplace(id, LoadRank{page.dates.least, LoadRole::kAmendment, "", id});
      } else if (pages_read_.insert(&page).second) {
        for (const Load& load : reader->Read(page).loads) old_.emplace(load.id, load.rank());
      }
      if (old_.contains(id)) return;
    }
  }

  std::shared_ptr<FileTree> storage_;
  std::map<LoadId, LoadRank> recent_;
  std::mutex mutex_;
  std::vector<Archive> archives_;
  std::vector<std::unique_ptr<ArchiveReader>> readers_;
  std::set<const ArchivePage*> pages_read_;
  std::map<LoadId, LoadRank> old_;
};

}  // namespace

std::vector<RowsFile> ReadRowsFiles(FileTree& storage, const TableState& state) {
  std::vector<RowsFile> files;
  const auto add = [&](const Archive& archive) {
    Append(files, DecodeLedger(ReadSealedText(storage, archive)).rows);
  };
  for (const Archive& archive : state.archives) {
    if (!archive.is_paged()) add(archive);
  }
  std::ranges::for_each(state.rows_archives, add);
  Append(files, state.recent.rows);
  return files;
}

std::vector<Load> ReadLoads(FileTree& storage, const TableState& state) {
  return GatherLoads(storage, state, AnyPage).loads;
}

std::vector<Load> LoadsDated(FileTree& storage, const TableState& state, const Period& dates) {
  const Bounds<Instant> wanted{dates.from, dates.to};
  std::vector<Load> loads = GatherLoads(storage, state, [&](const ArchivePage& page) {
                              return page.dates.Meets(wanted);
                            }).loads;
  std::erase_if(loads, [&](const Load& load) { return !wanted.Holds(load.date); });
  return loads;
}

std::vector<Load> SnapshotsSince(FileTree& storage, const TableState& state, Instant instant) {
  // A snapshot may have been taken at any time of its day.
  const auto may_be_since = [&](Instant date) {
    return date != kMinInstant && state.time_model().EndOfDay(date) >= instant;
  };
  std::vector<Load> loads = GatherLoads(storage, state, [&](const ArchivePage& page) {
                              return may_be_since(page.last_snapshot);
                            }).loads;
  std::erase_if(loads, [&](const Load& load) {
    return !load.snapshot || load.instant(state.time_model()) < instant;
  });
  return loads;
}

std::vector<Load> LoadsStatingAfter(FileTree& storage, const TableState& state, Instant instant) {
  std::vector<Load> loads = GatherLoads(storage, state, [&](const ArchivePage& page) {
                              return page.last_instant > instant;
                            }).loads;
  std::erase_if(loads, [&](const Load& load) { return load.instants.most <= instant; });
  return loads;
}

std::optional<Load> LastLoad(FileTree& storage, const TableState& state,
                             const std::function<bool(const Load&)>& test) {
  Period dates;
  for (const Load& load : state.recent.loads) {
    if (test(load)) dates.from = load.date;
  }
  std::optional<Load> last;
  for (const Load& load : LoadsDated(storage, state, dates)) {
    if (test(load) && (!last || std::pair(last->date, last->id) < std::pair(load.date, load.id)))
      last = load;
  }
  return last;
}

std::vector<Instant> DatesOfLoadedDays(FileTree& storage, const TableState& state) {
  const auto day_of = [&](Instant date) { return Midnight(state.time_model().WallClockOf(date)); };
  std::vector<Instant> dates;
  // The bounds of a page tell enough if they are of one day, and none of its loads was dropped.
  const auto must_be_read = [&](const ArchivePage& page) {
    const auto dropped = std::ranges::lower_bound(state.dropped, page.ids.least, std::less());
    if ((dropped != state.dropped.end() && *dropped <= page.ids.most) || page.dates.empty() ||
        page.dates.least == kMinInstant || day_of(page.dates.least) != day_of(page.dates.most))
      return true;
    dates.insert(dates.end(), {page.dates.least, page.dates.most});
    return false;
  };
  for (const Load& load : GatherLoads(storage, state, must_be_read).loads)
    dates.push_back(load.date);
  SortUnique(dates);
  return dates;
}

std::function<const LoadRank&(LoadId)> RanksOfLoads(std::shared_ptr<FileTree> storage,
                                                    const TableState& state,
                                                    const std::vector<Load>& added) {
  return [finder = std::make_shared<RankFinder>(std::move(storage), state, added)](
             LoadId id) -> const LoadRank& { return finder->Of(id); };
}

void Unarchive(FileTree& storage, TableState& state) {
  Ledger all = GatherLoads(storage, state, AnyPage);
  all.rows = ReadRowsFiles(storage, state);
  state.recent = std::move(all);
  state.archives.clear();
  state.rows_archives.clear();
}

void UnarchiveRowsFiles(FileTree& storage, TableState& state) {
  if (HasOlderArchives(state)) return Unarchive(storage, state);
  state.recent.rows = ReadRowsFiles(storage, state);
  state.rows_archives.clear();
}

void ArchiveOldLines(const Context& context, TableState& state, StagedFiles& staging) {
  const int64_t kept = context.tuning().recent_loads;
  if (std::ssize(state.recent.loads) > 3 * kept) {
    if (HasOlderArchives(state)) Unarchive(staging.storage(), state);
    ArchiveLoads(kept, state, staging);
  }
  ArchiveRowsFiles(context.tuning(), state, staging);
}

std::vector<FileRef> FilesOf(FileTree& storage, const TableState& state) {
  std::vector<FileRef> files;
  if (!state.definition_file.empty()) files.push_back(state.definition_file);
  Append(files, state.archives);
  Append(files, state.rows_archives);
  Append(files, ReadRowsFiles(storage, state));
  Append(files, state.ends);
  for (const RowsFile& file : state.stamps) {
    if (std::ranges::count(state.ends, file.name, &RowsFile::name) == 0) files.push_back(file);
  }
  Append(files, state.forgotten.erased);
  Append(files, IndexFilesOf(state));
  return files;
}

}  // namespace zipchain
