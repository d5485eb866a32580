#include "table/log/summaries.h"

#include <arrow/util/compression.h>

#include <cstring>

#include "base/check.h"
#include "base/error.h"
#include "table/log/merge_policy.h"

namespace zipchain {
namespace {

constexpr int64_t kWriterBytes = 16;

std::unique_ptr<arrow::util::Codec> SummariesCodec() {
  return Unwrap(arrow::util::Codec::Create(arrow::Compression::ZSTD));
}

const uint8_t* BytesIn(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

// Commits that follow one another, as a file has them but not compressed.
struct PlainSummaries {
  std::string writers;
  std::string lines;

  int64_t count() const { return std::ssize(writers) / kWriterBytes; }
};

PlainSummaries ReadPlain(FileTree& storage, const SummariesFile& ref) {
  const SealedFile file(storage, ref, Access::kBulk);
  int64_t bytes = 0;
  if (file.trailer().size() != sizeof bytes) file.Damaged("its trailer is not one word");
  std::memcpy(&bytes, file.trailer().data(), sizeof bytes);
  PlainSummaries plain{file.ReadBytes(0, ref.count() * kWriterBytes), std::string(bytes, '\0')};
  const std::string frame = file.ReadBytes(std::ssize(plain.writers), ref.body);
  Unwrap(SummariesCodec()->Decompress(std::ssize(frame), BytesIn(frame), bytes,
                                      reinterpret_cast<uint8_t*>(plain.lines.data())));
  return plain;
}

SummariesFile WritePlain(const PlainSummaries& plain, int64_t last, StagedFiles& staging) {
  constexpr int64_t kBlock = int64_t{1} << 12;
  const auto codec = SummariesCodec();
  const int64_t bytes = std::ssize(plain.lines);
  std::vector<uint8_t> frame(codec->MaxCompressedLen(bytes, BytesIn(plain.lines)));
  frame.resize(
      Unwrap(codec->Compress(bytes, BytesIn(plain.lines), std::ssize(frame), frame.data())));
  SealedWriter file(staging.storage(), staging.NewName("ledger", ".commits"), kBlock);
  Check(file.Write(plain.writers.data(), std::ssize(plain.writers)));
  Check(file.Write(frame.data(), std::ssize(frame)));
  file.EndBody();
  Check(file.Write(&bytes, sizeof bytes));
  return {file.Finish(), {last - plain.count() + 1, last}};
}

}  // namespace

std::string ReadWriter(FileTree& storage, const SummariesFile& file, int64_t commit) {
  Invariant(file.commits.Holds(commit), "a writer is looked for in the file of its commit");
  const int64_t offset = (commit - file.commits.least) * kWriterBytes;
  return SealedFile(storage, file, Access::kBulk).ReadBytes(offset, offset + kWriterBytes);
}

std::vector<CommitSummary> ReadSummaries(FileTree& storage, const SummariesFile& file) {
  const PlainSummaries plain = ReadPlain(storage, file);
  std::vector<CommitSummary> summaries;
  for (const std::string_view line : Split(plain.lines, "\n")) {
    if (!line.empty()) summaries.push_back(DecodeSummary(line));
  }
  return summaries;
}

std::vector<SummariesFile> SummariesToMerge(const TableState& state, int64_t boundary) {
  if (boundary <= state.boundary()) return {};
  std::vector<int64_t> lines;
  for (const SummariesFile& file : state.summaries) lines.push_back(file.count());
  return {state.summaries.end() - PickListMerge(lines, boundary - state.boundary()),
          state.summaries.end()};
}

void ExtendSummaries(TableState& state, int64_t boundary,
                     const std::function<TableState(int64_t commit)>& entry_of,
                     StagedFiles& staging) {
  const int64_t first = state.boundary();
  PlainSummaries plain;
  for (const SummariesFile& file : SummariesToMerge(state, boundary)) {
    const PlainSummaries older = ReadPlain(staging.storage(), file);
    plain.writers += older.writers;
    plain.lines += older.lines;
    state.summaries.pop_back();
  }
  for (int64_t commit = first; commit < boundary; ++commit) {
    TableState entry = entry_of(commit);
    entry.writer.resize(kWriterBytes, ' ');
    plain.writers += entry.writer;
    plain.lines += EncodeSummary(entry.summary) + "\n";
    if (commit + 1 == boundary || plain.count() >= kMostListLines)
      state.summaries.push_back(WritePlain(std::exchange(plain, {}), commit, staging));
  }
}

}  // namespace zipchain
