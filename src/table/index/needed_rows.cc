#include "table/index/needed_rows.h"

#include "table/index/index.h"

namespace zipchain {

void NeededRows::FindDormant(std::span<const Statement> of_key, std::span<const Version> versions,
                             std::vector<RowId>& rows) {
  for (const Statement& statement : of_key) {
    const Version* own = InForceAt(versions, statement.acts_at());
    if (!statement.deletes() && (own == nullptr || own->row != statement.row))
      rows.push_back(statement.row);
  }
}

void NeededRows::AddAll(const TableHandle& table, const TableState& state) {
  std::vector<std::vector<Version>> buffers(table.context.threads());
  StatementIndex(table, state)
      .ForEachKey("reading the index", [&](int worker, std::span<const Statement> of_key) {
        std::vector<RowId> rows;
        Fold(of_key, state.time_model(), buffers[worker]);
        FindDormant(of_key, buffers[worker], rows);
        Add(worker, rows);
      });
}

std::vector<int32_t> NeededRows::Among(std::span<const RowInterval> versions, bool needed) const {
  std::vector<RowId> dormant;
  if (std::ranges::any_of(versions, &RowInterval::empty))
    dormant = dormant_.Slice(SortKeysBetween(versions.front().row, versions.back().row));
  std::vector<int32_t> places;
  for (int32_t i = 0; i < std::ssize(versions); ++i) {
    if ((!versions[i].empty() || std::ranges::binary_search(dormant, versions[i].row)) == needed)
      places.push_back(i);
  }
  return places;
}

}  // namespace zipchain
