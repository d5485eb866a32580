#include "table/ends.h"

#include <algorithm>

#include "base/text.h"
#include "table/index.h"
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
      groups_(table_.context.memory() / 8 / int64_t{sizeof(Span)}) {}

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

void EndsWriter::Add(std::span<const Span> entries) {
  Append(pending_, entries);
  if (std::ssize(pending_) * int64_t{sizeof(Span)} > context_.memory() / 16) WriteFile();
}

void EndsWriter::WriteFile() {
  std::ranges::sort(pending_);
  SpanWriter writer(context_, staging_, {});
  writer.Add(WithSpans({}, {}, pending_));
  Append(files_, writer.Finish());
  pending_.clear();
}

std::vector<SpanFile> EndsWriter::Finish() {
  if (!pending_.empty()) WriteFile();
  return std::exchange(files_, {});
}

void MergeEnds(const TableHandle& table, TableState& state, StagedFiles& staging) {
  std::vector<int64_t> sizes(state.ends.size());
  std::ranges::transform(state.ends, sizes.begin(), &SpanFile::count);
  const size_t picked = sizes.empty() ? 0 : PickMerge(sizes, sizes.back());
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
