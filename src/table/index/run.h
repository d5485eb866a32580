// The index's files: statements in key order, as fenced files. A run is a list of them whose ranges
// of key hash follow one another. docs/format.md has the layout of a record.
#pragma once

#include <bitset>
#include <span>

#include "base/cache.h"
#include "sort/fenced_file.h"
#include "storage/staged_files.h"
#include "table/log/state.h"

namespace zipchain {

using PartSet = std::bitset<2 * kMostParts>;

class RunWriter {
 public:
  RunWriter(const Context& context, StagedFiles& staging);

  // In key order, from call to call too.
  void Add(std::span<const Statement> statements);
  IndexRun Finish();

 private:
  void WriteFile();

  StagedFiles& staging_;

  int64_t block_statements_;
  size_t file_statements_;
  std::vector<Statement> pending_;
  IndexRun run_;
};

// Opens files when they are first needed, and keeps few open. Safe to share between threads. Its
// methods append to `out`, in key order within each file.
class RunReader {
 public:
  // `probes` says how many hashes will be probed in all, if nothing will be scanned.
  RunReader(const Context& context, FileTree& storage, const std::vector<IndexRun>& runs,
            std::optional<int64_t> probes = {});

  int64_t count() const { return count_; }
  void Scan(SortKeyRange range, std::vector<Statement>& out) const;
  void ScanParts(SortKeyRange range, const PartSet& parts, std::vector<Statement>& out) const;
  // Only the statements with these high words, or within these ranges of them. They ascend.
  template <typename Place>
  void Probe(std::span<const Place> places, std::vector<Statement>& out) const;

 private:
  std::shared_ptr<const FencedFile> Open(const RunFile& file) const;

  FileTree& storage_;
  std::optional<int64_t> probes_;
  std::vector<RunFile> files_;
  int64_t count_ = 0;
  mutable Cache<const RunFile*, FencedFile> open_;
};

}  // namespace zipchain
