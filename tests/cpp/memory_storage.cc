#include "cpp/memory_storage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <set>

#include "base/error.h"
#include "storage/ranged.h"

namespace zipchain::test {
namespace {

bool IsWithin(const std::string& name, const std::string& folder) {
  return folder.empty() || name == folder || name.starts_with(folder + "/");
}

}  // namespace

class MemoryStorage::Output final : public arrow::io::OutputStream {
 public:
  Output(MemoryStorage& storage, std::shared_ptr<File> file)
      : storage_(storage), file_(std::move(file)) {}

  arrow::Status Write(const void* data, int64_t bytes) override {
    return Guard([&] {
      storage_.Before("write");
      file_->content.append(static_cast<const char*>(data), bytes);
    });
  }
  arrow::Status Close() override {
    return Guard([&] {
      storage_.Before("sync");
      file_->content_synced = true;
    });
  }
  arrow::Result<int64_t> Tell() const override { return std::ssize(file_->content); }
  bool closed() const override { return file_->content_synced; }

 private:
  MemoryStorage& storage_;
  std::shared_ptr<File> file_;
};

class MemoryStorage::HeldLease final : public Lease {
 public:
  bool IsHeld() const override { return *is_held; }

  std::shared_ptr<bool> is_held = std::make_shared<bool>(true);
};

std::unique_ptr<Lease> MemoryStorage::TryLease(const std::string& folder) {
  if (!leases_[folder].expired()) return nullptr;
  auto lease = std::make_unique<HeldLease>();
  leases_[folder] = lease->is_held;
  return lease;
}

void MemoryStorage::ExpireLeases() {
  for (const auto& [folder, lease] : std::exchange(leases_, {})) {
    if (const auto is_held = lease.lock()) *is_held = false;
  }
}

MemoryStorage::MemoryStorage(const Files& files) {
  for (const auto& [name, content] : files) files_[name] = std::make_shared<File>(File{content});
}

void MemoryStorage::Before(std::string_view operation) const {
  if (hook) hook(operation);
}

MemoryStorage::Files MemoryStorage::files() {
  const std::scoped_lock lock(mutex_);
  Files files;
  for (const auto& [name, file] : files_) files[name] = file->content;
  return files;
}

MemoryStorage::Files MemoryStorage::AfterCrash(bool names_survive) {
  Files files;
  for (const auto& [name, file] : files_) {
    if (names_survive || file->name_synced) files[name] = file->content_synced ? file->content : "";
  }
  return files;
}

std::optional<FileInfo> MemoryStorage::Stat(const std::string& name) {
  ++stats;
  const std::scoped_lock lock(mutex_);
  const auto inside = files_.lower_bound(name.empty() ? "" : name + "/");
  if (inside != files_.end() && IsWithin(inside->first, name)) return FileInfo{.is_folder = true};
  if (!files_.contains(name)) return std::nullopt;
  return FileInfo{.bytes = std::ssize(files_[name]->content)};
}

std::vector<std::string> MemoryStorage::List(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  listed.push_back(folder);
  const std::string prefix = folder.empty() ? "" : folder + "/";
  std::set<std::string> names;
  for (auto file = files_.lower_bound(prefix);
       file != files_.end() && file->first.starts_with(prefix); ++file) {
    names.insert(
        file->first.substr(prefix.size(), file->first.find('/', prefix.size()) - prefix.size()));
  }
  return {names.begin(), names.end()};
}

InputBytes MemoryStorage::Open(const std::string& name, Access /*access*/) {
  const std::scoped_lock lock(mutex_);
  if (!files_.contains(name)) Fail("cannot open ", Locate(name));
  opened.push_back(name);
  const auto content = arrow::Buffer::FromString(files_[name]->content);
  return RangedFile(content->size(),
                    [counter = bytes_read, content](int64_t offset, int64_t bytes) {
                      *counter += bytes;
                      return arrow::SliceBuffer(content, offset, bytes);
                    });
}

OutputBytes MemoryStorage::Create(const std::string& name) {
  Before("create");
  const std::scoped_lock lock(mutex_);
  return std::make_shared<Output>(*this,
                                  files_[name] = std::make_shared<File>(File{"", false, false}));
}

void MemoryStorage::SyncFolder(const std::string& folder) {
  Before("sync");
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, file] : files_) file->name_synced |= Parent(name) == folder;
}

bool MemoryStorage::CreateIfAbsent(const std::string& name, std::string_view content) {
  Before("commit");
  if (const std::scoped_lock lock(mutex_);
      !files_.emplace(name, std::make_shared<File>(File{std::string(content)})).second) {
    return false;
  }
  Before("committed");
  return true;
}

void MemoryStorage::Rename(const std::string& from, const std::string& to) {
  Before("rename");
  if (!Stat(from)) Fail("cannot rename ", Locate(from));
  const std::scoped_lock lock(mutex_);
  // A file that replaces another does so in one step, so the name is never lost.
  if (files_.contains(from) && files_.contains(to))
    files_[from]->name_synced = files_[to]->name_synced;
  for (const auto& [name, file] : std::exchange(files_, {})) {
    const bool moves = IsWithin(name, from);
    if (moves || name != to) files_[moves ? to + name.substr(from.size()) : name] = file;
  }
}

void MemoryStorage::Remove(const std::string& name) {
  Before("remove");
  const std::scoped_lock lock(mutex_);
  std::erase_if(files_, [&](const auto& file) { return IsWithin(file.first, name); });
}

}  // namespace zipchain::test
