#include "load/refold/deferred.h"

namespace zipchain {

void DeferredKey::AppendNeededRows(std::vector<RowId>& rows) const {
  for (const RowFragment& fragment : fragments) {
    if (fragment.kind != RowFragment::Kind::kDeletion) rows.push_back(fragment.said.row);
  }
  bool precedes_unfinished = false;
  for (size_t i = after.all.size(); i-- > 0;) {
    if (after.all[i].is_conditional()) continue;
    if ((unfinished[i] || precedes_unfinished) && !after.all[i].deletes())
      rows.push_back(after.all[i].row);
    precedes_unfinished = unfinished[i];
  }
}

void AppendRecords(KeyHash hash, const DeferredKey& key, std::vector<DeferredRecord>& records) {
  using Role = DeferredRecord::Role;
  uint32_t number = 0;
  for (const Statement& statement : key.before)
    records.push_back({statement, number++, Role::kBefore});
  for (size_t i = 0; i < key.after.all.size(); ++i)
    records.push_back({key.after.all[i], number++, Role::kAfter,
                       static_cast<uint8_t>(key.after.age[i]), key.unfinished[i]});
  for (const RowFragment& fragment : key.fragments)
    records.push_back({fragment.said, number++, Role::kFragment,
                       static_cast<uint8_t>(fragment.kind), fragment.ties});
  for (const RowInterval& interval : key.written)
    records.push_back({{.hash_high = hash.high,
                        .hash_low = hash.low,
                        .instant = interval.start,
                        .row = interval.row},
                       number++,
                       Role::kWritten});
}

DeferredKey TakeDeferredKey(std::span<DeferredRecord>& records) {
  const std::span own = TakeKey(records, records[0].key());
  std::ranges::sort(own, {}, &DeferredRecord::number);
  DeferredKey key;
  for (const DeferredRecord& record : own) {
    switch (record.role) {
      case DeferredRecord::Role::kBefore:
        key.before.push_back(record.statement);
        break;
      case DeferredRecord::Role::kAfter:
        key.after.Add(record.statement, static_cast<StatementAge>(record.kind));
        key.unfinished.push_back(record.flag != 0);
        break;
      case DeferredRecord::Role::kFragment:
        key.fragments.push_back(
            {record.statement, static_cast<RowFragment::Kind>(record.kind), record.flag != 0});
        break;
      case DeferredRecord::Role::kWritten:
        key.written.push_back({record.statement.row, record.statement.instant, kOpenEnd});
    }
  }
  return key;
}

}  // namespace zipchain
