#include "table/index/erased_keys.h"

#include <algorithm>
#include <bit>

#include "table/index/run.h"

namespace zipchain {
namespace {

// The format stores an erased key in a record of the index's files. These two functions alone know
// which of that record's fields holds what.
Statement AsStoredRecord(const ErasedKeys::Entry& entry) {
  return {.hash_high = entry.key.high,
          .hash_low = entry.key.low,
          .instant = entry.until,
          .row = entry.commit,
          .partial = entry.never_held};
}

ErasedKeys::Entry FromStoredRecord(const Statement& record) {
  return {record.key(), record.instant, record.row, record.partial};
}

}  // namespace

ErasedKeys::ErasedKeys(std::vector<Entry> entries)
    : entries_(std::move(entries)), filter_(std::bit_ceil((8 * entries_.size()) + 1)) {
  std::ranges::sort(entries_, {}, &Entry::key);
  for (const Entry& entry : entries_) filter_[entry.key.high & (filter_.size() - 1)] = true;
}

ErasedKeys ErasedKeys::Read(const TableHandle& table, const TableState& state) {
  std::vector<Entry> entries;
  for (const RunFile& file : state.forgotten.erased) {
    std::vector<Statement> records;
    RunReader(table.context, *table.storage, {{file}}).Scan(kFullRange, records);
    std::ranges::transform(records, std::back_inserter(entries), FromStoredRecord);
  }
  return ErasedKeys(std::move(entries));
}

IndexRun ErasedKeys::Write(const Context& context, StagedFiles& staging) const {
  RunWriter writer(context, staging);
  for (const Entry& entry : entries_) {
    const Statement record = AsStoredRecord(entry);
    writer.Add({&record, 1});
  }
  return writer.Finish();
}

const ErasedKeys::Entry* ErasedKeys::Find(KeyHash key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  return found != entries_.end() && found->key == key ? &*found : nullptr;
}

std::vector<KeyHash> ErasedKeys::ErasedAfter(int64_t commit) const {
  std::vector<KeyHash> keys;
  for (const Entry& entry : entries_) {
    if (entry.commit > commit) keys.push_back(entry.key);
  }
  return keys;
}

}  // namespace zipchain
