#include "sort/spill.h"

namespace zipchain {
namespace {

struct WordLayout {
  explicit WordLayout(const SpillFile& file) : words(file.words.begin(), file.words.end()) {
    for (const PackedNumber& word : words) width += static_cast<int64_t>(word.width());
  }

  std::vector<PackedNumber> words;
  int64_t width = sizeof(uint64_t);
};

// The files of one spill ascend, and a scan is within one or two of each.
int64_t SpillsAmong(const std::vector<SpillFile>& files) {
  int64_t spills = 1;
  for (size_t i = 1; i < files.size(); ++i)
    spills += int{files[i].sort_keys.least <= files[i - 1].sort_keys.most};
  return spills;
}

}  // namespace

SpillFile WriteSpill(const Context& context, StagedFiles& scratch,
                     std::span<const std::byte> records, size_t record_bytes) {
  const auto word = [&](int64_t record, size_t i) {
    return WordAt(&records[(record * record_bytes) + (i * sizeof(uint64_t))]);
  };
  SpillFile file{.count = static_cast<int64_t>(records.size() / record_bytes)};
  file.sort_keys = {word(0, 0), word(file.count - 1, 0)};
  file.words.resize((record_bytes / sizeof(uint64_t)) - 1);
  for (int64_t record = 0; record < file.count; ++record) {
    for (size_t i = 0; i < file.words.size(); ++i)
      file.words[i].Include(static_cast<int64_t>(word(record, i + 1)));
  }
  const WordLayout layout(file);
  const auto put = [&](int64_t first, int64_t count, uint8_t* at) {
    for (int64_t record = first; record < first + count; ++record) {
      std::memcpy(std::exchange(at, at + sizeof(uint64_t)), &records[record * record_bytes],
                  sizeof(uint64_t));
      for (size_t i = 0; const PackedNumber& packed : layout.words)
        packed.Put(word(record, ++i) - packed.base(), at);
    }
  };
  static_cast<FileRef&>(file) =
      WriteFencedFile(scratch.storage(), scratch.NewName("staging", ".spill"), file.count,
                      layout.width, context.tuning().block_statements, put);
  return file;
}

SpillReader::SpillReader(const Context& context, FileTree& storage, std::vector<SpillFile> files)
    : storage_(storage),
      files_(std::move(files)),
      open_((2 * SpillsAmong(files_)) + context.threads()) {}

void SpillReader::Scan(SortKeyRange range,
                       const std::function<void(std::span<const std::byte>)>& visit) const {
  constexpr size_t kWordsAtOnce = 1 << 12;
  std::vector<uint64_t> words;
  const auto flush = [&] {
    visit(std::as_bytes(std::span(words)));
    words.clear();
  };
  for (const SpillFile& file : files_) {
    if (!file.sort_keys.Meets(range)) continue;
    const WordLayout layout(file);
    open_
        .Get(&file, 1,
             [&] {
               return std::make_shared<FencedFile>(storage_, file, Access::kScattered,
                                                   layout.width);
             })
        ->Scan(range, [&](const uint8_t* at) {
          words.push_back(WordAt(std::exchange(at, at + sizeof(uint64_t))));
          for (const PackedNumber& packed : layout.words)
            words.push_back(packed.Get(at) + packed.base());
          if (words.size() >= kWordsAtOnce) flush();
        });
  }
  if (!words.empty()) flush();
}

}  // namespace zipchain
