#include "table/statement_sorter.h"

#include <algorithm>

namespace zipchain {

StatementSorter::StatementSorter(Context context, StagedFiles& scratch,
                                 std::vector<IndexRun> spilled)
    : context_(std::move(context)),
      scratch_(scratch),
      capacity_(context_.memory() * 3 / 10 / int64_t{sizeof(Statement)}),
      // A segment is sorted within the processor's cache.
      segment_size_(std::clamp<int64_t>(capacity_ / 8 / context_.threads(), 1, 1 << 17)),
      filling_(context_.threads()),
      spilled_(std::move(spilled)) {
  for (const IndexRun& run : spilled_) count_ += CountOf(run);
}

void StatementSorter::Add(int worker, std::span<const Statement> statements) {
  Segment& segment = filling_[worker];
  segment.insert(segment.end(), statements.begin(), statements.end());
  if (segment.size() < segment_size_) return;
  Segment next;
  next.reserve(segment.size());
  Close(std::exchange(segment, std::move(next)));
}

void StatementSorter::Close(Segment segment) {
  if (segment.empty()) return;
  SortByKey(segment);
  const std::scoped_lock lock(mutex_);
  in_memory_ += std::ssize(segment);
  count_ += std::ssize(segment);
  segments_.push_back(std::move(segment));
  if (in_memory_ > capacity_) Spill();
}

void StatementSorter::Spill() {
  RunWriter writer(context_, scratch_, "staging");
  const int64_t slices = SliceCount(context_, in_memory_);
  for (int64_t slice = 0; slice < slices; ++slice) {
    context_.CheckInterrupt();
    std::vector<Statement> statements;
    SliceSegments(PartOf(kAllHashes, slice, slices), statements);
    SortByKey(statements);
    writer.Add(statements);
  }
  spilled_.push_back(writer.Finish());
  segments_.clear();
  in_memory_ = 0;
}

void StatementSorter::Seal() {
  for (Segment& segment : filling_) Close(std::exchange(segment, {}));
  if (!spilled_.empty())
    reader_.emplace(context_, scratch_.storage(), spilled_, Access::kScattered);
}

std::vector<IndexRun> StatementSorter::SpillAll() {
  Seal();
  if (in_memory_ > 0) Spill();
  return spilled_;
}

void StatementSorter::SliceSegments(HashRange range, std::vector<Statement>& out) const {
  for (const Segment& segment : segments_) {
    const auto first = std::ranges::lower_bound(segment, range.least, {}, &Statement::hash_high);
    const auto end =
        std::ranges::upper_bound(first, segment.end(), range.most, {}, &Statement::hash_high);
    out.insert(out.end(), first, end);
  }
}

std::vector<Statement> StatementSorter::Slice(HashRange range) const {
  std::vector<Statement> statements;
  const double share = static_cast<double>(range.most - range.least) * 0x1p-64;
  statements.reserve(static_cast<size_t>(1.1 * share * static_cast<double>(count_)));
  SliceSegments(range, statements);
  if (reader_) reader_->Scan(range, statements);
  SortByKey(statements);
  return statements;
}

}  // namespace zipchain
