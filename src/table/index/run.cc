#include "table/index/run.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/check.h"
#include "base/error.h"

namespace zipchain {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

uint64_t FlagsOf(const Timing& timing) {
  return timing.source | (uint64_t{timing.turn} << 16) | (uint64_t{timing.revision} << 22) |
         (uint64_t{timing.delay} << 32);
}

Timing TimingOf(uint64_t value, uint64_t flags) {
  return {static_cast<int64_t>(value), flags & 0xffff, (flags >> 16) & 0x3f, (flags >> 22) & 0x3ff,
          flags >> 32};
}

class Layout {
 public:
  explicit Layout(const RunFile& file)
      : load_(file.loads),
        instant_(file.instants),
        row_(file.rows, 1),
        partial_(Bounds<int>{0, int{file.partial}}),
        overwritten_(Bounds<uint64_t>{0, file.overwritten ? RowTags::kOverwrittenBits : 0}),
        timing_(file.timings),
        timing_flags_(file.timing_flags),
        part_(file.parts) {}

  int64_t width() const {
    return static_cast<int64_t>(kFixed + load_.width() + instant_.width() + row_.width() +
                                partial_.width() + overwritten_.width() + timing_.width() +
                                timing_flags_.width() + part_.width());
  }

  void Put(const Statement& statement, uint8_t* at) const {
    std::memcpy(at, &statement.hash_high, kWord);
    std::memcpy(at + kWord, &statement.hash_low, sizeof statement.hash_low);
    std::memcpy(at + kFixed - kWord, &statement.fingerprint, kWord);
    at += kFixed;
    load_.Put(statement.load - load_.base(), at);
    instant_.Put(statement.instant - instant_.base(), at);
    row_.Put(statement.deletes() ? 0 : statement.row - row_.base(), at);
    partial_.Put(uint64_t{statement.partial}, at);
    overwritten_.Put(statement.tags.overwritten, at);
    timing_.Put(statement.timing.source == 0 ? 0 : statement.timing.value - timing_.base(), at);
    timing_flags_.Put(FlagsOf(statement.timing) - timing_flags_.base(), at);
    part_.Put(statement.tags.part - part_.base(), at);
  }

  // In place, since copying what was just written field by field stalls the processor.
  void Get(const uint8_t* at, Statement& statement) const {
    statement.hash_high = WordAt(at);
    statement.hash_low = static_cast<uint32_t>(WordAt(at + kWord));
    statement.fingerprint = WordAt(at + kFixed - kWord);
    at += kFixed;
    statement.load = static_cast<LoadId>(load_.Get(at) + load_.base());
    statement.instant = static_cast<Instant>(instant_.Get(at) + instant_.base());
    const uint64_t row = row_.Get(at);
    statement.row = row == 0 ? kNoRow : static_cast<RowId>(row + row_.base());
    statement.partial = partial_.Get(at) != 0;
    if (!has_marks_) return;
    const uint64_t overwritten = overwritten_.Get(at);
    const uint64_t timing = timing_.Get(at) + timing_.base();
    const uint64_t flags = timing_flags_.Get(at) + timing_flags_.base();
    statement.timing = flags == 0 ? Timing() : TimingOf(timing, flags);
    statement.tags = {overwritten, part_.Get(at) + part_.base()};
  }

  // `end` is that of the record.
  PartId PartBefore(const uint8_t* end) const {
    const uint8_t* at = end - part_.width();
    return static_cast<PartId>((part_.Get(at) + part_.base()) % PartSet().size());
  }

 private:
  static constexpr size_t kFixed = 20;  // the key hash and the fingerprint
  PackedNumber load_;
  PackedNumber instant_;
  PackedNumber row_;  // 0 is a deletion
  PackedNumber partial_;
  PackedNumber overwritten_;
  PackedNumber timing_;
  PackedNumber timing_flags_;
  PackedNumber part_;
  bool has_marks_ = overwritten_.width() + timing_flags_.width() + part_.width() > 0 ||
                    timing_flags_.base() > 0 || part_.base() > 0;
};

}  // namespace

RunWriter::RunWriter(const Context& context, StagedFiles& staging)
    : staging_(staging),

      block_statements_(context.tuning().block_statements),
      file_statements_(
          std::clamp<int64_t>(context.memory().index_file() / int64_t{sizeof(Statement)}, 2,
                              context.tuning().file_statements)) {}

