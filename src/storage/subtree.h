// A folder of a tree, as a tree of its own.
#pragma once

#include "storage/file_tree.h"

namespace zipchain {

class Subtree : public FileTree {
 public:
  Subtree(std::shared_ptr<FileTree> tree, std::string folder)
      : tree_(std::move(tree)), folder_(std::move(folder)) {}

  std::string Locate(const std::string& name) const override {
    return TreeOf(name)->Locate(In(name));
  }
  std::optional<FileInfo> Stat(const std::string& name) override {
    return TreeOf(name)->Stat(In(name));
  }
  std::vector<std::string> List(const std::string& name) override {
    return TreeOf(name)->List(In(name));
  }
  InputBytes Open(const std::string& name, Access access) override {
    return TreeOf(name)->Open(In(name), access);
  }
  std::string Read(const std::string& name) override { return TreeOf(name)->Read(In(name)); }
  OutputBytes Create(const std::string& name) override { return TreeOf(name)->Create(In(name)); }
  void SyncFolder(const std::string& name) override { TreeOf(name)->SyncFolder(In(name)); }
  bool CreateIfAbsent(const std::string& name, std::string_view content) override {
    return TreeOf(name)->CreateIfAbsent(In(name), content);
  }
  void Rename(const std::string& from, const std::string& to) override {
    TreeOf(from)->Rename(In(from), In(to));
  }
  void Remove(const std::string& name) override { TreeOf(name)->Remove(In(name)); }
  void RemoveEmptyFolder(const std::string& name) override {
    TreeOf(name)->RemoveEmptyFolder(In(name));
  }
  bool SwapsFolders() const override { return TreeOf("")->SwapsFolders(); }
  OutputBytes CreateLike(const std::string& name, const std::string& model) override {
    return TreeOf(name)->CreateLike(In(name), In(model));
  }
  void MakeFolderLike(const std::string& name, const std::string& model) override {
    TreeOf(name)->MakeFolderLike(In(name), In(model));
  }
  std::unique_ptr<Lease> TryLease(const std::string& name) override {
    return TreeOf(name)->TryLease(In(name));
  }

 protected:
  // A subclass may keep some names in another tree, or open its tree anew.
  virtual std::shared_ptr<FileTree> TreeOf(const std::string& /*name*/) const { return tree_; }

 private:
  std::string In(const std::string& name) const { return Child(folder_, name); }

  std::shared_ptr<FileTree> tree_;
  std::string folder_;
};

}  // namespace zipchain
