// Goes through the row groups of some rows files in order, and opens only the files that matter.
#pragma once

#include <functional>

#include "table/rows/rows_file_reader.h"

namespace zipchain {

class GroupWalk {
 public:
  struct Step {
    std::shared_ptr<const RowsFileReader> reader;
    int group = 0;

    const RowsFileReader::Group& info() const { return reader->groups()[group]; }
  };

  // `matters` takes a RowsFile or a RowsFileReader::Group.
  template <typename Test>
  GroupWalk(std::shared_ptr<FileTree> storage, std::vector<RowsFile> files, const Test& matters)
      : storage_(std::move(storage)), files_(std::move(files)), matters_(matters) {
    std::erase_if(files_, [&](const RowsFile& file) { return !matters(file); });
    for (const RowsFile& file : files_) total_ += file.count;
  }

  // In rows, for progress.
  int64_t done() const { return done_; }
  int64_t total() const { return total_; }

  std::optional<Step> Next() {
    while (true) {
      while (next_.reader && next_.group < std::ssize(next_.reader->groups())) {
        const Step step{next_.reader, next_.group++};
        done_ += step.info().count;
        if (matters_(step.info())) return step;
      }
      if (next_file_ == files_.size()) return std::nullopt;
      next_ = {std::make_shared<RowsFileReader>(*storage_, files_[next_file_++])};
    }
  }

 private:
  std::shared_ptr<FileTree> storage_;
  std::vector<RowsFile> files_;
  std::function<bool(const RowsFileReader::Group&)> matters_;
  size_t next_file_ = 0;
  Step next_;
  int64_t done_ = 0;
  int64_t total_ = 0;
};

}  // namespace zipchain
