#include "storage/local.h"

#include <arrow/io/file.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/context.h"
#include "base/error.h"
#include "history/time.h"
#include "storage/lease.h"
#include "storage/permissions.h"

namespace zipchain {
namespace {

namespace fs = std::filesystem;

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor() { Close(); }

  int fd() const { return descriptor_; }
  bool closed() const { return descriptor_ < 0; }
  // Hands the descriptor to the caller, who must close it.
  int Detach() { return std::exchange(descriptor_, -1); }
  // Returns false if the system reports an error, which is then in errno.
  bool Close() { return closed() || close(std::exchange(descriptor_, -1)) == 0; }

 private:
  int descriptor_;
};

constexpr std::string_view kScratchPrefix = "zipchain-spill-";
// Records that zipchain made a scratch folder, which its name alone does not prove.
constexpr const char* kScratchMarker = ".zipchain-scratch";

[[noreturn]] void Cannot(std::string_view verb, const std::string& path, int error = errno) {
  Fail("cannot ", verb, " ", path, ": ", std::generic_category().message(error));
}

FileDescriptor OpenDescriptor(const std::string& path, int flags, mode_t mode = 0666) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) Cannot((flags & O_CREAT) != 0 ? "create" : "open", path);
  return FileDescriptor(descriptor);
}

class LocalOutput final : public arrow::io::OutputStream {
 public:
  LocalOutput(std::string path, FileDescriptor file, bool synced)
      : path_(std::move(path)), file_(std::move(file)), synced_(synced) {}

  arrow::Status Write(const void* data, int64_t bytes) override {
    return Guard([&] {
      for (std::string_view rest(static_cast<const char*>(data), bytes); !rest.empty();) {
        const ssize_t count = write(file_.fd(), rest.data(), rest.size());
        if (count < 0 && errno != EINTR) Cannot("write", path_);
        rest.remove_prefix(std::max<ssize_t>(count, 0));
      }
      written_ += bytes;
      // Starting the disk early leaves little for the final sync to wait for.
      constexpr int64_t kStride = int64_t{8} << 20;
      if (synced_ && written_ / kStride != (written_ - bytes) / kStride) {
        sync_file_range(file_.fd(), 0, 0, SYNC_FILE_RANGE_WRITE);
      }
    });
  }

  arrow::Status Close() override {
    return Guard([&] {
      if (synced_ && !closed() && fdatasync(file_.fd()) != 0 && errno != EINVAL)
        Cannot("sync", path_);
      if (!file_.Close()) Cannot("close", path_);
    });
  }

  arrow::Result<int64_t> Tell() const override { return written_; }
  bool closed() const override { return file_.closed(); }

 private:
  std::string path_;
  FileDescriptor file_;
  bool synced_;
  int64_t written_ = 0;
};

// A lock on a file, which the system frees when its holder dies. The file goes with the lease, and
// so do the folders that were made only to hold it.
class LockedFile final : public Lease {
 public:
  LockedFile(fs::path path, FileDescriptor file, int new_folders)
      : path_(std::move(path)), file_(std::move(file)), new_folders_(new_folders) {}
  ~LockedFile() override {
    unlink(path_.c_str());
    fs::path folder = path_.parent_path();
    for (int i = 0; i < std::max(new_folders_, 1) && rmdir(folder.c_str()) == 0; ++i)
      folder = folder.parent_path();
  }

  bool IsHeld() const override { return true; }

 private:
  fs::path path_;
  FileDescriptor file_;
  int new_folders_;
};

class LocalStorage : public FileTree {
 public:
  LocalStorage(const std::string& path, Durability durability)
      : root_(fs::absolute(path).string()), synced_(durability == Durability::kSynced) {
    while (root_.size() > 1 && root_.ends_with('/')) root_.pop_back();
  }

  std::string Locate(const std::string& name) const override { return Child(root_, name); }

  std::optional<FileInfo> Stat(const std::string& name) override {
    struct stat info{};
    if (stat(Locate(name).c_str(), &info) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      Cannot("look at", Locate(name));
    }
    return FileInfo{S_ISDIR(info.st_mode), !S_ISDIR(info.st_mode) && !S_ISREG(info.st_mode),
                    info.st_size, (info.st_mtim.tv_sec * kSecond) + (info.st_mtim.tv_nsec / 1000)};
  }

