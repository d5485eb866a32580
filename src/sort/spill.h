// Sorted records that did not fit in memory, as files that know nothing of the records' type. Each
// word is packed into the bytes that its file needs, so a word that hardly varies costs little.
#pragma once

#include "base/cache.h"
#include "sort/fenced_file.h"
#include "storage/staged_files.h"

namespace zipchain {

struct SpillFile : FileRef {
  int64_t count = 0;
  SortKeyRange sort_keys;
  std::vector<Bounds<int64_t>> words;  // of each word after the sort key
};

// `records` is not empty, and in order of sort key.
SpillFile WriteSpill(const Context& context, StagedFiles& scratch,
                     std::span<const std::byte> records, size_t record_bytes);

// Keeps few files open. Safe to share between threads.
class SpillReader {
 public:
  SpillReader(const Context& context, FileTree& storage, std::vector<SpillFile> files);

  // Gives the records within the range, a few at a time.
  void Scan(SortKeyRange range, const std::function<void(std::span<const std::byte>)>& visit) const;

 private:
  FileTree& storage_;
  std::vector<SpillFile> files_;
  mutable Cache<const SpillFile*, FencedFile> open_;
};

}  // namespace zipchain
