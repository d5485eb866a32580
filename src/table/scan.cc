#include "table/scan.h"

#include <arrow/array.h>

#include <algorithm>

#include "table/ends.h"

namespace zipchain {
namespace {

// Replaces `versions` with those of one stored row, and takes its entries from the front of `ends`.
void VersionsOf(const Span& stored, std::span<const Span>& ends, std::vector<Span>& versions) {
  versions.clear();
  bool stands = !stored.empty();
  for (; !ends.empty() && ends[0].row == stored.row; ends = ends.subspan(1)) {
    if (ends[0].start == stored.start) stands = false;
    if (!ends[0].empty()) versions.push_back(ends[0]);
  }
  if (stands) versions.insert(std::ranges::lower_bound(versions, stored), stored);
}

class Scanner {
 public:
  Scanner(TableHandle table, const TableState& state, ScanSelection selection, std::string stage)
      : table_(std::move(table)),
        selection_(std::move(selection)),
        stage_(std::move(stage)),
        ends_(table_, state.ends),
        files_(selection_.files ? *selection_.files : ReadLedger(*table_.storage, state).rows) {
    std::erase_if(files_, [&](const SpanFile& file) { return !MayMatter(file); });
    for (const SpanFile& file : files_) total_ += file.count;
  }

  std::function<Batch()> Next(const std::shared_ptr<Scanner>& self) {
    while (true) {
      while (reader_ && next_group_ < std::ssize(reader_->groups())) {
        const int group = next_group_++;
        table_.context.Report(stage_, done_, total_);
        done_ += reader_->groups()[group].count;
        if (!MayMatter(reader_->groups()[group])) continue;
        return [self, reader = reader_, group] { return self->Read(*reader, group); };
      }
      if (next_file_ == files_.size()) return {};
      reader_ = std::make_shared<SpanReader>(*table_.storage, files_[next_file_++]);
      next_group_ = 0;
    }
  }

 private:
  // Of a file or a row group.
  template <typename Part>
  bool MayMatter(const Part& part) const {
    if (selection_.wanted) {
      const std::span<const Span> all = *selection_.wanted;
      const std::span within(std::ranges::lower_bound(all, part.rows.least, {}, &Span::row),
                             std::ranges::upper_bound(all, part.rows.most, {}, &Span::row));
      return std::ranges::any_of(within,
                                 [&](const Span& span) { return part.ends.Holds(span.end); }) ||
             !ends_.Of(within).empty();
    }
    return selection_.dormant || part.MayOverlap(selection_.period) ||
           ends_.MayOverlap(part.rows, selection_.period);
  }

  void Choose(const Span& stored, std::vector<Span>& versions) const {
    if (selection_.dormant) {
      if (versions.empty()) versions.push_back({stored.row, 0, 0});
    } else {
      std::erase_if(versions, [&](const Span& span) {
        return !selection_.period.Overlaps(span.start, span.end) ||
               (selection_.wanted && !std::ranges::binary_search(*selection_.wanted, span));
      });
    }
    if (selection_.keep && !versions.empty()) selection_.keep(versions);
  }

  Batch Read(const SpanReader& reader, int group) const {
    const std::vector<Span> stored = reader.ReadSpans(group);
    const std::vector<Span> entries = ends_.Of(stored);
    std::span<const Span> ends = entries;
    std::vector<Span> versions;
    std::vector<Span> spans;
    std::vector<int32_t> places;
    spans.reserve(stored.size());
    places.reserve(stored.size());
    for (int32_t i = 0; i < std::ssize(stored); ++i) {
      VersionsOf(stored[i], ends, versions);
      Choose(stored[i], versions);
      for (const Span& version : versions) {
        spans.push_back(version);
        places.push_back(i);
      }
    }
    if (spans.empty()) return nullptr;
    std::vector<Array> values = reader.ReadColumns(group, selection_.columns, places.back() + 1);
    return WithSpans(selection_.columns, Take(std::move(values), places), spans);
  }

  TableHandle table_;
  ScanSelection selection_;
  std::string stage_;
  EndsReader ends_;
  std::vector<SpanFile> files_;
  size_t next_file_ = 0;
  std::shared_ptr<SpanReader> reader_;
  int next_group_ = 0;
  int64_t done_ = 0;
  int64_t total_ = 0;
};

}  // namespace

Tasks<Batch> Scan(const TableHandle& table, const TableState& state, ScanSelection selection,
                  std::string stage) {
  auto scanner = std::make_shared<Scanner>(table, state, std::move(selection), std::move(stage));
  return [scanner] { return scanner->Next(scanner); };
}

}  // namespace zipchain
