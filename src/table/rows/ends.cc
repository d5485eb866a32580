#include "table/rows/ends.h"

#include <algorithm>
#include <deque>

#include "base/check.h"
#include "base/text.h"
#include "table/log/merge_policy.h"
#include "table/rows/rows_file_writer.h"

namespace zipchain {
namespace {

constexpr int64_t kOpenFiles = 128;

std::pair<RowId, Instant> VersionOf(const RowInterval& interval) {
  return {interval.row, interval.start};
}

// `entries` has a sorted list from each file, the newest first, and `newer` is where the last
// starts.
void Overrule(std::vector<RowInterval>& entries, size_t newer) {
  std::ranges::inplace_merge(entries, entries.begin() + static_cast<int64_t>(newer), {}, VersionOf);
  entries.erase(std::ranges::unique(entries, {}, VersionOf).begin(), entries.end());
}

std::vector<RowInterval> EntriesIn(const RowsFileReader& reader, int group) {
  std::vector<RowInterval> entries = reader.ReadIntervals(group);
  if (reader.file().stamp != 0) {
    for (RowInterval& entry : entries) entry.end = reader.file().stamp;
  }
  return entries;
}

// Hands out the entries of one file from front to back.
class EndsCursor {
 public:
  EndsCursor(FileTree& storage, const RowsFile& file) : reader_(storage, file) {}

  // The last of the entries at hand, or null at the end.
  const RowInterval* Last() {
    if (entries_.empty() && next_ < std::ssize(reader_.groups()))
      entries_ = EntriesIn(reader_, next_++);
    return entries_.empty() ? nullptr : &entries_.back();
  }

  void MoveUpTo(const RowInterval& last, std::vector<RowInterval>& out) {
    const auto end = std::ranges::upper_bound(entries_, VersionOf(last), {}, VersionOf);
    out.insert(out.end(), entries_.begin(), end);
    entries_.erase(entries_.begin(), end);
  }

