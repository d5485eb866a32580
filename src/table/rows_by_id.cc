#include "table/rows_by_id.h"

#include <algorithm>

#include "base/text.h"
#include "table/ends.h"
#include "table/group_walk.h"
#include "table/ledger.h"

namespace zipchain {
namespace {

template <typename Read>
Tasks<Batch> TaskPerGroup(GroupWalk walk, Read read) {
  return [walk = std::move(walk),
          read = std::make_shared<Read>(std::move(read))]() mutable -> std::function<Batch()> {
    const auto step = walk.Next();
    if (!step) return {};
    return [read, step] { return (*read)(*step->reader, step->group); };
  };
}

}  // namespace

Tasks<Batch> RowsById(std::shared_ptr<FileTree> storage, std::vector<SpanFile> files,
                      std::vector<Column> columns, std::vector<RowId> rows) {
  Invariant(std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end(),
            "the wanted rows ascend");
  const auto wanted = std::make_shared<const std::vector<RowId>>(std::move(rows));
  const auto may_hold = [wanted](const auto& part) {
    const auto next = std::ranges::lower_bound(*wanted, part.rows.least);
    return next != wanted->end() && *next <= part.rows.most;
  };
  return TaskPerGroup({std::move(storage), std::move(files), may_hold},
                      [wanted, columns = std::move(columns)](const SpanReader& reader, int group) {
                        std::vector<int32_t> places;
                        const std::vector<Span> spans = reader.FindRows(group, *wanted, places);
                        return spans.empty()
                                   ? nullptr
                                   : WithSpans(columns, reader.ReadColumns(group, columns, places),
                                               spans);
                      });
}

Tasks<Batch> VersionsById(const TableHandle& table, const TableState& state,
                          std::vector<Column> columns, std::vector<Span> versions) {
  SortUnique(versions);
  const auto wanted = std::make_shared<const std::vector<Span>>(std::move(versions));
  const auto within = [wanted](Bounds<RowId> rows) {
    return std::span(std::ranges::lower_bound(*wanted, rows.least, {}, &Span::row),
                     std::ranges::upper_bound(*wanted, rows.most, {}, &Span::row));
  };
  // Closed versions are stored in the order of their ends, so there the end tells more than the id.
  const auto may_hold = [within,
                         ends = std::make_shared<EndsReader>(table, state.ends)](const auto& part) {
    const std::span<const Span> spans = within(part.rows);
    return std::ranges::any_of(spans,
                               [&](const Span& span) { return part.ends.Holds(span.end); }) ||
           !ends->Of(spans).empty();
  };
  return TaskPerGroup(
      {table.storage, ReadLedger(*table.storage, state).rows, may_hold},
      [within, columns = std::move(columns)](const SpanReader& reader, int group) {
        std::vector<RowId> rows;
        for (const Span& span : within(reader.groups()[group].rows)) {
          if (rows.empty() || rows.back() != span.row) rows.push_back(span.row);
        }
        std::vector<int32_t> found;
        std::vector<int32_t> places;
        std::vector<Span> spans;
        for (size_t i = 0; const Span& stored : reader.FindRows(group, rows, found)) {
          Append(spans, within({stored.row, stored.row}));
          places.resize(spans.size(), found[i++]);
        }
        return spans.empty()
                   ? nullptr
                   : WithSpans(columns, reader.ReadColumns(group, columns, places), spans);
      });
}

}  // namespace zipchain
