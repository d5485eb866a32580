// The one owner of deletion outside a table's folder.
//
// Published folders, output files and the cache lie among other people's files. There a file is
// removed or replaced only if zipchain's own record says that it wrote it, and nothing can still
// need it. Code that works in such a place gets it as an OwnedFiles, which holds every call to that
// rule. No folder is ever removed with its content: it goes when its last file has.
#pragma once

#include <functional>
#include <map>

#include "storage/subtree.h"

namespace zipchain {

class OwnedFiles final : public Subtree {
 public:
  // Is given a path within the tree.
  using Test = std::function<bool(const std::string& name)>;
  using Writer = std::function<void(const OutputBytes&)>;

  OwnedFiles(std::shared_ptr<FileTree> tree, Test is_recorded);

  // While `lease` is set, nothing is removed, moved or replaced unless it is still held.
  void DependOn(const Lease* lease) { lease_ = lease; }

  // From now on, a file that is created in one of these folders gets its model's permissions.
  void CreateFilesLike(std::map<std::string, std::string> models) { models_ = std::move(models); }
  OutputBytes Create(const std::string& name) override;

  // Removes the recorded files that lie directly in `folder` and are not needed.
  void Sweep(const std::string& folder, const Test& is_needed);
  // The same at every depth. Then it removes each folder that is left empty, `folder` too.
  void SweepTree(const std::string& folder, const Test& is_needed);

  // Moves a file or a folder, whoever wrote it, to a name that must be free. So nothing is lost.
  void Move(const std::string& from, const std::string& to);
  // Writes `draft` with the permissions of `name`, and renames it over that. Both must be recorded.
  void Replace(const std::string& name, const std::string& draft, const Writer& write);

  // These two let code that knows any FileTree, such as StagedFiles, work here under the same rule.
  void Remove(const std::string& name) override;
  void Rename(const std::string& from, const std::string& to) override { Move(from, to); }

 private:
  void RequireLease() const;
  void RemoveFile(const std::string& name);

  Test is_recorded_;
  const Lease* lease_ = nullptr;
  std::map<std::string, std::string> models_;
};

}  // namespace zipchain
