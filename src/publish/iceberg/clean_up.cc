#include "publish/iceberg/clean_up.h"

#include <thread>

#include "base/error.h"
#include "history/time_text.h"
#include "publish/iceberg/ownership.h"
#include "publish/publish.h"

namespace zipchain::iceberg {
namespace {

constexpr int kMostLoads = 5;

void Pause(const Context& context, int loads) {
  context.CheckInterrupt();
  std::this_thread::sleep_for(std::chrono::milliseconds(context.tuning().catalog_wait_ms * loads));
}

std::vector<std::string> WhatHoldsForgotten(const TableMetadata& table, const FolderRecord& record,
                                            int64_t clean_from) {
  constexpr const char* kForgotten = "erased, expired or left-out values";
  std::vector<std::string> warnings;
  if (!table.snapshots.empty() && table.snapshots[0].sequence < clean_from) {
    warnings.push_back(table.AllowsCleanUp()
                           ? Cat("a tag or a branch keeps an older snapshot, with ", kForgotten,
                                 "; drop it, and publish again")
                           : Cat("the table's gc.enabled=false keeps older snapshots, with ",
                                 kForgotten, "; unset it, and publish again"));
  }
  std::vector<std::string> older;
  for (const auto& [name, first_seen] : record.foreign) {
    if (first_seen < clean_from) older.push_back(name);
  }
  if (!older.empty()) {
    warnings.push_back(Cat("zipchain did not write ", SomeNames(older), ", which may hold ",
                           kForgotten, "; remove that, as with the engine's removal of orphans"));
  }
  return warnings;
}

}  // namespace

TableMetadata AwaitSequence(const Context& context, Catalog& catalog, int64_t sequence) {
  TableMetadata table = catalog.Load();
  for (int loads = 1; loads < kMostLoads && table.last_sequence < sequence; ++loads) {
    Pause(context, loads);
    table = catalog.Load();
  }
  return table;
}

std::optional<std::vector<std::string>> CleanUp(const Context& context, const TableFolder& folder,
                                                const FolderRecord& record, Catalog& catalog,
                                                SnapshotRecords& records, TableMetadata table) {
  const int64_t keep = ParseDuration(record.catalog.keep);
  const int64_t sequence = table.last_sequence;
  // Readers that trust the hint must have left a snapshot before it expires.
  catalog.Tidy(table);
  arrow::Status expiry;
  for (int tries = 0;; ++tries) {
    const SnapshotRecord* head = table.head ? records.Find(*table.head) : nullptr;
    if (head == nullptr) return std::nullopt;
    const Retention retention(table, *head, Now() / 1000, keep);
    const std::set<int64_t> expired = retention.Expired();
    if (expired.empty()) {
      if (tries > 0) catalog.Tidy(table);
      if (table.AllowsCleanUp()) {
        const bool with_data = retention.IsDataListingDue();
        SweepUnneeded(*folder.files, retention.Needed(records, with_data), with_data);
      }
      return WhatHoldsForgotten(table, record, head->clean_from);
    }
    if (tries == kMostLoads) {
      Fail("the table is published, but its older snapshots could not be expired: ",
           expiry.ok() ? "the catalog still shows them" : expiry.message(), "; publish again");
    }
    Pause(context, tries);
    // Whatever the catalog answers, the next load tells what has expired.
    expiry =
        Attempt([&] { catalog.Commit(table, {.location = table.location, .expired = expired}); });
    table = AwaitSequence(context, catalog, sequence);
  }
}

}  // namespace zipchain::iceberg
