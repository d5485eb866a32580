// A real folder on which a test can stall or kill a publish at any change.
#pragma once

#include "cpp/memory_storage.h"
#include "storage/local.h"
#include "storage/subtree.h"

namespace zipchain::test {

class FaultyDisk final : public Subtree {
 public:
  // Without `swaps_folders` a publish treats it as an object store.
  explicit FaultyDisk(bool swaps_folders) : FaultyDisk(OpenScratch(""), swaps_folders) {}

  // Is called before each change. It may throw.
  std::function<void()> hook;
  // The same folder for the rest of the world, which meets no faults.
  FileTree& plain() { return *plain_; }
  void ExpireLeases() { leases_.ExpireLeases(); }

  MemoryStorage::Files files(const std::string& folder = "") {
    MemoryStorage::Files all;
    for (const std::string& entry : plain_->List(folder)) {
      const std::string name = Child(folder, entry);
      if (plain_->Stat(name).value_or(FileInfo()).is_folder) {
        all.merge(files(name));
      } else {
        all[name] = plain_->Read(name);
      }
    }
    return all;
  }

  OutputBytes Create(const std::string& name) override { return Changing().Create(name); }
  OutputBytes CreateLike(const std::string& name, const std::string& model) override {
    return Changing().CreateLike(name, model);
  }
  void MakeFolderLike(const std::string& name, const std::string& model) override {
    Changing().MakeFolderLike(name, model);
  }
  void SyncFolder(const std::string& /*name*/) override { Changing(); }
  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    const bool created = Changing().CreateIfAbsent(name, content);
    Changing();
    return created;
  }
  void Rename(const std::string& from, const std::string& to) override {
    Changing().Rename(from, to);
  }
  void Remove(const std::string& name) override { Changing().Remove(name); }
  void RemoveEmptyFolder(const std::string& name) override { Changing().RemoveEmptyFolder(name); }
  bool SwapsFolders() const override { return swaps_folders_; }
  std::unique_ptr<Lease> TryLease(const std::string& folder) override {
    return leases_.TryLease(folder);
  }

 private:
  FaultyDisk(const std::shared_ptr<FileTree>& plain, bool swaps_folders)
      : Subtree(plain, ""), plain_(plain), swaps_folders_(swaps_folders) {}

  FileTree& Changing() {
    if (hook) hook();
    return *plain_;
  }

  std::shared_ptr<FileTree> plain_;
  bool swaps_folders_;
  MemoryStorage leases_;
};

}  // namespace zipchain::test
