#include "table/run.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"

namespace zipchain {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

uint64_t WordAt(const void* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, kWord);
  return word;
}

// A number stored as its distance from a base, in as few bytes as the file's greatest needs.
class Field {
 public:
  template <typename T>
  explicit Field(Bounds<T> bounds, uint64_t spare = 0)
      : base_(bounds.empty() ? 0 : static_cast<uint64_t>(bounds.least) - spare),
        width_(bounds.empty()
                   ? 0
                   : (std::bit_width(static_cast<uint64_t>(bounds.most) - base_) + 7) / 8),
        mask_(width_ == kWord ? UINT64_MAX : (uint64_t{1} << (8 * width_)) - 1) {}

  size_t width() const { return width_; }
  uint64_t base() const { return base_; }

  // Both touch a whole word, so buffers have one to spare.
  void Put(uint64_t distance, uint8_t*& at) const {
    std::memcpy(at, &distance, kWord);
    at += width_;
  }
  uint64_t Get(const uint8_t*& at) const { return WordAt(std::exchange(at, at + width_)) & mask_; }

 private:
  uint64_t base_;
  size_t width_;
  uint64_t mask_;
};

class Layout {
 public:
  explicit Layout(const RunFile& file)
      : load_(file.loads), instant_(file.instants), row_(file.rows, 1) {}

  int64_t width() const {
    return static_cast<int64_t>(kFixed + load_.width() + instant_.width() + row_.width());
  }

  void Put(const Statement& statement, uint8_t* at) const {
    std::memcpy(at, &statement.hash_high, kWord);
    std::memcpy(at + kWord, &statement.hash_low, sizeof statement.hash_low);
    std::memcpy(at + kFixed - kWord, &statement.fingerprint, kWord);
    at += kFixed;
    load_.Put(statement.load - load_.base(), at);
    instant_.Put(statement.instant - instant_.base(), at);
    row_.Put(statement.deletes() ? 0 : statement.row - row_.base(), at);
  }

  Statement Get(const uint8_t* at) const {
    Statement statement{.hash_high = WordAt(at),
                        .hash_low = static_cast<uint32_t>(WordAt(at + kWord)),
                        .fingerprint = WordAt(at + kFixed - kWord)};
    at += kFixed;
    statement.load = static_cast<LoadId>(load_.Get(at) + load_.base());
    statement.instant = static_cast<Instant>(instant_.Get(at) + instant_.base());
    const uint64_t row = row_.Get(at);
    statement.row = row == 0 ? kNoRow : static_cast<RowId>(row + row_.base());
    return statement;
  }

 private:
  static constexpr size_t kFixed = 20;  // the key hash and the fingerprint
  Field load_;
  Field instant_;
  Field row_;  // 0 is a deletion
};

}  // namespace

HashRange PartOf(HashRange whole, int64_t index, int64_t count) {
  __extension__ using Wide = unsigned __int128;
  const auto edge = [&](int64_t i) {
    return whole.least + static_cast<uint64_t>((Wide{whole.most - whole.least} + 1) * i / count);
  };
  return {edge(index), edge(index + 1) - 1};
}

int64_t SliceCount(const Context& context, int64_t statements) {
  const int64_t slice = context.tuning().slice_statements;
  // Smaller slices keep every thread busy on a small load.
  const int64_t shared = std::min<int64_t>(16 * statements / slice, int64_t{4} * context.threads());
  return std::max(statements / slice, shared) + 1;
}

RunWriter::RunWriter(const Context& context, StagedFiles& staging, std::string folder)
    : staging_(staging),
      folder_(std::move(folder)),
      block_statements_(context.tuning().block_statements),
      file_statements_(std::clamp<int64_t>(context.memory() / 16 / int64_t{sizeof(Statement)}, 2,
                                           context.tuning().file_statements)) {}

void RunWriter::Add(std::span<const Statement> statements) {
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
    if (!statement.deletes()) file.rows.Include(statement.row);
  }
  const Layout layout(file);
  SealedWriter out(staging_.storage(), staging_.NewName(folder_, ".run"),
                   block_statements_ * layout.width());
  std::vector<uint64_t> fences;
  std::vector<uint8_t> block((block_statements_ * layout.width()) + kWord);
  for (int64_t first = 0; first < file.count; first += block_statements_) {
    const int64_t count = std::min(block_statements_, file.count - first);
    for (int64_t i = 0; i < count; ++i) layout.Put(pending_[first + i], &block[i * layout.width()]);
    Check(out.Write(block.data(), count * layout.width()));
    fences.push_back(pending_[first].hash_high);
  }
  out.EndBody();
  Check(out.Write(fences.data(), static_cast<int64_t>(fences.size() * kWord)));
  static_cast<FileRef&>(file) = out.Finish();
  run_.push_back(std::move(file));
  pending_.clear();
}

