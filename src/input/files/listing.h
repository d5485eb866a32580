// Finds the data files under a path, as Hive would.
#pragma once

#include <string>
#include <vector>

#include "history/time.h"
#include "input/input_unit.h"

namespace zipchain {

// A folder named NAME=VALUE, with Hive's %-escapes undone.
struct PartitionFolder {
  std::string name;
  std::string value;

  static std::optional<PartitionFolder> Named(std::string_view folder);
};

// The value of the partition whose key is NULL.
inline constexpr std::string_view kHiveNullPartition = "__HIVE_DEFAULT_PARTITION__";

// Those among the parts of a path.
std::vector<PartitionFolder> PartitionFoldersIn(std::string_view path);

// The name of the folders that are days.
std::string PartitionNameOf(const Input& input);

struct ListedFile {
  FileBytes bytes;
  std::vector<PartitionFolder> folders;  // that it is in below the path, the outermost first
  uint64_t fingerprint = 0;  // of its name below the path, its size and its time; 0 for a pipe
  std::function<bool()> has_changed = [] { return false; };  // since it was listed
  bool is_in_folder = false;                                 // rather than the path itself
};

// In the natural order of their names, without the empty ones. Standard input and pipes are copied
// to a temporary file. Refuses a missing path, one that is still being written, and the folders of
// table formats. `is_changes` is as in TableHints.
std::vector<ListedFile> ListInput(const Context& context, const std::string& path,
                                  bool is_changes = false);

// Refuses a file that has changed since it was listed.
void RequireUnchanged(const std::vector<ListedFile>& files);
// Refuses a folder without _SUCCESS, as input that has not come.
void RequireSuccessIn(const std::string& path);

}  // namespace zipchain
