#include "history/completion.h"

#include <algorithm>

namespace zipchain {

bool FindUnfinished(std::span<const Statement> before, std::span<const Statement> after,
                    std::span<const Novelty> novelty, bool only_compared,
                    std::vector<bool>& unfinished) {
  if (std::ranges::none_of(after, [](const Statement& statement) { return statement.partial; }))
    return false;
  unfinished.assign(after.size(), false);
  for (size_t i = 0, old = 0; i < after.size(); ++i) {
    if (!after[i].partial) continue;
    if (novelty[i] != Novelty::kOld || (i > 0 && unfinished[i - 1])) {
      unfinished[i] = true;
      continue;
    }
    while (!before[old].SharesPosition(after[i])) ++old;
    const Statement was = old == 0 ? Statement() : before[old - 1];
    const Statement is = i == 0 ? Statement() : after[i - 1];
    unfinished[i] = is.row != was.row && !(only_compared && is.Repeats(&was));
  }
  return std::find(unfinished.begin(), unfinished.end(), true) != unfinished.end();
}

}  // namespace zipchain
