#include "load/vanished_keys.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "bind/columns.h"
#include "hashing/hashing.h"
#include "input/stream_source.h"
#include "load/guards.h"
#include "output/row_stream.h"
#include "table/index/index.h"
#include "table/index/key_set.h"
#include "table/rows/row_store.h"

namespace zipchain {
namespace {

// Gives, in order, the newest row of each such key of the range that `present` lacks.
std::vector<RowId> RowsOfVanished(const StatementIndex& index, const TimeModel& time_model,
                                  const KeySet& present, SortKeyRange range,
                                  std::span<const Load> replaced) {
  const std::vector<KeyHash> keys = present.In(range);
  const std::vector<Statement> statements = index.Scan(range);
  std::vector<RowId> rows;
  std::vector<Version> versions;
  const auto is_current = [&](std::span<const Statement> own) {
    Fold(own, time_model, versions);
    return !versions.empty() && versions.back().end == kOpenEnd;
  };
  std::vector<Statement> staying;
  const auto stays = [&](const Statement& statement) {
    return std::ranges::find(replaced, statement.load, &Load::id) == replaced.end();
  };
  auto next = keys.begin();
  for (std::span rest = statements; !rest.empty();) {
    const KeyHash key = rest[0].key();
    const std::span own = TakeKey(rest, key);
    while (next != keys.end() && *next < key) ++next;
    if (next != keys.end() && *next == key) continue;
    staying.clear();
    std::ranges::copy_if(own, std::back_inserter(staying), stays);
    if (is_current(staying) || is_current(own)) rows.push_back(versions.back().row);
  }
  SortUnique(rows);
  return rows;
}

}  // namespace

InputUnit VanishedKeys(const TableHandle& table, const TableState& state,
                       const OpenedInput& present, std::span<const Load> replaced,
                       const LoadOptions& options) {
  const Context& context = table.context;
  const std::vector<Column> key = state.definition.Key();
  KeySet keys(context);
  present.ForEachBatch({.stage = "reading keys"}, [&](int worker, const InputBatch& batch) {
    keys.Add(worker,
             HashKeys(FoldedKey(key, ValuesIn(batch, key, present.zone())), state.definition.seed));
  });
  keys.Seal();

  arrow::FieldVector fields;
  for (const Column& column : key) fields.push_back(arrow::field(column.name, column.type));
  const Schema schema = arrow::schema(fields);
  const StatementIndex index(table, state, replaced.empty() ? kOpenEnd - 1 : kMinInstant);
  const RowStore store(table, state);
  const int64_t slices = SliceCount(context, index.count() + keys.count());
  std::atomic<int64_t> vanished = 0;
  const auto keys_of_slice = [&](int64_t slice) -> Batch {
    context.Report("finding deleted keys", slice, slices);
    std::vector<RowId> rows = RowsOfVanished(index, state.time_model(), keys,
                                             SubRange(kFullRange, slice, slices), replaced);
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
  return deletions;
}

}  // namespace zipchain
