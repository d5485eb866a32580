#include "storage/staged_files.h"

#include <algorithm>
#include <iomanip>
#include <set>

#include "base/error.h"
#include "storage/local.h"

namespace zipchain {
namespace {

constexpr int kCommitDigits = 10;

}  // namespace

StagedFiles::StagedFiles(std::shared_ptr<FileTree> storage, int64_t commit, const std::string& tag)
    : storage_(std::move(storage)),
      prefix_(Cat(CommitAsName(commit), "-", tag, tag.empty() ? "" : "-")) {}

StagedFiles::StagedFiles(const Context& context) : StagedFiles(nullptr, 0) {
  temp_dir_ = context.temp_dir();
}

StagedFiles::~StagedFiles() {
  // What cannot be removed now is left to vacuum.
  BestEffort([&] {
    for (const std::string& name : names_) storage_->Remove(name);
  });
}

FileTree& StagedFiles::storage() {
  const std::scoped_lock lock(mutex_);
  if (!storage_) storage_ = OpenScratch(temp_dir_);
  return *storage_;
}

std::string StagedFiles::NewName(const std::string& folder, std::string_view ending) {
  std::string name = Child(folder, Cat(prefix_, Hex(RandomBits()), ending));
  Adopt(name);
  return name;
}

void StagedFiles::Adopt(const std::string& name) {
  storage();
  const std::scoped_lock lock(mutex_);
  names_.push_back(name);
}

bool StagedFiles::Has(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(names_, name) > 0;
}

void StagedFiles::Discard(const std::string& name) {
  if (Has(name)) storage_->Remove(name);
  const std::scoped_lock lock(mutex_);
  std::erase(names_, name);
}

void StagedFiles::Sync() {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> folders;
  for (const std::string& name : names_) folders.insert(Parent(name));
  for (const std::string& folder : folders) storage_->SyncFolder(folder);
}

void StagedFiles::Keep() {
  const std::scoped_lock lock(mutex_);
  names_.clear();
}

std::optional<int64_t> CommitInName(std::string_view name) {
  if (name.size() <= kCommitDigits || name.starts_with('-')) return std::nullopt;
  return ParseInteger(name.substr(0, kCommitDigits));
}

std::string CommitAsName(int64_t commit) {
  return Cat(std::setw(kCommitDigits), std::setfill('0'), commit);
}

}  // namespace zipchain
