#include "publish/publish.h"

#include <filesystem>

#include "base/error.h"
#include "publish/record.h"
#include "publish/target.h"

namespace zipchain {
namespace {

void RequireOwnPlace(const TableHandle& table, const PublishedFolder& destination) {
  const std::string folder = destination.parent->Locate(destination.name);
  const std::string theirs = CanonicalLocation(folder);
  const std::string own = CanonicalLocation(table.storage->Locate(""));
  const auto is_within = [&](const char* part) { return theirs.starts_with(own + part + "/"); };
  if (own.starts_with(theirs) || std::ranges::any_of(kTableFolders, is_within))
    WrongCall("the published folder must not be the table's, hold it, or be one of its folders");
  // Credentials for an object store may allow nothing but what lies below the folder's name.
  if (!destination.parent->SwapsFolders()) return;
  const auto info = destination.parent->Stat(destination.name);
  if (info && !info->is_folder) WrongCall(folder, " is a file; name a folder");
}

const Target& TargetFor(const PublishedFolder& destination, const PublishOptions& options) {
  Subtree folder(destination.parent, destination.name);
  const auto record = ReadRecord(folder, "", options.adopt);
  if (record && !record->is_blank()) return TargetOf(record->shape);
  for (const Target* target : Targets()) {
    if (target->Recognizes(folder)) return *target;
  }
  return TargetNamed(options.format.empty() ? FolderShape().format : options.format);
}

}  // namespace

PublishedFolder PublishedFolder::At(const std::string& location) {
  std::string path = OpenFileTree(location)->Locate("");
  const size_t scheme = path.find("://");
  // A link is followed, so that its target is swapped and not the link.
  if (scheme == std::string::npos) path = std::filesystem::weakly_canonical(path).string();
  while (path.ends_with('/')) path.pop_back();
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos || (scheme != std::string::npos && slash < scheme + 3)) {
    WrongCall("publish needs a folder of its own, not ", Quoted(location));
  }
  return {OpenFileTree(path.substr(0, slash + 1)), path.substr(slash + 1)};
}

PublishResult Publish(const TableHandle& table, const PublishedFolder& destination,
                      const PublishOptions& options) {
  constexpr int kMostPublishes = 10;
  RequireOwnPlace(table, destination);
  for (int tries = 0; tries < kMostPublishes; ++tries) {
    const int64_t began = table.log().HeadNumber();
    auto result = Guard(
        [&] { return TargetFor(destination, options).TryPublish(table, destination, options); });
    if (result.ok() && *result) return **std::move(result);
    // A commit that vacuum took away meanwhile is one more way to be overtaken.
    const auto is_vacuumed = [&] { return table.log().Head().horizon > began; };
    if (!result.ok() &&
        (ReasonOf(result.status()) != "failed" || !Guard(is_vacuumed).ValueOr(false)))
      Check(result.status());
  }
  throw Error(ErrorKind::kLostRace,
              Cat("other writers to ", destination.parent->Locate(destination.name), " were first ",
                  kMostPublishes, " times; publish again"));
}

bool IsPublished(const PublishedFolder& destination) {
  const auto record = ReadRecord(*destination.parent, destination.name);
  return record && !record->is_blank();
}

std::string SomeNames(std::vector<std::string> names) {
  for (std::string& name : names) name = Cat("'", name, "'");
  return SomeOf(names, 3);
}

}  // namespace zipchain
