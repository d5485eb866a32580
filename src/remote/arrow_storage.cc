#include "remote/arrow_storage.h"

#include <arrow/filesystem/filesystem.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"

namespace zipchain {
namespace {

// Arrow's Move replaces what is there, so it cannot commit.
class LibHdfsStorage final : public ArrowStorage {
 public:
  using ArrowStorage::ArrowStorage;

  bool CreateIfAbsent(const std::string& /*name*/, std::string_view /*content*/) override {
    throw NotAttempted(
        "libhdfs cannot commit; name the cluster's configuration in HADOOP_CONF_DIR, or give the "
        "table as webhdfs://NAMENODE:9870/PATH");
  }
};

}  // namespace

void ArrowStorage::Expect(const arrow::Status& status, std::string_view verb,
                          const std::string& name) const {
  if (!status.ok()) Fail("cannot ", verb, " ", Locate(name), ": ", status.message());
}

template <typename T>
T ArrowStorage::Expect(arrow::Result<T> result, std::string_view verb,
                       const std::string& name) const {
  Expect(result.status(), verb, name);
  return std::move(result).ValueUnsafe();
}

bool ArrowStorage::HasFolders() const { return files_->type_name() != "s3"; }

std::optional<FileInfo> ArrowStorage::Stat(const std::string& name) {
  const arrow::Result<arrow::fs::FileInfo> found = files_->GetFileInfo(PathOf(name));
  // Credentials that are held to PATH/* may list PATH, but not ask whether it is an object.
  if (!found.ok() && found.status().message().find("ACCESS_DENIED") != std::string::npos) {
    const auto names = Guard([&] { return List(name); });
    if (names.ok() && !names->empty()) return FileInfo{.is_folder = true};
    if (names.ok() && name.empty()) return std::nullopt;
  }
  const arrow::fs::FileInfo info = Expect(found, "look at", name);
  if (info.type() == arrow::fs::FileType::NotFound) return std::nullopt;
  return FileInfo{.is_folder = info.IsDirectory(),
                  .bytes = info.size(),
                  .modified = info.mtime().time_since_epoch() / std::chrono::microseconds(1)};
}

std::vector<std::string> ArrowStorage::List(const std::string& folder) {
  arrow::fs::FileSelector selector;
  selector.base_dir = PathOf(folder);
  selector.allow_not_found = true;
  std::vector<std::string> names;
  for (const auto& info : Expect(files_->GetFileInfo(selector), "list", folder))
    names.push_back(info.base_name());
  std::ranges::sort(names);
  return names;
}

InputBytes ArrowStorage::Open(const std::string& name, Access access) {
  if (access != Access::kBulk) return OpenCached(*this, name, access);
  return Expect(files_->OpenInputFile(PathOf(name)), "open", name);
}

OutputBytes ArrowStorage::Create(const std::string& name) {
  return Expect(files_->OpenOutputStream(PathOf(name)), "create", name);
}

void ArrowStorage::Rename(const std::string& from, const std::string& to) {
  if (HasFolders()) {
    Expect(files_->CreateDir(Parent(PathOf(to))), "create", to);
    Expect(files_->Move(PathOf(from), PathOf(to)), "rename", from);
    return;
  }
  if (Stat(from).value_or(FileInfo()).is_folder) {
    for (const std::string& name : List(from)) Rename(Child(from, name), Child(to, name));
    return RemoveEmptyFolder(from);
  }
  Expect(files_->CopyFile(PathOf(from), PathOf(to)), "copy", from);
  Remove(from);
}

void ArrowStorage::Remove(const std::string& name) {
  const auto info = Stat(name);
  if (!info) return;
  const arrow::Status status =
      info->is_folder ? files_->DeleteDir(PathOf(name)) : files_->DeleteFile(PathOf(name));
  // Another may have removed it, and some stores show a folder for a while after its last file.
  if (!status.ok() && Stat(name).has_value() && !(info->is_folder && List(name).empty()))
    Expect(status, "remove", name);
}

std::shared_ptr<FileTree> OpenLibHdfs(const Uri& uri) {
  const auto files = arrow::fs::FileSystemFromUri("hdfs://" + uri.authority + "/");
  if (!files.ok()) {
    Fail("cannot reach ", uri.ToString(), " through libhdfs (",
         files.status().message().substr(0, 100),
         "); WebHDFS needs no library, so name the cluster's configuration in HADOOP_CONF_DIR, or "
         "give the path as webhdfs://NAMENODE:9870/",
         uri.path);
  }
  return std::make_shared<LibHdfsStorage>(*files, uri, "/" + uri.path);
}

}  // namespace zipchain
