#include "follow/progress.h"

#include "base/error.h"
#include "base/fields.h"
#include "table/log/ledger.h"

namespace zipchain {
namespace {

const std::string kProgressFile = Child(kFollowFolder, "progress.json");

}  // namespace

void Fields(auto& io, Is<FollowProgress> auto& progress) {
  io.Optional("source", progress.source);
  io.Optional("slot", progress.slot);
  io.Optional("load", progress.load);
  io.Optional("base", progress.base);
  io.Optional("position", progress.position);
  io.Optional("complete_until", progress.complete_until);
}

std::optional<Load> LastFollowedLoad(FileTree& storage, const TableState& state) {
  return LastLoad(storage, state, [](const Load& load) { return load.position.contains("log"); });
}

FollowProgress ReadProgress(FileTree& storage) {
  if (!storage.Stat(kProgressFile)) return {};
  const std::string text = storage.Read(kProgressFile);
  return Guard([&] { return Json::parse(text).get<FollowProgress>(); }).ValueOr(FollowProgress());
}

void WriteProgress(FileTree& storage, const FollowProgress& progress) {
  const std::string draft = kProgressFile + ".tmp";
  storage.Write(draft, Json(progress).dump() + "\n");
  storage.Rename(draft, kProgressFile);
  storage.SyncFolder(kFollowFolder);
}

}  // namespace zipchain
