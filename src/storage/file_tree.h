// The one interface to stored bytes: a folder of files, named by paths with "/". The empty name is
// the location itself. Tests replace it to inject faults.
#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace zipchain {

using InputBytes = std::shared_ptr<arrow::io::RandomAccessFile>;
using OutputBytes = std::shared_ptr<arrow::io::OutputStream>;

enum class Access : uint8_t {
  kBulk,
  kScattered,  // many small reads of a file that never changes, so worth a local copy
  kFew,        // too few reads of such a file to be worth making the copy
};

struct FileInfo {
  bool is_folder = false;
  bool is_pipe = false;  // can be read only once
  int64_t bytes = 0;
  int64_t modified = 0;  // microseconds since 1970, in UTC
};

// From CreateIfAbsent: it did not even try, so the file is surely not there.
struct NotAttempted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename Step>
void SafeToRetry(const Step& step) try {
  step();
} catch (const std::exception& error) {
  throw NotAttempted(error.what());
}

// The right to change a folder, which one process has at a time. It ends with this object, and a
// process that is killed cannot keep it.
class Lease {
 public:
  virtual ~Lease() = default;

  // A holder that has stalled for long may have lost its lease, and never gets it back.
  virtual bool IsHeld() const = 0;
};

// All methods are safe to call from several threads, and throw an Error that names the file.
class FileTree {
 public:
  virtual ~FileTree() = default;

  // The absolute path or the URI, without credentials.
  virtual std::string Locate(const std::string& name) const = 0;

  virtual std::optional<FileInfo> Stat(const std::string& name) = 0;
  // The names directly in a folder, sorted; none if it is missing.
  virtual std::vector<std::string> List(const std::string& folder) = 0;
  virtual InputBytes Open(const std::string& name, Access access) = 0;

  // Makes missing folders. Closing makes the content durable, and SyncFolder the name.
  virtual OutputBytes Create(const std::string& name) = 0;
  virtual void SyncFolder(const std::string& folder) = 0;

  // The file appears whole and durable, or false says that the name was taken. After an error
  // either may be the case.
  virtual bool CreateIfAbsent(const std::string& name, std::string_view content) = 0;

  // Of a file or a folder. `to` is absent, or a file to be replaced.
  virtual void Rename(const std::string& from, const std::string& to) = 0;
  // Of a file, a folder with all that it holds, or nothing.
  virtual void Remove(const std::string& name) = 0;
  // Does nothing if the folder is absent or holds anything.
  virtual void RemoveEmptyFolder(const std::string& folder);
  // Whether a folder can take another's place in one rename, with the other's permissions.
  virtual bool SwapsFolders() const { return false; }

  // These two give a new file or folder the mode, group and ACL of `model`, if that exists and the
  // store has such things. What they make is never more open than the model.
  virtual OutputBytes CreateLike(const std::string& name, const std::string& model);
  virtual void MakeFolderLike(const std::string& /*folder*/, const std::string& /*model*/) {}

  // Keeps the lease's file in `folder`. Gives null if another process has the lease.
  virtual std::unique_ptr<Lease> TryLease(const std::string& folder);

  // The last part of the location.
  std::string FolderName() const;

  // A file that is replaced meanwhile is given as it was or as it is, and never as a mixture.
  virtual std::string Read(const std::string& name);
  void Write(const std::string& name, std::string_view content);
};

// A path, or a URI that starts with file://, s3://, webhdfs://, swebhdfs:// or hdfs://.
std::shared_ptr<FileTree> OpenFileTree(const std::string& location);

std::string Child(const std::string& folder, const std::string& name);
std::string Parent(const std::string& name);
// Whether Hive and Spark pass over a file or a folder of this name.
inline bool IsHidden(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.');
}

// Gives the same text for each spelling of one location, and asks no server.
std::string CanonicalLocation(std::string location);

// Whether a folder there cannot be renamed in one step.
bool IsOnObjectStore(const std::string& location);

}  // namespace zipchain
