// Hands out the names of new files, and removes those files unless they are kept.
#pragma once

#include <functional>
#include <mutex>

#include "base/context.h"
#include "storage/file_tree.h"

namespace zipchain {

// Safe to share between threads.
class StagedFiles {
 public:
  // Files that are meant for a commit carry its number, by which vacuum knows the hopeless ones.
  // In a folder that others write to, they also carry its `tag`, which tells them from the others'.
  StagedFiles(std::shared_ptr<FileTree> storage, int64_t commit, const std::string& tag = "");
  // In a temporary folder, which is made only if it is needed.
  explicit StagedFiles(const Context& context);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  FileTree& storage();
  std::string NewName(const std::string& folder, std::string_view ending);
  // Takes over a file that another process staged.
  void Adopt(const std::string& name);

  bool Has(const std::string& name);
  // Removes a file now, if it is one of these.
  void Discard(const std::string& name);

  // Makes the names of the files durable.
  void Sync();
  void Keep();

 private:
  std::mutex mutex_;
  std::shared_ptr<FileTree> storage_;
  std::string temp_dir_;
  std::string prefix_;  // of every name
  std::vector<std::string> names_;
};

// The number at the start of a file's name, if it has one.
std::optional<int64_t> CommitInName(std::string_view name);
std::string CommitAsName(int64_t commit);

}  // namespace zipchain
