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
  uint32_t number = 0;
  const auto add = [&](const auto& item) {
    records.push_back({hash.high, hash.low, number++, item});
  };
  std::ranges::for_each(key.before, add);
  for (size_t i = 0; i < key.after.all.size(); ++i)
    add(DeferredRecord::Revised{key.after.all[i], key.after.age[i], key.unfinished[i]});
  std::ranges::for_each(key.fragments, add);
  std::ranges::for_each(key.written, add);
}

DeferredKey TakeDeferredKey(std::span<DeferredRecord>& records) {
  const std::span own = TakeKey(records, records[0].key());
  std::ranges::sort(own, {}, &DeferredRecord::number);
  DeferredKey key;
  for (const DeferredRecord& record : own) {
    if (const auto* before = std::get_if<Statement>(&record.item)) key.before.push_back(*before);
    if (const auto* fragment = std::get_if<RowFragment>(&record.item))
      key.fragments.push_back(*fragment);
    if (const auto* written = std::get_if<RowInterval>(&record.item))
      key.written.push_back(*written);
    if (const auto* after = std::get_if<DeferredRecord::Revised>(&record.item)) {
      key.after.Add(after->statement, after->age);
      key.unfinished.push_back(after->unfinished);
    }
  }
  return key;
}

}  // namespace zipchain
