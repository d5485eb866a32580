// What HiveFolder does around a switch of the metastore.
#include "base/error.h"
#include "history/time.h"
#include "publish/hive/folder.h"
#include "publish/hive/registration.h"

namespace zipchain {
namespace {

// These stand in `superseded` for a file that the metastore may still show, and for one with values
// that the table has forgotten.
constexpr int64_t kStillShown = -1;
constexpr int64_t kLongAgo = 0;

}  // namespace

void HiveFolder::FindPartFiles(const std::string& place, std::set<std::string>& found) {
  for (const std::string& name : listing_.Entries(place)) {
    if (IsPartFileName(name)) found.insert(Child(place, name));
    if (name.find('=') != std::string::npos) FindPartFiles(Child(place, name), found);
  }
}

void HiveFolder::PrepareSwitch(FolderRecord& record, bool forgets) {
  if (!staging_.empty()) {
    for (const std::string& above : {staging_, Parent(staging_), Child(folder_, kOwnFolder)})
      files_.SyncFolder(above);
    staging_.clear();
  }
  // An object store has no folder without a file.
  if (const std::string mark = Child(Child(folder_, kEmptyFolder), "_EMPTY");
      record.switches() && !files_.Stat(mark))
    files_.Write(mark, "");

  std::set<std::string> own = recorded_;
  std::set<std::string> shown;
  for (const auto& [day, partition] : record.partitions) {
    for (const auto& [name, bytes] : partition.files)
      shown.insert(Child(record.PlaceOf(day), name));
  }
  own.insert(shown.begin(), shown.end());
  // A version that no record lists is of a killed publish, or of a record that was lost.
  for (const std::string& version : listing_.Entries(kVersionsFolder)) {
    const std::string place = Child(kVersionsFolder, version);
    const auto next = own.lower_bound(place + "/");
    if (next != own.end() && next->starts_with(place + "/")) continue;
    FindPartFiles(place, own);
    files_.SweepTree(Child(folder_, place), [](const std::string& /*name*/) { return true; });
  }
  for (const std::string& file : own) {
    if (shown.contains(file)) {
      record.superseded.erase(file);
    } else if (record.superseded.contains(file) || files_.Stat(Child(folder_, file))) {
      int64_t& since = record.superseded.try_emplace(file, kStillShown).first->second;
      if (forgets) since = kLongAgo;
    }
  }
  for (const auto& [file, since] : record.superseded) recorded_.insert(file);
}

void HiveFolder::RemoveSuperseded(FolderRecord& record, int64_t keep) {
  const int64_t now = Now() / kSecond;
  std::set<std::string, std::greater<>> places;  // the inner ones first
  for (auto& [file, since] : record.superseded) {
    if (since == kStillShown) since = now;
  }
  std::erase_if(record.superseded, [&](const auto& entry) {
    const auto& [file, since] = entry;
    if (since != kLongAgo && now - since < keep / kSecond) return false;
    files_.Remove(Child(folder_, file));
    for (std::string place = Parent(file); !place.empty() && place != kVersionsFolder;
         place = Parent(place))
      places.insert(place);
    return true;
  });
  for (const std::string& place : places) {
    files_.RemoveEmptyFolder(Child(folder_, place));
    files_.SyncFolder(Child(folder_, Parent(place)));
  }
}

}  // namespace zipchain
