// Storage on one of Arrow's file systems, which have all but a way to create a file if it is
// absent.
#pragma once

#include <arrow/filesystem/type_fwd.h>

#include "remote/remote.h"

namespace zipchain {

class ArrowStorage : public FileTree {
 public:
  // `root` is the location in the file system's own terms.
  ArrowStorage(std::shared_ptr<arrow::fs::FileSystem> files, const Uri& uri, std::string root)
      : files_(std::move(files)), location_(uri.ToString()), root_(std::move(root)) {}

  std::string Locate(const std::string& name) const override { return Child(location_, name); }
  std::optional<FileInfo> Stat(const std::string& name) override;
  std::vector<std::string> List(const std::string& folder) override;
  InputBytes Open(const std::string& name, Access access) override;
  OutputBytes Create(const std::string& name) override;
  void SyncFolder(const std::string& /*folder*/) override {}
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& name) override;

 protected:
  std::string PathOf(const std::string& name) const { return Child(root_, name); }

 private:
  bool HasFolders() const;
  void Expect(const arrow::Status& status, std::string_view verb, const std::string& name) const;
  template <typename T>
  T Expect(arrow::Result<T> result, std::string_view verb, const std::string& name) const;

  std::shared_ptr<arrow::fs::FileSystem> files_;
  std::string location_;
  std::string root_;
};

}  // namespace zipchain
