#include "publish/lag.h"

#include "base/error.h"
#include "hashing/hashing.h"
#include "publish/target.h"
#include "table/receipts.h"

namespace zipchain {
namespace {

std::string NameOfReceipt(const std::string& location, const PublishOptions& options) {
  return "publish-" +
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

void RequireUpToDate(const TableHandle& table, const TableState& state, const std::string& location,
                     PublishOptions options) {
  const Json receipt = ReadReceipt(*table.storage, NameOfReceipt(location, options));
  const PublishedFolder folder = FindPublished(table, location, options);
  const std::optional<FolderRecord> record = ReadRecord(*folder.parent, folder.name);
  if (!record || record->is_blank()) Fail("it has not been published");
  const ShownCommit shown = TargetOf(record->shape).Shown(table, folder, *record, options);
  // A publish that came after `state` was read has made it no less up to date.
  if (!Descends(*table.storage, table.log().Head(), shown.commit))
    Fail("it shows another table, or one that this is a backup of");
  int64_t known = shown.is_certain ? shown.commit.number : -1;
  if (shown.commit.number >= receipt.value("written", int64_t{0}))
    known = std::max(known, receipt.value("commit", int64_t{-1}));
  if (known < 0) Fail("no publish is known to have reached its metastore");
  if (!IsUpkeepAloneSince(table, state, known))
    Fail("it shows commit ", known, " of ", state.commit());
}

}  // namespace

void NotePublished(const TableHandle& table, const std::string& location,
                   const PublishOptions& options, const PublishResult& result) {
  BestEffort([&] {
    const std::string name = NameOfReceipt(location, options);
    Json receipt = ReadReceipt(*table.storage, name);
    receipt["commit"] = std::max(result.commit, receipt.value("commit", int64_t{0}));
    if (!result.written.empty() || !result.removed.empty() || result.deleted > 0)
      receipt["written"] = result.commit;
    WriteReceipt(*table.storage, name, receipt);
  });
}

std::string WhyBehind(const TableHandle& table, const TableState& state,
                      const std::string& location, const PublishOptions& options) {
  return Attempt([&] { RequireUpToDate(table, state, location, options); }).message();
}

}  // namespace zipchain
