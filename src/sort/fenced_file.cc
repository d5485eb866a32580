#include "sort/fenced_file.h"

#include "base/check.h"
#include "base/error.h"

namespace zipchain {
namespace {

constexpr int64_t kWord = sizeof(uint64_t);

// The first block from `from` on whose fence fails the test. It is near, as a rule.
template <typename Test>
int64_t Gallop(std::string_view fences, int64_t from, const Test& before) {
  const int64_t blocks = std::ssize(fences) / kWord;
  const auto passes = [&](int64_t block) { return before(WordAt(&fences[block * kWord])); };
  int64_t step = 1;
  for (; from + step <= blocks && passes(from + step - 1); step *= 2) from += step;
  for (step /= 2; step > 0; step /= 2) {
    if (from + step <= blocks && passes(from + step - 1)) from += step;
  }
  return from;
}

}  // namespace

FileRef WriteFencedFile(FileTree& storage, const std::string& name, int64_t count, int64_t width,
                        int64_t block_records,
                        const std::function<void(int64_t, int64_t, uint8_t*)>& put) {
  SealedWriter out(storage, name, block_records * width);
  std::vector<uint64_t> fences;
  std::vector<uint8_t> block((block_records * width) + kWord);
  for (int64_t first = 0; first < count; first += block_records) {
    const int64_t records = std::min(block_records, count - first);
    put(first, records, block.data());
    Check(out.Write(block.data(), records * width));
    fences.push_back(WordAt(block.data()));
  }
  Invariant(std::ranges::is_sorted(fences), "records are written in order of sort key");
  out.EndBody();
  Check(out.Write(fences.data(), std::ssize(fences) * kWord));
  return out.Finish();
}

FencedFile::FencedFile(FileTree& storage, const FileRef& file, Access access, int64_t width)
    : file_(storage, file, access), width_(width) {
  if (file.block % width != 0 || file.body % width != 0 ||
      std::ssize(file_.trailer()) != file_.blocks() * kWord) {
    file_.Damaged("its records do not fill its blocks");
  }
}

int64_t FencedFile::FirstBlock(uint64_t place, int64_t from) const {
  return std::max(
      from, Gallop(file_.trailer(), from, [place](uint64_t fence) { return fence < place; }) - 1);
}

int64_t FencedFile::EndBlock(uint64_t place, int64_t from) const {
  return Gallop(file_.trailer(), from, [place](uint64_t fence) { return fence <= place; });
}

int64_t FencedFile::Read(int64_t first, int64_t end, std::vector<uint8_t>& buffer) const {
  if (first >= end) return 0;
  buffer.resize(std::max<int64_t>(std::ssize(buffer), ((end - first) * file_.ref().block) + kWord));
  return file_.ReadBlocks(first, end, buffer.data());
}

}  // namespace zipchain
