// A folder of a tree, as a tree of its own.
#pragma once

#include "storage/file_tree.h"

namespace zipchain {

class Subtree : public FileTree {
 public:
  Subtree(std::shared_ptr<FileTree> tree, std::string folder)
      : tree_(std::move(tree)), folder_(std::move(folder)) {}

  std::string Locate(const std::string& name) const override { return tree_->Locate(In(name)); }
  std::optional<FileInfo> Stat(const std::string& name) override { return tree_->Stat(In(name)); }
  std::vector<std::string> List(const std::string& name) override { return tree_->List(In(name)); }
  InputBytes Open(const std::string& name, Access access) override {
    return tree_->Open(In(name), access);
  }
  OutputBytes Create(const std::string& name) override { return tree_->Create(In(name)); }
  void SyncFolder(const std::string& name) override { tree_->SyncFolder(In(name)); }
  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    return tree_->CreateIfAbsent(In(name), content);
  }
  void Rename(const std::string& from, const std::string& to) override {
    tree_->Rename(In(from), In(to));
  }
  void Remove(const std::string& name) override { tree_->Remove(In(name)); }
  void RemoveEmptyFolder(const std::string& name) override { tree_->RemoveEmptyFolder(In(name)); }
  bool SwapsFolders() const override { return tree_->SwapsFolders(); }
  OutputBytes CreateLike(const std::string& name, const std::string& model) override {
    return tree_->CreateLike(In(name), In(model));
  }
  void MakeFolderLike(const std::string& name, const std::string& model) override {
    tree_->MakeFolderLike(In(name), In(model));
  }
  std::unique_ptr<Lease> TryLease(const std::string& name) override {
    return tree_->TryLease(In(name));
  }

 private:
  std::string In(const std::string& name) const { return Child(folder_, name); }

  std::shared_ptr<FileTree> tree_;
  std::string folder_;
};

}  // namespace zipchain
