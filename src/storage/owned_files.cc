#include "storage/owned_files.h"

#include <arrow/io/interfaces.h>

#include "base/check.h"
#include "base/error.h"

namespace zipchain {

OwnedFiles::OwnedFiles(std::shared_ptr<FileTree> tree, Test is_recorded)
    : Subtree(std::move(tree), ""), is_recorded_(std::move(is_recorded)) {}

OutputBytes OwnedFiles::Create(const std::string& name) {
  const auto model = models_.find(Parent(name));
  return model == models_.end() ? Subtree::Create(name) : CreateLike(name, model->second);
}

void OwnedFiles::RequireLease() const {
  if (lease_ != nullptr && !lease_->IsHeld())
    throw Error(ErrorKind::kLostRace, "this publish stalled for so long that it lost its lease");
}

void OwnedFiles::Remove(const std::string& name) {
  Invariant(is_recorded_(name), "a file that is removed is recorded as zipchain's");
  RemoveFile(name);
}

void OwnedFiles::RemoveFile(const std::string& name) {
  const auto info = Stat(name);
  RequireLease();
  if (info && !info->is_folder) Subtree::Remove(name);
}

void OwnedFiles::Sweep(const std::string& folder, const Test& is_needed) {
  for (const std::string& entry : List(folder)) {
    const std::string name = Child(folder, entry);
    if (!is_needed(name) && is_recorded_(name)) RemoveFile(name);
  }
}

void OwnedFiles::SweepTree(const std::string& folder, const Test& is_needed) {
  Sweep(folder, is_needed);
  for (const std::string& entry : List(folder)) {
    if (Stat(Child(folder, entry)).value_or(FileInfo()).is_folder)
      SweepTree(Child(folder, entry), is_needed);
  }
  RemoveEmptyFolder(folder);
}

void OwnedFiles::Move(const std::string& from, const std::string& to) {
  const bool is_taken = Stat(to).has_value();
  RequireLease();
  if (is_taken) Fail("cannot move ", Locate(from), " to ", Locate(to), ", which exists");
  Subtree::Rename(from, to);
}

void OwnedFiles::Replace(const std::string& name, const std::string& draft, const Writer& write) {
  Invariant(is_recorded_(name), "a file that is replaced is recorded as zipchain's");
  Remove(draft);
  try {
    const OutputBytes out = CreateLike(draft, name);
    write(out);
    Check(out->Close());
  } catch (const std::exception&) {
    BestEffort([&] { Remove(draft); });
    throw;
  }
  RequireLease();
  // If this fails the draft stays, since a store that replaces in two steps may have only that.
  Subtree::Rename(draft, name);
}

}  // namespace zipchain