 private:
  RowsFileReader reader_;
  int next_ = 0;
  std::vector<RowInterval> entries_;
};

// Puts one file in the place of the newest, and gives those.
std::vector<RowsFile> MergeNewest(const TableHandle& table, std::vector<RowsFile>& files,
                                  size_t picked, StagedFiles& staging) {
  // A row group of each file is at hand in the merge.
  const int64_t group_bytes = table.context.tuning().row_group_rows * int64_t{sizeof(RowInterval)};
  const size_t fan_in = std::max<int64_t>(table.context.memory().merge_pieces() / group_bytes, 16);
  picked = std::min(picked, fan_in);
  if (picked == 0) return {};
  std::deque<EndsCursor> cursors;  // newest first
  while (cursors.size() < picked) {
    cursors.emplace_back(*table.storage, files[files.size() - 1 - cursors.size()]);
  }
  RowsFileWriter writer(table.context, staging, {});
  while (true) {
    table.context.CheckInterrupt();
    std::optional<RowInterval> last;
    for (EndsCursor& cursor : cursors) {
      if (const RowInterval* own = cursor.Last()) last = std::min(*own, last.value_or(*own));
    }
    if (!last) break;
    std::vector<RowInterval> entries;
    for (EndsCursor& cursor : cursors) {
      const size_t newer = entries.size();
      cursor.MoveUpTo(*last, entries);
      Overrule(entries, newer);
    }
    writer.Add(WithIntervals({}, {}, entries));
  }
  std::vector<RowsFile> gone(files.end() - static_cast<int64_t>(picked), files.end());
  files.resize(files.size() - picked);
  Append(files, writer.Finish());
  return gone;
}

}  // namespace

EndsReader::EndsReader(TableHandle table, std::vector<RowsFile> files)
    : table_(std::move(table)),
      files_(std::move(files)),
      readers_(kOpenFiles),
      groups_(table_.context.memory().ends_cache() / int64_t{sizeof(RowInterval)}) {}

std::shared_ptr<const RowsFileReader> EndsReader::Open(size_t file) const {
  return readers_.Get(
      file, 1, [&] { return std::make_shared<RowsFileReader>(*table_.storage, files_[file]); });
}

std::shared_ptr<const std::vector<RowInterval>> EndsReader::Entries(size_t file,
                                                                    const RowsFileReader& reader,
                                                                    int group) const {
  return groups_.Get({file, group}, reader.groups()[group].count, [&] {
    return std::make_shared<std::vector<RowInterval>>(EntriesIn(reader, group));
  });
}

std::vector<RowInterval> EndsReader::Of(std::span<const RowInterval> stored) const {
  DebugCheckSorted(stored, &RowInterval::row);
  std::vector<RowInterval> entries;
  for (size_t file = files_.size(); file-- > 0;) {
    if (stored.empty() || !files_[file].rows.Meets({stored.front().row, stored.back().row}))
      continue;
    const size_t newer = entries.size();
    const auto reader = Open(file);
    for (int group = 0; group < std::ssize(reader->groups()); ++group) {
      const RowsFileReader::Group& info = reader->groups()[group];
      auto wanted = std::ranges::lower_bound(stored, info.rows.least, {}, &RowInterval::row);
      if (wanted == stored.end() || wanted->row > info.rows.most) continue;
      const auto all = Entries(file, *reader, group);
      auto entry = std::ranges::lower_bound(*all, wanted->row, {}, &RowInterval::row);
      for (; entry != all->end() && entry->row <= stored.back().row; ++entry) {
        while (wanted->row < entry->row) ++wanted;
        if (wanted->row == entry->row) entries.push_back(*entry);
      }
    }
    Overrule(entries, newer);
  }
  return entries;
}

bool EndsReader::MayOverlap(Bounds<RowId> rows, const Period& period) const {
  for (size_t file = 0; file < files_.size(); ++file) {
    if (!files_[file].rows.Meets(rows) || !files_[file].MayOverlap(period)) continue;
    const auto reader = Open(file);
    for (int group = 0; group < std::ssize(reader->groups()); ++group) {
      if (!reader->groups()[group].rows.Meets(rows)) continue;
      const auto all = Entries(file, *reader, group);
      auto entry = std::ranges::lower_bound(*all, rows.least, {}, &RowInterval::row);
      for (; entry != all->end() && entry->row <= rows.most; ++entry) {
        if (!entry->empty() && period.Overlaps(entry->start, entry->end)) return true;
      }
    }
  }
  return false;
}

void VersionsOf(const RowInterval& stored, std::span<const RowInterval>& ends,
                std::vector<RowInterval>& versions) {
  versions.clear();
  bool stands = !stored.empty();
  for (; !ends.empty() && ends[0].row == stored.row; ends = ends.subspan(1)) {
    if (ends[0].start == stored.start) stands = false;
    if (!ends[0].empty()) versions.push_back(ends[0]);
  }
  if (stands) versions.insert(std::ranges::lower_bound(versions, stored), stored);
}

std::vector<RowsFile> EndsWriter::Finish() {
  entries_.Seal();
  RowsFileWriter writer(context_, staging_, {});
  for (const SortKeyRange range : entries_.Ranges(context_.tuning().slice_statements)) {
    std::vector<RowInterval> entries = entries_.Slice(range);
    if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
    Invariant(std::ranges::adjacent_find(entries, {}, VersionOf) == entries.end(),
              "a version gets one entry in a file of ends");
    writer.Add(WithIntervals({}, {}, entries));
  }
  return writer.Finish();
}

void AddEnds(const std::vector<RowsFile>& files, TableState& state) {
  for (const RowsFile& file : files) {
    state.ends.push_back(file);
    state.stamps.emplace_back(file).stamp = state.commit() + 1;
  }
}

void MergeEnds(const TableHandle& table, TableState& state, StagedFiles& staging) {
  // Few reads need the stamps, so more of their files may wait.
  constexpr size_t kFewestStamps = 8;
  const auto sizes_of = [](const std::vector<RowsFile>& files) {
    std::vector<int64_t> sizes(files.size());
    std::ranges::transform(files, sizes.begin(), &RowsFile::count);
    return sizes;
  };
  std::vector<RowsFile> gone =
      MergeNewest(table, state.ends, PickMerge(sizes_of(state.ends)), staging);
  Append(gone, MergeNewest(table, state.stamps, PickMerge(sizes_of(state.stamps), kFewestStamps),
                           staging));
  for (const RowsFile& file : gone) {
    const auto lists = [&](const std::vector<RowsFile>& files) {
      return std::ranges::count(files, file.name, &RowsFile::name) > 0;
    };
    if (!lists(state.ends) && !lists(state.stamps)) staging.Discard(file.name);
  }
}

void MergeStampsIfMany(const TableHandle& table, TableState& state, StagedFiles& staging) {
  constexpr size_t kMany = 32;
  if (state.stamps.size() > kMany) MergeNewest(table, state.stamps, state.stamps.size(), staging);
}

}  // namespace zipchain
