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
      for (; !before[old].SharesPosition(after[i]); ++old) {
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
