#include "publish/iceberg/positions.h"

#include <arrow/record_batch.h>

#include "base/check.h"
#include "base/parallel.h"
#include "table/rows_by_id.h"
#include "table/scan.h"
#include "table/spans.h"

namespace zipchain::iceberg {
namespace {

// Calls visit(span, position) for each version that the tasks give.
void ForEachPosition(const Tasks<Batch>& tasks, const auto& visit) {
  while (const auto task = tasks()) {
    const Batch batch = task();
    if (!batch) continue;
    const std::vector<int64_t> positions = ToNumbers(*batch->column(0));
    for (size_t i = 0; const Span& span : SpansOf(*batch)) visit(span, positions[i++]);
  }
}

std::vector<RowId> RowsThatMayBeIn(const DataFile& file, std::span<const Span> versions) {
  SpanFile all;
  for (const SpanFile& part : file.positions) {
    all.rows.Include(part.rows);
    all.starts.Include(part.starts);
    all.ends.Include(part.ends);
  }
  std::vector<RowId> rows;
  for (auto span = std::ranges::lower_bound(versions, all.rows.least, {}, &Span::row);
       span != versions.end() && span->row <= all.rows.most; ++span) {
    const bool is_new = rows.empty() || rows.back() != span->row;
    if (is_new && all.starts.Holds(span->start) && all.ends.Holds(span->end))
      rows.push_back(span->row);
  }
  return rows;
}

}  // namespace

std::vector<Column> PositionColumns() {
  return {{.id = 1, .name = "position", .type = arrow::int64()}};
}

std::vector<RowAddress> FindVersions(const Draft& draft, const std::vector<DataFile>& files,
                                     std::span<const Span> versions) {
  std::mutex mutex;
  std::vector<RowAddress> newest(versions.size());
  std::vector<bool> is_found(versions.size());
  ForEachParallel(draft.context, Counter(std::ssize(files)), [&](int /*worker*/, int64_t file) {
    std::vector<RowId> rows = RowsThatMayBeIn(files[file], versions);
    if (rows.empty()) return;
    ForEachPosition(RowsById(draft.own, files[file].positions, PositionColumns(), std::move(rows)),
                    [&](const Span& span, int64_t position) {
                      const auto found = std::ranges::lower_bound(versions, span);
                      if (found == versions.end() || *found != span) return;
                      const std::scoped_lock lock(mutex);
                      uint64_t& address = newest[found - versions.begin()].bits;
                      is_found[found - versions.begin()] = true;
                      address = std::max(address, RowAddress::Of(file, position).bits);
                    });
  });
  Invariant(std::find(is_found.begin(), is_found.end(), false) == is_found.end(),
            "a published version is in a data file");
  return newest;
}

std::vector<Span> VersionsIn(const Draft& draft, const DataFile& file,
                             std::span<const int64_t> dead) {
  std::vector<Span> versions;
  ForEachPosition(Scan({draft.own, draft.context}, {},
                       {.columns = PositionColumns(), .files = file.positions}, "publishing"),
                  [&](const Span& span, int64_t position) {
                    if (!std::ranges::binary_search(dead, position)) versions.push_back(span);
                  });
  return versions;
}

}  // namespace zipchain::iceberg
