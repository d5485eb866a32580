#include "publish/lag.h"

#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/target.h"
#include "table/receipts.h"

namespace zipchain {
namespace {

constexpr const char* kOfPublish = "publish-";

// It goes by the place, which stays when a catalog's table is renamed or dropped.
std::string NameOfReceipt(const std::string& location) {
  return kOfPublish + Hex(HashBytes(CanonicalLocation(location)));
}

std::string NameOfReceipt(const PublishedFolder& folder) {
  return NameOfReceipt(folder.parent->Locate(folder.name));
}

void AmendReceipt(const TableHandle& table, const PublishedFolder& folder,
                  const std::function<void(Json&)>& amend) {
  BestEffort([&] {
    const std::string name = NameOfReceipt(folder);
    Json receipt = ReadReceipt(*table.storage, name);
    receipt["folder"] = folder.parent->Locate(folder.name);
    amend(receipt);
    WriteReceipt(*table.storage, name, receipt);
  });
}

bool HoldsRowsOf(const TableHandle& table, const PublishedFolder& folder) {
  const std::optional<FolderRecord> record = ReadRecord(*folder.parent, folder.name);
  if (!record || !IsOf(*record, table.log().Head().definition)) return false;
  return !record->partitions.empty() ||
         !std::ranges::all_of(folder.parent->List(folder.name), IsHidden);
}

bool MayHaveLeftRows(const TableHandle& table, const PublishedFolder& folder,
                     const arrow::Status& error) {
  if (KindOf(error) == ErrorKind::kRefused || KindOf(error) == ErrorKind::kWrongCall) return false;
  return Guard([&] { return HoldsRowsOf(table, folder); }).ValueOr(false);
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
  const PublishedFolder folder = FindPublished(table, location, options);
  const Json receipt = ReadReceipt(*table.storage, NameOfReceipt(folder));
  if (receipt.contains("error")) Fail("its last publish failed: ", receipt.value("error", ""));
  const std::optional<FolderRecord> record = ReadRecord(*folder.parent, folder.name);
  if (!record || record->is_blank()) Fail("it has not been published, or its record is lost");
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

PublishResult PublishWithReceipt(const TableHandle& table, const PublishedFolder& folder,
                                 const PublishOptions& options) {
  // A first publish that is killed, or fails late, leaves rows that an erasure must know of.
  bool is_first = false;
  AmendReceipt(table, folder,
               [&](Json& receipt) { is_first = receipt.emplace("commit", 0).second; });
  auto result = Guard([&] { return Publish(table, folder, options); });
  if (result.ok()) {
    AmendReceipt(table, folder, [&](Json& receipt) {
      receipt.erase("error");
      receipt["commit"] = std::max(result->commit, receipt.value("commit", int64_t{0}));
      if (HasChanged(*result)) receipt["written"] = result->commit;
      receipt["holds_erased"] = result->holds_erased;
    });
    if (!result->moved_aside.empty())
      WriteReceipt(*table.storage, NameOfReceipt(result->moved_aside),
                   {{"folder", result->moved_aside}, {"commit", 0}, {"moved_aside", true}});
  } else if (is_first && !MayHaveLeftRows(table, folder, result.status())) {
    AmendReceipt(table, folder, [](Json& receipt) {
      if (receipt.value("commit", int64_t{0}) > 0) return;
      receipt.erase("commit");
      if (!receipt.contains("error")) receipt.clear();
    });
  }
  return Unwrap(std::move(result));
}

void NoteFailedPublish(const TableHandle& table, const std::string& location,
                       PublishOptions options, const std::string& error) {
  // A folder that cannot be found counts as behind without a receipt.
  BestEffort([&] {
    AmendReceipt(table, FindPublished(table, location, options),
                 [&](Json& receipt) { receipt["error"] = error; });
  });
}

std::vector<std::string> FoldersWithErased(const TableHandle& table, const TableState& state) {
  std::vector<std::string> complaints;
  if (state.forgotten.empty()) return complaints;
  for (const std::string& name : ReceiptNames(*table.storage)) {
    if (!name.starts_with(kOfPublish)) continue;
    const Json receipt = ReadReceipt(*table.storage, name);
    const std::vector<std::string> holders =
        receipt.value("holds_erased", std::vector<std::string>());
    const bool is_older = receipt.value("commit", state.commit()) < state.forgotten.commit;
    if (!is_older && holders.empty()) continue;
    const std::string folder = receipt.value("folder", "");
    // One that is out of reach may still be there.
    if (Guard([&] { return OpenFileTree(folder)->List("").empty(); }).ValueOr(false)) continue;
    const char* way_out = receipt.value("moved_aside", false)
                              ? "remove those old files"
                              : "publish the table there again, or remove that folder";
    complaints.push_back(
        EscapeControls(is_older ? Cat(folder, " may still hold what was erased; ", way_out,
                                      ", or if you know that the rows are gone, remove ",
                                      table.storage->Locate(PathOfReceipt(name)))
                                : Cat("in ", folder, ", ", Join(holders, ", and "))));
  }
  return complaints;
}

std::string WhyBehind(const TableHandle& table, const TableState& state,
                      const std::string& location, const PublishOptions& options) {
  return Attempt([&] { RequireUpToDate(table, state, location, options); }).message();
}

}  // namespace zipchain
