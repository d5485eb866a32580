#include "maintenance/maintenance.h"
#include "table/rewrite.h"

namespace zipchain {

CommitResult Compact(const TableHandle& table) {
  return Rewrite(table, {.operation = kCompaction}, {.is_done = [](const TableState& state) {
                   return state.summary.operation == kCompaction;
                 }});
}

}  // namespace zipchain