void RunWriter::Add(std::span<const Statement> statements) {
  DebugCheckSorted(statements, &Statement::key);
  while (!statements.empty()) {
    const auto taken =
        statements.first(std::min(statements.size(), file_statements_ - pending_.size()));
    pending_.insert(pending_.end(), taken.begin(), taken.end());
    statements = statements.subspan(taken.size());
    if (pending_.size() == file_statements_) WriteFile();
  }
}

IndexRun RunWriter::Finish() {
  if (!pending_.empty()) WriteFile();
  return std::exchange(run_, {});
}

void RunWriter::WriteFile() {
  RunFile file{.count = std::ssize(pending_),
               .hashes = {pending_.front().hash_high, pending_.back().hash_high}};
  for (const Statement& statement : pending_) {
    file.loads.Include(statement.load);
    file.instants.Include(statement.instant);
    file.instants.Include(std::min(statement.own_instant(), statement.acts_at()));
    file.timing_flags.Include(FlagsOf(statement.timing));
    if (statement.timing.source != 0) file.timings.Include(statement.timing.value);
    file.partial |= statement.partial;
    file.overwritten |= statement.tags.overwritten != 0;
    file.parts.Include(statement.tags.part);
    if (!statement.deletes()) file.rows.Include(statement.row);
  }
  if (file.parts.most == kNoPart) file.parts = {};
  if (file.timings.empty()) file.timing_flags = {};
  const Layout layout(file);
  const auto put = [&](int64_t first, int64_t count, uint8_t* at) {
    for (int64_t i = 0; i < count; ++i) layout.Put(pending_[first + i], at + (i * layout.width()));
  };
  static_cast<FileRef&>(file) =
      WriteFencedFile(staging_.storage(), staging_.NewName("statements", ".run"), file.count,
                      layout.width(), block_statements_, put);
  run_.push_back(std::move(file));
  pending_.clear();
}

RunReader::RunReader(const Context& context, FileTree& storage, const std::vector<IndexRun>& runs,
                     std::optional<int64_t> probes)
    : storage_(storage), probes_(probes), open_((2 * std::ssize(runs)) + context.threads()) {
  for (const IndexRun& run : runs) files_.insert(files_.end(), run.begin(), run.end());
  count_ = CountOf(files_);
}

std::shared_ptr<const FencedFile> RunReader::Open(const RunFile& file) const {
  // A request to a remote store takes about as long as this many bytes do.
  constexpr int64_t kRequestBytes = 1 << 18;
  const bool is_sparse =
      probes_ && ExpectedIn(file.hashes, *probes_) + 2 < file.bytes / kRequestBytes;
  return open_.Get(&file, 1, [&] {
    return std::make_shared<FencedFile>(
        storage_, file, is_sparse ? Access::kFew : Access::kScattered, Layout(file).width());
  });
}

void RunReader::Scan(SortKeyRange range, std::vector<Statement>& out) const {
  for (const RunFile& file : files_) {
    if (!file.hashes.Meets(range)) continue;
    Open(file)->Scan(range, [&out, layout = Layout(file)](const uint8_t* at) {
      layout.Get(at, out.emplace_back());
    });
  }
}

void RunReader::ScanParts(SortKeyRange range, const PartSet& parts,
                          std::vector<Statement>& out) const {
  for (const RunFile& file : files_) {
    if (!file.hashes.Meets(range) || file.parts.empty()) continue;
    const Layout layout(file);
    Open(file)->Scan(range, [&, width = layout.width()](const uint8_t* at) {
      if (parts[layout.PartBefore(at + width)]) layout.Get(at, out.emplace_back());
    });
  }
}

template <typename Place>
void RunReader::Probe(std::span<const Place> places, std::vector<Statement>& out) const {
  const auto least = [](const Place& place) { return RangeOf(place).least; };
  const auto most = [](const Place& place) { return RangeOf(place).most; };
  DebugCheckSorted(places, least);
  for (const RunFile& file : files_) {
    const std::span own(std::ranges::lower_bound(places, file.hashes.least, {}, most),
                        std::ranges::upper_bound(places, file.hashes.most, {}, least));
    if (own.empty()) continue;
    Open(file)->Probe(own, [&out, layout = Layout(file)](const uint8_t* at) {
      layout.Get(at, out.emplace_back());
    });
  }
}

template void RunReader::Probe(std::span<const uint64_t>, std::vector<Statement>&) const;
template void RunReader::Probe(std::span<const SortKeyRange>, std::vector<Statement>&) const;

}  // namespace zipchain