class RunReader::File {
 public:
  File(FileTree& storage, const RunFile& file, Access access)
      : file_(storage, file, access), layout_(file), fences_(file_.trailer().data()) {
    if (file.block % layout_.width() != 0 || file.body % layout_.width() != 0 ||
        file_.trailer().size() != file_.blocks() * kWord) {
      file_.Damaged("its records do not fill its blocks");
    }
  }

  void Scan(HashRange range, std::vector<Statement>& out) const {
    std::vector<uint8_t> buffer;
    const int64_t first = FirstBlock(range.least, 0);
    Visit(first, EndBlock(range.most, first), buffer, [&](const uint8_t* record) {
      if (range.Holds(WordAt(record))) out.push_back(layout_.Get(record));
    });
  }

  void Probe(std::span<const uint64_t> hashes, std::vector<Statement>& out) const {
    // Reading through a gap this small costs less than another call.
    constexpr int64_t kGap = 3;
    constexpr int64_t kLongest = 128;
    std::vector<uint8_t> buffer;
    int64_t next = hashes.empty() ? 0 : FirstBlock(hashes[0], 0);
    while (!hashes.empty()) {
      const int64_t first = next;
      int64_t end = first;
      size_t count = 0;
      while (count < hashes.size() && next <= end + kGap && end - first < kLongest) {
        end = EndBlock(hashes[count++], next);
        if (count < hashes.size()) next = FirstBlock(hashes[count], next);
      }
      size_t wanted = 0;
      Visit(first, end, buffer, [&](const uint8_t* record) {
        const uint64_t hash = WordAt(record);
        while (wanted + 1 < count && hashes[wanted] < hash) ++wanted;
        if (hashes[wanted] == hash) out.push_back(layout_.Get(record));
      });
      hashes = hashes.subspan(count);
    }
  }

 private:
  // The first block from `from` on whose fence fails the test. It is near, as a rule.
  template <typename Test>
  int64_t Gallop(int64_t from, const Test& before) const {
    const int64_t blocks = file_.blocks();
    const auto passes = [&](int64_t block) { return before(WordAt(fences_ + (block * kWord))); };
    int64_t step = 1;
    for (; from + step <= blocks && passes(from + step - 1); step *= 2) from += step;
    for (step /= 2; step > 0; step /= 2) {
      if (from + step <= blocks && passes(from + step - 1)) from += step;
    }
    return from;
  }
  int64_t FirstBlock(uint64_t hash, int64_t from) const {
    return std::max(from, Gallop(from, [hash](uint64_t fence) { return fence < hash; }) - 1);
  }
  int64_t EndBlock(uint64_t hash, int64_t from) const {
    return Gallop(from, [hash](uint64_t fence) { return fence <= hash; });
  }

  template <typename Body>
  void Visit(int64_t first, int64_t end, std::vector<uint8_t>& buffer, const Body& body) const {
    if (first >= end) return;
    buffer.resize(std::max(buffer.size(), ((end - first) * file_.ref().block) + kWord));
    const int64_t bytes = file_.ReadBlocks(first, end, buffer.data());
    for (int64_t at = 0, width = layout_.width(); at < bytes; at += width) body(&buffer[at]);
  }

  SealedFile file_;
  Layout layout_;
  const char* fences_;
};

RunReader::RunReader(const Context& context, FileTree& storage, const std::vector<IndexRun>& runs,
                     Access access)
    : storage_(storage), access_(access), open_((2 * std::ssize(runs)) + context.threads()) {
  for (const IndexRun& run : runs) files_.insert(files_.end(), run.begin(), run.end());
  count_ = CountOf(files_);
}

std::shared_ptr<const RunReader::File> RunReader::Open(const RunFile& file) const {
  return open_.Get(&file, 1, [&] { return std::make_shared<File>(storage_, file, access_); });
}

void RunReader::Scan(HashRange range, std::vector<Statement>& out) const {
  for (const RunFile& file : files_) {
    if (file.hashes.Meets(range)) Open(file)->Scan(range, out);
  }
}

void RunReader::Probe(std::span<const uint64_t> hashes, std::vector<Statement>& out) const {
  for (const RunFile& file : files_) {
    const auto first = std::ranges::lower_bound(hashes, file.hashes.least);
    const auto end = std::upper_bound(first, hashes.end(), file.hashes.most);
    if (first != end) Open(file)->Probe({first, end}, out);
  }
}

}  // namespace zipchain
