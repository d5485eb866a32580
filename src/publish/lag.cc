#include "publish/lag.h"

#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/target.h"
#include "table/receipts.h"

namespace zipchain {
namespace {

constexpr const char* kOfPublish = "publish-";

std::string NameOfReceipt(const std::string& location, const PublishOptions& options) {
  return kOfPublish +
         Hex(HashBytes(location.empty() ? Cat(options.catalog, " ", Lower(options.name))
                                        : CanonicalLocation(location)));
}

bool IsUpkeepAloneSince(const TableHandle& table, const TableState& state, int64_t commit) {
  for (int64_t later = state.commit(); later > commit; --later) {
    const std::string operation = table.log().SummaryOf(state, later).operation;
    if (operation != kCompaction && operation != "vacuum") return false;
  }
  return true;
}

// Throws the wrong call of a publish, if the folder cannot take the options at all.
void RequireShape(const TableHandle& table, const TableState& state, const FolderRecord& record,
                  PublishOptions options) {
  options.current |= record.shape.current;
  const FolderShape wanted =
      ShapeFor(state.definition.OrDeclared(), options, KnownShape(record, *table.storage, state));
  if (wanted.current != record.shape.current ||
      wanted.schema()->field_names() != record.shape.schema()->field_names())
    Fail("it does not show the columns or the versions that its settings ask for");
}

void RequireUpToDate(const TableHandle& table, const TableState& state, const std::string& location,
                     PublishOptions options) {
  const Json receipt = ReadReceipt(*table.storage, NameOfReceipt(location, options));
  if (receipt.contains("error")) Fail("its last publish failed: ", receipt.value("error", ""));
  const PublishedFolder folder = FindPublished(table, location, options);
  const std::optional<FolderRecord> record = ReadRecord(*folder.parent, folder.name);
  if (!record || record->is_blank()) Fail("it has not been published");
  const CommitId shown = TargetOf(record->shape).Shown(table, folder, *record, options);
  // A publish that came after `state` was read has made it no less up to date.
  if (!Descends(*table.storage, table.log().Head(), shown))
    Fail("it shows another table, or one that this is a backup of");
  int64_t known = shown.number;
  if (shown.number >= receipt.value("written", int64_t{0}))
    known = std::max(known, receipt.value("commit", int64_t{-1}));
  if (!IsUpkeepAloneSince(table, state, known))
    Fail("it shows commit ", known, " of ", state.commit());
  RequireShape(table, state, *record, options);
}

}  // namespace

void NotePublished(const TableHandle& table, const std::string& location,
                   const PublishOptions& options, const PublishResult& result) {
  BestEffort([&] {
    const std::string name = NameOfReceipt(location, options);
    Json receipt = ReadReceipt(*table.storage, name);
    receipt.erase("error");
    receipt["folder"] = location.empty() ? "" : WithoutSecrets(OpenFileTree(location)->Locate(""));
    receipt["name"] = result.name;
    receipt["commit"] = std::max(result.commit, receipt.value("commit", int64_t{0}));
    if (!result.written.empty() || !result.removed.empty() || result.deleted > 0)
      receipt["written"] = result.commit;
    WriteReceipt(*table.storage, name, receipt);
  });
}

void NoteFailedPublish(const TableHandle& table, const std::string& location,
                       const PublishOptions& options, const std::string& error) {
  BestEffort([&] {
    const std::string name = NameOfReceipt(location, options);
    Json receipt = ReadReceipt(*table.storage, name);
    receipt["error"] = error;
    WriteReceipt(*table.storage, name, receipt);
  });
}

std::vector<std::string> FoldersThatLackAnErasure(const TableHandle& table) {
  const TableState state = table.log().Head();
  std::vector<std::string> folders;
  for (const std::string& name : ReceiptNames(*table.storage)) {
    if (!name.starts_with(kOfPublish)) continue;
    const Json receipt = ReadReceipt(*table.storage, name);
    if (receipt.value("commit", state.commit()) >= state.forgotten.commit) continue;
    const std::string folder = receipt.value("folder", "");
    // One that is out of reach may still be there.
    const auto is_there = [&] {
      return folder.empty() || IsPublished(PublishedFolder::At(folder));
    };
    if (Guard(is_there).ValueOr(true))
      folders.push_back(folder.empty() ? receipt.value("name", "") : folder);
  }
  return folders;
}

std::string WhyBehind(const TableHandle& table, const TableState& state,
                      const std::string& location, const PublishOptions& options) {
  return Attempt([&] { RequireUpToDate(table, state, location, options); }).message();
}

}  // namespace zipchain
