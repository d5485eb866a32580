// Goes through the row groups of some rows files in order, and opens only the files that matter.
#pragma once

#include <functional>

#include "table/rows/rows_file_reader.h"
#include "zipchain/options.h"

namespace zipchain {

class GroupWalk {
 public:
  struct Step {
    std::shared_ptr<const RowsFileReader> reader;
    int group = 0;

    const RowsFileReader::Group& info() const { return reader->groups()[group]; }
  };

  using Opener = std::function<std::shared_ptr<const RowsFileReader>(const RowsFile&)>;

  static Opener OpenerOf(std::shared_ptr<FileTree> storage) {
    return [storage = std::move(storage)](const RowsFile& file) {
      return std::make_shared<RowsFileReader>(*storage, file);
    };
  }

  // `matters` takes a RowsFile or a RowsFileReader::Group.
  //
  // The rows of the files that matter are cut into equal ranges, one for each split, and a group
  // belongs to the split that has its first row. So a split opens only the files of its range.
  template <typename Test>
  GroupWalk(Opener open, std::vector<RowsFile> files, const Test& matters, ScanSplit split = {})
      : open_(std::move(open)), files_(std::move(files)), matters_(matters) {
    std::erase_if(files_, [&](const RowsFile& file) { return !matters(file); });
    for (const RowsFile& file : files_) total_ += file.count;
    first_ = total_ * split.index / split.count;
    end_ = total_ * (split.index + 1) / split.count;
  }

  // In rows, for progress.
  int64_t done() const { return done_; }
  int64_t total() const { return total_; }

  std::optional<Step> Next() {
    while (true) {
      while (next_.reader && next_.group < std::ssize(next_.reader->groups())) {
        const Step step{next_.reader, next_.group++};
        const int64_t start = std::exchange(done_, done_ + step.info().count);
        if (first_ <= start && start < end_ && matters_(step.info())) return step;
      }
      while (next_file_ < files_.size() && done_ + files_[next_file_].count <= first_)
        done_ += files_[next_file_++].count;
      if (next_file_ == files_.size() || done_ >= end_) return std::nullopt;
      next_ = {open_(files_[next_file_++])};
    }
  }

 private:
  Opener open_;
  std::vector<RowsFile> files_;
  std::function<bool(const RowsFileReader::Group&)> matters_;
  size_t next_file_ = 0;
  Step next_;
  int64_t done_ = 0;
  int64_t total_ = 0;
  int64_t first_ = 0;
  int64_t end_ = 0;
};

}  // namespace zipchain
