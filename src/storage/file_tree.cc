#include "storage/file_tree.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <filesystem>

#include "base/error.h"
#include "base/plugins.h"
#include "storage/lease.h"
#include "storage/local.h"

namespace zipchain {
namespace {

// Hadoop writes file:/tmp where others write file:///tmp.
std::string WithoutFileScheme(const std::string& location) {
  if (location.starts_with("file://")) return location.substr(7);
  return location.starts_with("file:/") ? location.substr(5) : location;
}

}  // namespace

void FileTree::RemoveEmptyFolder(const std::string& folder) {
  if (List(folder).empty() && Stat(folder).value_or(FileInfo()).is_folder) Remove(folder);
}

OutputBytes FileTree::CreateLike(const std::string& name, const std::string& /*model*/) {
  return Create(name);
}

std::unique_ptr<Lease> FileTree::TryLease(const std::string& folder) {
  return TryTimedLease(*this, folder);
}

std::string FileTree::FolderName() const {
  return std::filesystem::path(Locate("") + "/").lexically_normal().parent_path().filename();
}

std::string FileTree::Read(const std::string& name) {
  const InputBytes file = Open(name, Access::kBulk);
  return Unwrap(file->ReadAt(0, Unwrap(file->GetSize())))->ToString();
}

void FileTree::Write(const std::string& name, std::string_view content) {
  const OutputBytes file = Create(name);
  Check(file->Write(content));
  Check(file->Close());
}

std::shared_ptr<FileTree> OpenFileTree(const std::string& location) {
  if (location.empty()) WrongCall("a path is empty");
  // A server's URI with a slip in it would else be shown as a missing file, password and all.
  if (LooksLikeServer(location))
    WrongCall(
        "a path looks like the address of a server; where one is taken, it is written "
        "postgresql://USER@HOST:PORT/DB, mysql://USER@HOST:PORT/DB or kafka://BROKER/TOPIC");
  if (location.starts_with("file:/")) return OpenLocal(WithoutFileScheme(location));
  if (location.find("://") == std::string::npos) return OpenLocal(location);
  using OpenRemote = void(const std::string& uri, std::shared_ptr<FileTree>& storage);
  static auto* const open_remote =
      reinterpret_cast<OpenRemote*>(PluginFunction("remote", "zipchain_open_remote"));
  std::shared_ptr<FileTree> storage;
  open_remote(location, storage);
  return storage;
}

std::string CanonicalLocation(std::string location) {
  location = WithoutFileScheme(location);
  if (location.starts_with("s3a://")) location.erase(2, 1);
  const size_t scheme = location.find("://");
  if (scheme == std::string::npos) {
    std::error_code unreachable;
    const auto whole = std::filesystem::absolute(location);
    const auto real = std::filesystem::weakly_canonical(whole, unreachable);
    return ((unreachable ? whole : real) / "").lexically_normal();
  }
  return Lower(location.substr(0, scheme + 3)) +
         (std::filesystem::path(location.substr(scheme + 3)) / "").lexically_normal().string();
}

bool IsOnObjectStore(const std::string& location) {
  return Lower(location).starts_with("s3://") || Lower(location).starts_with("s3a://");
}

std::string Child(const std::string& folder, const std::string& name) {
  if (folder.empty() || name.empty() || folder.ends_with('/')) return folder + name;
  return folder + "/" + name;
}

std::string Parent(const std::string& name) {
  const size_t slash = name.rfind('/');
  return slash == std::string::npos ? "" : name.substr(0, slash);
}

}  // namespace zipchain
