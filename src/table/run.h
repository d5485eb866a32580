// Files of statements in key order: records of one width in blocks, with the first hash of each
// block in the trailer.
#pragma once

#include <span>

#include "base/cache.h"
#include "storage/staged_files.h"
#include "table/state.h"

namespace zipchain {

// Of the high words of key hashes. Work splits by these, since any range is a slice of each run.
using HashRange = Bounds<uint64_t>;

inline constexpr HashRange kAllHashes = {0, UINT64_MAX};

// The `index`th of `count` nearly equal parts.
HashRange PartOf(HashRange whole, int64_t index, int64_t count);
// Into how many parts to cut work on this many statements.
int64_t SliceCount(const Context& context, int64_t statements);

class RunWriter {
 public:
  RunWriter(const Context& context, StagedFiles& staging, std::string folder = "statements");

  // In key order, from call to call too.
  void Add(std::span<const Statement> statements);
  IndexRun Finish();

 private:
  void WriteFile();

  StagedFiles& staging_;
  std::string folder_;
  int64_t block_statements_;
  size_t file_statements_;
  std::vector<Statement> pending_;
  IndexRun run_;
};

// Opens files when they are first needed, and keeps few open. Safe to share between threads. Both
// methods append to `out`, in key order within each file.
class RunReader {
 public:
  RunReader(const Context& context, FileTree& storage, const std::vector<IndexRun>& runs,
            Access access);

  int64_t count() const { return count_; }
  void Scan(HashRange range, std::vector<Statement>& out) const;
  // Only the statements with these high words, which ascend.
  void Probe(std::span<const uint64_t> hashes, std::vector<Statement>& out) const;

 private:
  class File;
  std::shared_ptr<const File> Open(const RunFile& file) const;

  FileTree& storage_;
  Access access_;
  std::vector<RunFile> files_;
  int64_t count_ = 0;
  mutable Cache<const RunFile*, File> open_;
};

}  // namespace zipchain
