#include "query/numbering.h"

#include <algorithm>

#include "hashing/hashing.h"
#include "query/long_histories.h"
#include "sort/record_sorter.h"
#include "table/rows/row_store.h"
#include "table/rows/scan.h"

namespace zipchain {
namespace {

void AddKeysOf(const TableHandle& table, const TableState& state, const RowStore& stored,
               std::vector<RowInterval> versions, RecordSorter<uint64_t>& hashes) {
  if (versions.empty()) return;
  ForEachBatch(table.context, stored.Versions(state.definition.Key(), std::move(versions)),
               [&](int worker, const Batch& rows) {
                 for (const KeyHash& hash :
                      HashesOfKey(state.definition.Key(), ValuesOf(*rows), state.definition.seed))
                   hashes.Add(worker, {&hash.high, 1});
               });
}

}  // namespace

VersionNote NoteOf(std::span<const Version> versions, const Version* version) {
  const bool is_last = version == &versions.back();
  return {version - versions.data() + 1, !is_last && version[1].start == version->end};
}

VersionNumbers::VersionNumbers(const TableHandle& table, const TableState& state)
    : context_(table.context), time_model_(state.time_model()), index_(table, state) {
  for (const RunFile& file : IndexFilesOf(state))
    first_start_ = std::min(first_start_, time_model_.Floor(file.instants.least));
}

std::shared_ptr<const LongHistories> VersionNumbers::LongHistoriesIfDue() const {
  if (long_statements_ <= index_.count()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!long_histories_)
    long_histories_ = std::make_shared<LongHistories>(context_, index_, time_model_);
  return long_histories_;
}

std::vector<VersionNote> VersionNumbers::Of(std::span<const KeyHash> keys,
                                            std::span<const RowInterval> versions) const {
  std::vector<size_t> asked;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (versions[i].start > first_start_ || versions[i].end != kOpenEnd) asked.push_back(i);
  }
  std::vector<VersionNote> notes(keys.size());
  if (const auto long_histories = LongHistoriesIfDue())
    long_histories->Answer(versions, asked, notes);
  std::ranges::sort(asked, {}, [&](size_t i) { return keys[i]; });
  std::vector<Version> of_key;
  // A few keys at a time, since each may have years of statements.
  constexpr size_t kAtOnce = 1024;
  for (std::span<const size_t> rest = asked; !rest.empty();) {
    std::vector<uint64_t> hashes;
    size_t count = 0;
    for (; count < rest.size(); ++count) {
      const uint64_t hash = keys[rest[count]].high;
      if (!hashes.empty() && hashes.back() == hash) continue;
      if (hashes.size() == kAtOnce) break;
      hashes.push_back(hash);
    }
    const auto some = rest.first(count);
    rest = rest.subspan(count);
    const std::vector<Statement> statements = index_.Probe(hashes);
    for (std::optional<KeyHash> folded; const size_t i : some) {
      if (std::exchange(folded, keys[i]) != keys[i]) {
        const auto own = std::ranges::equal_range(statements, keys[i], {}, &Statement::key);
        if (LongHistories::IsLong(context_, own)) long_statements_ += std::ssize(own);
        Fold(own, time_model_, of_key);
      }
      const Version* own = InForceAt(of_key, versions[i].start);
      Invariant(own != nullptr, "the index has every stored version");
      notes[i] = NoteOf(of_key, own);
    }
  }
  return notes;
}

bool ForEachRenumbered(const TableHandle& table, int64_t from, const TableState& to,
                       const std::function<void(std::span<const RowInterval>)>& visit) {
  if (from < to.horizon) return false;
  const TableState first = table.log().Entry(from);
  const RowStore old_rows(table, first);
  const RowStore new_rows(table, to);
  RecordSorter<uint64_t> touched(table.context, table.context.memory().side_sort());
  ForEachChange(table, from, to, [&](std::span<const VersionChange> changes) {
    std::vector<RowInterval> gone;
    std::vector<RowInterval> there;
    for (const VersionChange& change : changes)
      change.after.empty() ? gone.push_back(change.before) : there.push_back(change.after);
    AddKeysOf(table, first, old_rows, std::move(gone), touched);
    AddKeysOf(table, to, new_rows, std::move(there), touched);
  });
  touched.Seal();

  const StatementIndex old_index(table, first, kMinInstant, touched.count());
  const StatementIndex new_index(table, to, kMinInstant, touched.count());
  std::vector<Version> before;
  std::vector<Version> after;
  for (const SortKeyRange range : touched.Ranges(table.context.tuning().slice_statements)) {
    std::vector<uint64_t> hashes = touched.Slice(range);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
    const std::vector<Statement> old = old_index.Probe(hashes);
    const std::vector<Statement> now = new_index.Probe(hashes);
    std::vector<RowInterval> renumbered;
    for (std::span rest = now; !rest.empty();) {
      const KeyHash key = rest[0].key();
      Fold(TakeKey(rest, key), to.time_model(), after);
      Fold(std::ranges::equal_range(old, key, {}, &Statement::key), to.time_model(), before);
      for (const Version& version : after) {
        const Version* was = InForceAt(before, version.start);
        if (was != nullptr && static_cast<const RowInterval&>(*was) == version &&
            NoteOf(before, was) != NoteOf(after, &version))
          renumbered.push_back(version);
      }
    }
    visit(renumbered);
  }
  return true;
}

}  // namespace zipchain
