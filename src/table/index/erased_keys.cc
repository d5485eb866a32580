#include "table/index/erased_keys.h"

#include <algorithm>
#include <mutex>

#include "table/index/key_set.h"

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

std::vector<ErasedKeys::Entry> EntriesOf(std::span<const Statement> records) {
  std::vector<ErasedKeys::Entry> entries(records.size());
  std::ranges::transform(records, entries.begin(), FromStoredRecord);
  return entries;
}

}  // namespace

class ErasedKeys::Files {
 public:
  Files(const TableHandle& table, const IndexRun& run)
      : table_(table), reader_(table.context, *table.storage, {run}) {}

  const RunReader& reader() const { return reader_; }
  std::vector<SortKeyRange> Ranges() const { return RangesOfKeys(table_.context, reader_.count()); }

  // Is told of each batch of probes. Making the filter reads every key, so this gives null until
  // the probes have cost about as much: a small load then reads little of a long list.
  const KeyFilter* FilterAfter(int64_t probes) {
    const std::scoped_lock lock(mutex_);
    probes_ += probes;
    if (!filter_ && probes_ * table_.context.tuning().block_statements >= reader_.count()) {
      auto filter = std::make_unique<KeyFilter>(table_.context, reader_.count());
      for (const SortKeyRange range : Ranges()) {
        std::vector<Statement> records;
        reader_.Scan(range, records);
        for (const Statement& record : records) filter->Add(record.key());
      }
      filter_ = std::move(filter);
    }
    return filter_.get();
  }

 private:
  TableHandle table_;
  RunReader reader_;
  std::mutex mutex_;
  int64_t probes_ = 0;
  std::unique_ptr<KeyFilter> filter_;
};

ErasedKeys ErasedKeys::Read(const TableHandle& table, const TableState& state) {
  ErasedKeys keys;
  if (!state.forgotten.erased.empty())
    keys.files_ = std::make_shared<Files>(table, state.forgotten.erased);
  return keys;
}

void ErasedKeys::Write(std::span<const Entry> entries, RunWriter& writer) {
  std::vector<Statement> records(entries.size());
  std::ranges::transform(entries, records.begin(), AsStoredRecord);
  writer.Add(records);
}

int64_t ErasedKeys::count() const { return files_ ? files_->reader().count() : 0; }

std::vector<ErasedKeys::Entry> ErasedKeys::In(SortKeyRange range) const {
  std::vector<Statement> records;
  if (files_) files_->reader().Scan(range, records);
  return EntriesOf(records);
}

const ErasedKeys::Entry* ErasedKeys::Find(std::span<const Entry> entries, KeyHash key) {
  const auto found = std::ranges::lower_bound(entries, key, {}, &Entry::key);
  return found != entries.end() && found->key == key ? &*found : nullptr;
}

std::vector<size_t> ErasedKeys::Blocked(std::span<const Statement> statements, Instant date) const {
  if (!files_) return {};
  const KeyFilter* filter = files_->FilterAfter(std::ssize(statements));
  std::vector<size_t> places;
  std::vector<uint64_t> hashes;
  for (size_t i = 0; i < statements.size(); ++i) {
    if (filter != nullptr && !filter->MayHold(statements[i].key())) continue;
    places.push_back(i);
    hashes.push_back(statements[i].hash_high);
  }
  SortUnique(hashes);
  std::vector<Statement> records;
  files_->reader().Probe<uint64_t>(hashes, records);
  const std::vector<Entry> entries = EntriesOf(records);
  std::erase_if(places, [&](size_t i) {
    const Entry* entry = Find(entries, statements[i].key());
    return entry == nullptr || entry->until < std::min(date, statements[i].instant);
  });
  return places;
}

void ErasedKeys::ForEachErasedAfter(int64_t commit,
                                    const std::function<void(std::vector<KeyHash>)>& visit) const {
  if (!files_) return;
  for (const SortKeyRange range : files_->Ranges()) {
    std::vector<KeyHash> keys;
    for (const Entry& entry : In(range)) {
      if (entry.commit > commit) keys.push_back(entry.key);
    }
    visit(std::move(keys));
  }
}

}  // namespace zipchain
