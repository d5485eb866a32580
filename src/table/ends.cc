#include "table/ends.h"

#include <algorithm>

#include "base/text.h"
#include "table/merge_policy.h"
#include "table/span_writer.h"

namespace zipchain {
namespace {

constexpr int64_t kOpenFiles = 128;

std::pair<RowId, Instant> VersionOf(const Span& span) { return {span.row, span.start}; }

// `entries` has a sorted list from each file, the newest first, and `newer` is where the last
// starts.
void Overrule(std::vector<Span>& entries, size_t newer) {
  std::ranges::inplace_merge(entries, entries.begin() + static_cast<int64_t>(newer), {}, VersionOf);
  entries.erase(std::ranges::unique(entries, {}, VersionOf).begin(), entries.end());
}

// Hands out the entries of one file from front to back.
class EndsCursor {
 public:
  EndsCursor(FileTree& storage, const SpanFile& file) : reader_(storage, file) {}

  // The last of the entries at hand, or null at the end.
  const Span* Last() {
    if (entries_.empty() && next_ < std::ssize(reader_.groups()))
      entries_ = reader_.ReadSpans(next_++);
    return entries_.empty() ? nullptr : &entries_.back();
  }

  void MoveUpTo(const Span& last, std::vector<Span>& out) {
    const auto end = std::ranges::upper_bound(entries_, VersionOf(last), {}, VersionOf);
    out.insert(out.end(), entries_.begin(), end);
    entries_.erase(entries_.begin(), end);
  }

 private:
  SpanReader reader_;
  int next_ = 0;
  std::vector<Span> entries_;
};

}  // namespace

EndsReader::EndsReader(TableHandle table, std::vector<SpanFile> files)
    : table_(std::move(table)),
      files_(std::move(files)),
      readers_(kOpenFiles),
      groups_(table_.context.memory().ends_cache() / int64_t{sizeof(Span)}) {}

std::shared_ptr<const SpanReader> EndsReader::Open(size_t file) const {
  return readers_.Get(file, 1,
                      [&] { return std::make_shared<SpanReader>(*table_.storage, files_[file]); });
}

std::shared_ptr<const std::vector<Span>> EndsReader::Entries(size_t file, const SpanReader& reader,
                                                             int group) const {
  return groups_.Get({file, group}, reader.groups()[group].count,
                     [&] { return std::make_shared<std::vector<Span>>(reader.ReadSpans(group)); });
}

std::vector<Span> EndsReader::Of(std::span<const Span> stored) const {
  std::vector<Span> entries;
  for (size_t file = files_.size(); file-- > 0;) {
    if (stored.empty() || !files_[file].rows.Meets({stored.front().row, stored.back().row}))
      continue;
    const size_t newer = entries.size();
    const auto reader = Open(file);
    for (int group = 0; group < std::ssize(reader->groups()); ++group) {
      const SpanReader::Group& info = reader->groups()[group];
      auto wanted = std::ranges::lower_bound(stored, info.rows.least, {}, &Span::row);
      if (wanted == stored.end() || wanted->row > info.rows.most) continue;
      const auto all = Entries(file, *reader, group);
      auto entry = std::ranges::lower_bound(*all, wanted->row, {}, &Span::row);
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
      auto entry = std::ranges::lower_bound(*all, rows.least, {}, &Span::row);
      for (; entry != all->end() && entry->row <= rows.most; ++entry) {
        if (!entry->empty() && period.Overlaps(entry->start, entry->end)) return true;
      }
    }
  }
  return false;
}

void VersionsOf(const Span& stored, std::span<const Span>& ends, std::vector<Span>& versions) {
  versions.clear();
  bool stands = !stored.empty();
  for (; !ends.empty() && ends[0].row == stored.row; ends = ends.subspan(1)) {
    if (ends[0].start == stored.start) stands = false;
    if (!ends[0].empty()) versions.push_back(ends[0]);
  }
  if (stands) versions.insert(std::ranges::lower_bound(versions, stored), stored);
}

std::vector<SpanFile> EndsWriter::Finish() {
  entries_.Seal();
  SpanWriter writer(context_, staging_, {});
  for (const PlaceRange range : entries_.Ranges(context_.tuning().slice_statements)) {
    std::vector<Span> entries = entries_.Slice(range);
    if (!std::ranges::is_sorted(entries)) std::ranges::sort(entries);
    Invariant(std::ranges::adjacent_find(entries, {}, VersionOf) == entries.end(),
              "a version gets one entry in a file of ends");
    writer.Add(WithSpans({}, {}, entries));
  }
  return writer.Finish();
}

void MergeEnds(const TableHandle& table, TableState& state, StagedFiles& staging) {
  std::vector<int64_t> sizes(state.ends.size());
  std::ranges::transform(state.ends, sizes.begin(), &SpanFile::count);
  // A row group of each file is at hand in the merge.
  const int64_t group_bytes = table.context.tuning().row_group_rows * int64_t{sizeof(Span)};
  const size_t fan_in = std::max<int64_t>(table.context.memory().merge_pieces() / group_bytes, 16);
  const size_t picked = std::min(PickMerge(sizes), fan_in);
  if (picked == 0) return;
  std::vector<EndsCursor> cursors;  // newest first
  while (cursors.size() < picked) {
    cursors.emplace_back(*table.storage, state.ends[state.ends.size() - 1 - cursors.size()]);
  }
  SpanWriter writer(table.context, staging, {});
  while (true) {
    table.context.CheckInterrupt();
    std::optional<Span> last;
    for (EndsCursor& cursor : cursors) {
      if (const Span* own = cursor.Last()) last = std::min(*own, last.value_or(*own));
    }
    if (!last) break;
    std::vector<Span> entries;
    for (EndsCursor& cursor : cursors) {
      const size_t newer = entries.size();
      cursor.MoveUpTo(*last, entries);
      Overrule(entries, newer);
    }
    writer.Add(WithSpans({}, {}, entries));
  }
  for (size_t i = 0; i < picked; ++i, state.ends.pop_back())
    staging.Discard(state.ends.back().name);
  Append(state.ends, writer.Finish());
}

}  // namespace zipchain
