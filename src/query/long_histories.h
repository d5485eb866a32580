// The notes of the versions of keys that have many, worked out once and found by row id.
//
// A version's note comes from folding its key. A scan meets a key's versions in many batches, so
// folding it for each batch would take time by the square of its versions.
#pragma once

#include "base/cache.h"
#include "query/numbering.h"
#include "sort/fenced_file.h"

namespace zipchain {

// Safe to share between threads. The notes are in temporary files.
class LongHistories {
 public:
  // Reads the whole index.
  LongHistories(const Context& context, const StatementIndex& index, const TimeModel& time_model);

  static bool IsLong(const Context& context, std::span<const Statement> of_key);

  // Sets the notes of those of the `asked` versions that it has, and takes them from `asked`.
  void Answer(std::span<const RowInterval> versions, std::vector<size_t>& asked,
              std::span<VersionNote> notes) const;

 private:
  struct File {
    FileRef ref;
    SortKeyRange rows;
  };

  StagedFiles scratch_;
  FileTree* storage_ = nullptr;
  std::vector<File> files_;
  mutable Cache<const File*, FencedFile> open_;
};

}  // namespace zipchain