  std::vector<std::string> List(const std::string& folder) override {
    const auto info = Stat(folder);
    if (!info || !info->is_folder) return {};
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(Locate(folder), error), end; !error && entry != end;
         entry.increment(error))
      names.push_back(entry->path().filename());
    if (error) Fail("cannot list ", EscapeControls(Locate(folder)), ": ", error.message());
    std::ranges::sort(names);
    return names;
  }

  InputBytes Open(const std::string& name, Access /*access*/) override {
    return Unwrap(arrow::io::ReadableFile::Open(OpenDescriptor(Locate(name), O_RDONLY).Detach()));
  }

  OutputBytes Create(const std::string& name) override {
    MakeFolder(fs::path(Locate(name)).parent_path());
    return std::make_shared<LocalOutput>(
        Locate(name), OpenDescriptor(Locate(name), O_WRONLY | O_CREAT | O_TRUNC), synced_);
  }

  OutputBytes CreateLike(const std::string& name, const std::string& model) override {
    if (!Stat(model)) return Create(name);
    MakeFolder(fs::path(Locate(name)).parent_path());
    FileDescriptor file = OpenDescriptor(Locate(name), O_WRONLY | O_CREAT | O_EXCL, 0600);
    CopyPermissions(Locate(model), file.fd());
    return std::make_shared<LocalOutput>(Locate(name), std::move(file), synced_);
  }

  void MakeFolderLike(const std::string& folder, const std::string& model) override {
    if (!Stat(model)) return;
    MakeFolder(Locate(folder), 0700);
    CopyPermissions(Locate(model), OpenDescriptor(Locate(folder), O_RDONLY).fd());
  }

  std::unique_ptr<Lease> TryLease(const std::string& folder) override {
    const std::string path = Locate(Child(folder, std::string(kLeaseName)));
    // The last holder may just be removing the folder, or the file that is opened here.
    auto new_folders = Guard([&] { return MakeFolder(Locate(folder)); });
    if (!new_folders.ok()) new_folders = MakeFolder(Locate(folder));
    FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (file.fd() < 0 && errno == ENOENT) return nullptr;
    if (file.fd() < 0) Cannot("create", path);
    if (flock(file.fd(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) Cannot("lock", path);
      return nullptr;
    }
    struct stat locked{};
    struct stat named{};
    if (fstat(file.fd(), &locked) != 0 || stat(path.c_str(), &named) != 0 ||
        locked.st_ino != named.st_ino)
      return nullptr;
    return std::make_unique<LockedFile>(path, std::move(file), *new_folders);
  }

  void SyncFolder(const std::string& folder) override { Sync(Locate(folder)); }

  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    const std::string draft = Cat(name, "-", Hex(RandomBits()), ".tmp");
    const arrow::Status written = Guard([&] { Write(draft, content); });
    const int error =
        written.ok() && link(Locate(draft).c_str(), Locate(name).c_str()) != 0 ? errno : 0;
    unlink(Locate(draft).c_str());
    SafeToRetry([&] { Check(written); });
    if (error != 0 && !Stat(name)) Cannot("create", Locate(name), error);
    // Over NFS a link that took effect may still report an error, if its reply was lost.
    const bool is_ours = error == 0 || Read(name) == content;
    if (is_ours) SyncFolder(Parent(name));
    return is_ours;
  }

  void Rename(const std::string& from, const std::string& to) override {
    MakeFolder(fs::path(Locate(to)).parent_path());
    if (rename(Locate(from).c_str(), Locate(to).c_str()) != 0) Cannot("rename to", Locate(to));
  }

  void Remove(const std::string& name) override {
    std::error_code error;
    fs::remove_all(Locate(name), error);
    if (error && Stat(name)) Cannot("remove", Locate(name), error.value());
  }

  void RemoveEmptyFolder(const std::string& folder) override { rmdir(Locate(folder).c_str()); }
  bool SwapsFolders() const override { return true; }

 private:
  void Sync(const std::string& folder) const {
    if (synced_ && fsync(OpenDescriptor(folder, O_RDONLY).fd()) != 0) Cannot("sync", folder);
  }

  // Gives the number of folders that were missing. `mode` is for the last of them.
  int MakeFolder(const fs::path& folder, mode_t mode = 0777) const {
    if (fs::is_directory(folder)) return 0;
    const int above = MakeFolder(folder.parent_path());
    if (mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) Cannot("create", folder);
    Sync(folder.parent_path());
    return above + 1;
  }

  std::string root_;
  bool synced_;
};

// Its owner holds a lock on the folder, which the system frees when the owner dies.
class ScratchStorage final : public LocalStorage {
 public:
  explicit ScratchStorage(const std::string& path)
      : LocalStorage(path, Durability::kTemporary), lock_(OpenDescriptor(path, O_RDONLY)) {
    flock(lock_.fd(), LOCK_EX);
    OpenDescriptor(Child(path, kScratchMarker), O_WRONLY | O_CREAT);
  }
  ~ScratchStorage() override {
    BestEffort([&] { LocalStorage::Remove(""); });
  }

 private:
  FileDescriptor lock_;
};

void RemoveIfAbandoned(const std::string& path) {
  const FileDescriptor lock = OpenDescriptor(path, O_RDONLY | O_NOFOLLOW);
  if (fs::exists(Child(path, kScratchMarker)) && flock(lock.fd(), LOCK_EX | LOCK_NB) == 0)
    fs::remove_all(path);
}

}  // namespace

std::shared_ptr<FileTree> OpenLocal(const std::string& path, Durability durability) {
  return std::make_shared<LocalStorage>(path, durability);
}

std::shared_ptr<FileTree> OpenScratch(const std::string& parent) {
  LocalStorage folder(parent.empty() ? fs::temp_directory_path().string() : parent,
                      Durability::kTemporary);
  for (const std::string& name : folder.List("")) {
    if (name.starts_with(kScratchPrefix))
      BestEffort([&] { RemoveIfAbandoned(folder.Locate(name)); });
  }
  fs::create_directories(folder.Locate(""));
  std::string path = folder.Locate(Cat(kScratchPrefix, "XXXXXX"));
  if (mkdtemp(path.data()) == nullptr) Cannot("create the --temp-dir folder", path);
  return std::make_shared<ScratchStorage>(path);
}

}  // namespace zipchain
