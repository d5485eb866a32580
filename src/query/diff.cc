#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "hashing/hashing.h"
#include "query/query.h"
#include "sort/batch_sorter.h"
#include "table/scan.h"
#include "table/spans.h"
#include "values/convert.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

// Turns versions in key order, at most two to a key, into the rows of a diff.
class Comparer {
 public:
  Comparer(TableDefinition definition, Instant from)
      : definition_(std::move(definition)), from_(from) {
    arrow::FieldVector fields;
    for (const size_t key : definition_.KeyColumns()) {
      fields.push_back(arrow::field(definition_.columns[key].name, definition_.columns[key].type));
    }
    NameIndex taken(arrow::Schema(fields).field_names());
    const auto add = [&](const std::string& name, const Type& type) {
      fields.push_back(arrow::field(taken.AddUnique(name, "diff_"), type));
    };
    add("change", arrow::utf8());
    add("changed_columns", arrow::utf8());
    for (const size_t i : definition_.AllColumns()) {
      if (definition_.IsKey(i)) continue;
      for (const char* side : {"old_", "new_"})
        add(side + definition_.columns[i].name, definition_.columns[i].type);
    }
    schema_ = arrow::schema(fields);
  }

  const Schema& schema() const { return schema_; }

  Batch Compare(const Batch& sorted) const {
    const arrow::BinaryArray& keys = KeysOf(*sorted);
    const std::vector<Span> spans = SpansOf(*WithoutKeys(sorted));
    std::vector<Pair> pairs;
    for (int32_t i = 0; i < std::ssize(spans); ++i) {
      if (i == 0 || keys.GetView(i) != keys.GetView(i - 1)) pairs.emplace_back();
      (Period::At(from_).Overlaps(spans[i].start, spans[i].end) ? pairs.back().before
                                                                : pairs.back().after) = i;
    }
    NameChanges(*sorted, pairs);
    std::erase_if(pairs, [](const Pair& pair) {
      return pair.before >= 0 && pair.after >= 0 && pair.changed.empty();
    });
    return pairs.empty() ? nullptr : Assemble(*sorted, pairs);
  }

 private:
  struct Pair {
    int32_t before = -1;
    int32_t after = -1;
    std::string changed;
  };

  void NameChanges(const arrow::RecordBatch& versions, std::vector<Pair>& pairs) const {
    for (const size_t i : definition_.AllColumns()) {
      if (!definition_.columns[i].compared) continue;
      std::vector<uint64_t> hashes(versions.num_rows());
      AddHashes(*versions.columns()[i], definition_.seed, hashes);
      for (Pair& pair : pairs) {
        if (pair.before < 0 || pair.after < 0 || hashes[pair.before] == hashes[pair.after])
          continue;
        pair.changed += (pair.changed.empty() ? "" : ",") + definition_.columns[i].name;
      }
    }
  }

  Batch Assemble(const arrow::RecordBatch& versions, const std::vector<Pair>& pairs) const {
    std::vector<int32_t> before;
    std::vector<int32_t> after;
    std::vector<int32_t> either;
    std::vector<int32_t> kinds;
    std::vector<int32_t> named;
    std::vector<std::string> changed;
    for (const Pair& pair : pairs) {
      before.push_back(pair.before);
      after.push_back(pair.after);
      either.push_back(std::max(pair.before, pair.after));
      kinds.push_back(pair.before < 0 ? 0 : 1 + int{pair.after >= 0});
      named.push_back(pair.changed.empty() ? -1 : static_cast<int32_t>(changed.size()));
      changed.push_back(pair.changed);
    }
    std::vector<Array> columns;
    for (const size_t key : definition_.KeyColumns())
      columns.push_back(Take(versions.columns()[key], either));
    columns.push_back(Take(FromTexts({"added", "removed", "changed"}), kinds));
    columns.push_back(Take(FromTexts(changed), named));
    for (const size_t i : definition_.AllColumns()) {
      if (definition_.IsKey(i)) continue;
      columns.push_back(Take(versions.columns()[i], before));
      columns.push_back(Take(versions.columns()[i], after));
    }
    return arrow::RecordBatch::Make(schema_, std::ssize(pairs), columns);
  }

  TableDefinition definition_;
  Instant from_;
  Schema schema_;
};

// Moves the last key of each batch to the next, so that no key's two versions are apart.
Tasks<Batch> WholeKeys(const Context& context, Tasks<Batch> sorted) {
  const auto batches = std::make_shared<Pipeline<Batch>>(context, std::move(sorted));
  return [batches, carried = Batch()]() mutable -> std::function<Batch()> {
    const auto next = batches->Next();
    if (!next && !carried) return {};
    if (!next) return [rest = std::exchange(carried, nullptr)] { return rest; };
    const Batch rows = carried ? Concatenate({carried, *next}) : *next;
    const arrow::BinaryArray& keys = KeysOf(*rows);
    int64_t cut = rows->num_rows() - 1;
    if (cut > 0 && keys.GetView(cut - 1) == keys.GetView(cut)) --cut;
    carried = rows->Slice(cut);
    return [rows, cut] { return rows->Slice(0, cut); };
  };
}

}  // namespace

RowStream Diff(const TableHandle& table, const std::string& from, const std::string& to,
               std::optional<int64_t> commit) {
  const TableState state = ReadCommit(*table.storage, commit);
  const TableDefinition definition = state.definition.OrDeclared();
  const Instant before = state.timeline().ParseInstant(from, "--from");
  const Instant after = state.timeline().ParseInstant(to, "--to");
  RequireUnexpired(state, std::min(before, after));
  const ScanSelection selection{.columns = definition.columns,
                                .period = {std::min(before, after), std::max(before, after)},
                                .keep = KeepIf([=](const Span& span) {
                                  return Period::At(before).Overlaps(span.start, span.end) !=
                                         Period::At(after).Overlaps(span.start, span.end);
                                })};
  BatchSorter sorter(table.context);
  ForEachBatch(table.context, Scan(table, state, selection),
               [&](int /*worker*/, const Batch& versions) {
                 sorter.Add(versions, SortKeys(definition.KeyOf(versions->columns())));
               });
  const Comparer comparer(definition, before);
  return {comparer.schema(),
          Then(WholeKeys(table.context, sorter.Finish()),
               [comparer](const Batch& sorted) { return comparer.Compare(sorted); })};
}

}  // namespace zipchain
