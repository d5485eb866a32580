#include "load/conflicts.h"

#include "base/text.h"

namespace zipchain {

std::string WhyInConflict(RowConflict::Kind kind, const LoadOptions& options,
                          const std::vector<std::string>& tables) {
  switch (kind) {
    case RowConflict::Kind::kTwoLogs:
      return " has two events that differ, at one instant and from two servers, so nothing tells "
             "the later; add --last-wins to let the later line win";
    case RowConflict::Kind::kOldLog:
      return " goes back to a much earlier binlog file while its time goes on, as when the "
             "connector moves to a replica with no GTIDs; "
             "if it did, add --last-wins to follow the lines, and if not, give the files in the "
             "order of the log";
    case RowConflict::Kind::kShards:
      return Cat(" is in both ", Join(tables, " and "),
                 "; if those are two rows, build the table with a column for the shard in its "
                 "--key, and fill that with --source-table-column");
    case RowConflict::Kind::kDeletion:
      return " is inserted and deleted in one transaction, with other values, so the deletion may "
             "be of an older row that had the key; let "
             "Debezium send its schemas, or if the source has no deferred constraint, add "
             "--last-wins";
    default:
      return Cat(" has two rows that differ at one instant; remove one, or name ",
                 options.order_by.empty() ? "" : "more of ",
                 "the columns that tell the later with --order-by, or add --last-wins");
  }
}

}  // namespace zipchain
