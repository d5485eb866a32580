// Storage in memory that knows what has been synced, and fails on demand.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "storage/file_tree.h"

namespace zipchain::test {

class MemoryStorage final : public FileTree {
 public:
  using Files = std::map<std::string, std::string>;

  explicit MemoryStorage(const Files& files = {});

  // Is called before each change and, as "committed", after CreateIfAbsent. It may throw.
  std::function<void(std::string_view operation)> hook;

  // Takes every lease from its holder, as when that has stalled for long.
  void ExpireLeases();

  Files files();
  // What a power cut could leave: all names, or only the synced ones; no content that is not
  // synced.
  Files AfterCrash(bool names_survive);

  std::string Locate(const std::string& name) const override { return "memory/" + name; }
  std::optional<FileInfo> Stat(const std::string& name) override;
  std::vector<std::string> List(const std::string& folder) override;
  InputBytes Open(const std::string& name, Access access) override;
  OutputBytes Create(const std::string& name) override;
  void SyncFolder(const std::string& folder) override;
  bool CreateIfAbsent(const std::string& name, std::string_view content) override;
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& name) override;
  void RemoveEmptyFolder(const std::string& /*folder*/) override {}
  bool SwapsFolders() const override { return true; }
  std::unique_ptr<Lease> TryLease(const std::string& folder) override;

  // The names that have been opened for reading.
  std::vector<std::string> opened;
  // The folders that have been listed.
  std::vector<std::string> listed;
  std::atomic<int64_t> stats = 0;
  // What has been read of the opened files.
  std::shared_ptr<std::atomic<int64_t>> bytes_read = std::make_shared<std::atomic<int64_t>>(0);

 private:
  struct File {
    std::string content;
    bool content_synced = true;
    bool name_synced = true;
  };
  class Output;
  class HeldLease;

  void Before(std::string_view operation) const;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<File>> files_;
  std::map<std::string, std::weak_ptr<bool>> leases_;  // whether each is still held
};

}  // namespace zipchain::test
