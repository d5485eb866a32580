// A partial row is stored whole: the columns that it left out were copied from the row before it.
// So it must be worked out again whenever another row comes to precede it, and so must each partial
// row that follows it directly. A whole row or a deletion ends that chain.
//
// FindUnfinished walks the statements as they will be, and beside them those as they were. `is` and
// `was` are the statements in force just before the one at hand. Say a late whole row arrives for
// day 2, where P marks a partial row:
//
//   before      1:A       3:P  4:P  5:C  6:P
//   after       1:A  2:B  3:P  4:P  5:C  6:P
//   unfinished  no   no   yes  yes  no   no
//
// Day 3 followed A and now follows B. Day 4 follows a row that is unfinished. Day 6 still follows
// C.

#include "history/completion.h"

#include <algorithm>

namespace zipchain {

bool FindUnfinished(std::span<const Statement> before, std::span<const Statement> after,
                    std::span<const StatementAge> age, bool only_compared,
                    std::vector<bool>& unfinished) {
  if (std::ranges::none_of(after, [](const Statement& statement) { return statement.partial; }))
    return false;
  unfinished.assign(after.size(), false);
  Statement was;
  Statement is;
  bool follows_unfinished = false;
  for (size_t i = 0, old = 0; i < after.size(); ++i) {
    if (after[i].partial && (age[i] != StatementAge::kOld || follows_unfinished)) {
      unfinished[i] = true;
    } else if (after[i].partial) {
      for (; !before[old].IsSameAs(after[i]); ++old) {
        if (before[old].TakesEffectAfter(was)) was = before[old];
      }
      const bool is_alike = only_compared && !is.deletes() && is.Repeats(was);
      unfinished[i] = is.row != was.row && !is_alike;
    }
    if (!after[i].is_conditional()) follows_unfinished = unfinished[i];
    if (after[i].TakesEffectAfter(is)) is = after[i];
  }
  return std::find(unfinished.begin(), unfinished.end(), true) != unfinished.end();
}

}  // namespace zipchain
