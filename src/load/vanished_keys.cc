#include "load/vanished_keys.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "bind/columns.h"
#include "hashing/hashing.h"
#include "input/stream_source.h"
#include "load/guards.h"
#include "output/row_stream.h"
#include "table/index/erased_keys.h"
#include "table/index/index.h"
#include "table/rows/row_store.h"

namespace zipchain {
namespace {

struct RangeDifference {
  std::vector<RowId> vanished;   // the newest row of each key that the source has lost, in order
  std::vector<KeyHash> lacking;  // the source's keys that are not current
};

RangeDifference CompareRange(std::span<const Statement> statements,
                             std::span<const KeyHash> present, const TimeModel& time_model,
                             std::span<const Load> replaced) {
  RangeDifference difference;
  std::vector<Version> versions;
  const auto is_current = [&](std::span<const Statement> own) {
    Fold(own, time_model, versions);
    return !versions.empty() && versions.back().end == kOpenEnd;
  };
  std::vector<Statement> staying;
  const auto stays = [&](const Statement& statement) {
    return std::ranges::find(replaced, statement.load, &Load::id) == replaced.end();
  };
  auto next = present.begin();
  while (!statements.empty()) {
    const KeyHash key = statements[0].key();
    const std::span own = TakeKey(statements, key);
    while (next != present.end() && *next < key) difference.lacking.push_back(*next++);
    staying.clear();
    std::ranges::copy_if(own, std::back_inserter(staying), stays);
    if (next != present.end() && *next == key) {
      if (!is_current(staying)) difference.lacking.push_back(key);
      while (next != present.end() && *next == key) ++next;
    } else if (is_current(staying) || is_current(own)) {
      difference.vanished.push_back(versions.back().row);
    }
  }
  difference.lacking.insert(difference.lacking.end(), next, present.end());
  SortUnique(difference.vanished);
  return difference;
}

bool HasUnseen(std::span<const KeyHash> lacking, const std::vector<KeyHash>& loaded,
               const std::vector<ErasedKeys::Entry>& erased) {
  return std::ranges::any_of(lacking, [&](KeyHash key) {
    return !std::ranges::binary_search(loaded, key) && ErasedKeys::Find(erased, key) == nullptr;
  });
}

}  // namespace

void CollectKeys(const TableDefinition& definition, const OpenedInput& input, KeySet& keys) {
  const std::vector<Column> key = definition.Key();
  for (const Column& column : key) RequireColumn(input.files(), column, "the table's --key");
  input.ForEachBatch({.stage = "reading keys"}, [&](int worker, const InputBatch& batch) {
    keys.Add(worker, HashesOfKey(key, ValuesIn(batch, key, input.zone()), definition.seed));
  });
  keys.Seal();
}

KeyDifference CompareKeys(const TableHandle& table, const TableState& state,
                          const OpenedInput& present, const KeySet* loaded,
                          std::span<const Load> replaced, const LoadOptions& options) {
  const Context& context = table.context;
  const std::vector<Column> key = state.definition.Key();
  KeySet keys(context);
  CollectKeys(state.definition, present, keys);

  arrow::FieldVector fields;
  for (const Column& column : key) fields.push_back(arrow::field(column.name, column.type));
  const Schema schema = arrow::schema(fields);
  const StatementIndex index(table, state, replaced.empty() ? kOpenEnd - 1 : kMinInstant);
  const RowStore store(table, state);
  const int64_t slices = SliceCount(context, index.count() + keys.count());
  const ErasedKeys erased = ErasedKeys::Read(table, state);
  std::atomic<int64_t> vanished = 0;
  std::atomic<bool> has_unseen = false;
  const auto keys_of_slice = [&](int64_t slice) -> Batch {
    context.Report("finding deleted keys", slice, slices);
    const SortKeyRange range = SubRange(kFullRange, slice, slices);
    auto [rows, lacking] =
        CompareRange(index.Scan(range), keys.In(range), state.time_model(), replaced);
    if (loaded != nullptr && HasUnseen(lacking, loaded->In(range), erased.In(range)))
      has_unseen = true;
    if (rows.empty()) return nullptr;
    vanished += std::ssize(rows);
    std::vector<Batch> found;
    const Tasks<Batch> tasks = store.Rows(key, std::move(rows));
    while (const auto task = tasks()) {
      const Batch versions = task();
      if (!versions) continue;
      const auto first = versions->columns().begin();
      found.push_back(Decode(MakeBatch(schema->field_names(), {first, first + std::ssize(key)})));
    }
    return Concatenate(found);
  };
  const Input stream{.stream = AsReader(context, {schema, CountedTasks(slices, keys_of_slice)})};
  InputUnit deletions = OpenStreamSource(context, stream)->Open({}, /*once=*/false).units.at(0);
  CheckVanished(vanished, std::max<int64_t>(state.open_versions, vanished), keys.count(), options,
                present.name());
  deletions.name = "the deleted keys";
  // Such a unit may lack the columns that the options name, as a file of JSON may.
  deletions.typing = Typing::kInferred;
  deletions.only_deletes = true;
  return {std::move(deletions), has_unseen};
}

}  // namespace zipchain
