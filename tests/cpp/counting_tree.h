// A file tree that counts what is read from it and what it lists.
#pragma once

#include <arrow/io/interfaces.h>

#include <atomic>

#include "base/error.h"
#include "storage/ranged.h"
#include "storage/subtree.h"

namespace zipchain::test {

class CountingTree final : public Subtree {
 public:
  // Only the files whose names start with `prefix` count as read.
  explicit CountingTree(std::shared_ptr<FileTree> tree, std::string prefix = "")
      : Subtree(std::move(tree), ""), prefix_(std::move(prefix)) {}

  InputBytes Open(const std::string& name, Access access) override {
    InputBytes file = Subtree::Open(name, access);
    if (!name.starts_with(prefix_)) return file;
    return RangedFile(Unwrap(file->GetSize()), [this, file](int64_t offset, int64_t size) {
      bytes += size;
      return Unwrap(file->ReadAt(offset, size));
    });
  }

  std::vector<std::string> List(const std::string& folder) override {
    std::vector<std::string> names = Subtree::List(folder);
    listed += std::ssize(names);
    return names;
  }

  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> listed = 0;

 private:
  std::string prefix_;
};

}  // namespace zipchain::test
