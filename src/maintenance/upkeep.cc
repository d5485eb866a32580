#include "history/time_text.h"
#include "maintenance/maintenance.h"

namespace zipchain {

std::vector<std::string> DoUpkeep(const TableHandle& table, const Upkeep& upkeep) {
  std::vector<std::string> done;
  if (upkeep.compacts && IsCompactionDue(table, table.log().Head()) && Compact(table).committed)
    done.emplace_back("compact");
  if (upkeep.keep && Vacuum(table, ParseDuration(*upkeep.keep), /*dry_run=*/false).committed)
    done.emplace_back("vacuum");
  return done;
}

}  // namespace zipchain
