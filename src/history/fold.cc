#include "history/fold.h"

#include <algorithm>

namespace zipchain {

void Fold(std::span<const Statement> statements, const Timeline& timeline,
          std::vector<Version>& versions) {
  versions.clear();
  versions.reserve(statements.size());
  const Statement* in_force = nullptr;
  for (size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    const Instant unit = timeline.Floor(statement.instant);
    const bool overruled =
        i + 1 < statements.size() && timeline.Floor(statements[i + 1].instant) == unit;
    if (overruled || statement.Repeats(in_force)) continue;
    if (in_force != nullptr && !in_force->deletes()) {
      versions.back().end = unit;
      versions.back().closed_by = statement.load;
    }
    if (!statement.deletes()) {
      versions.push_back({{statement.row, unit, kForever}, statement.fingerprint, statement.load});
    }
    in_force = &statement;
  }
}

const Version* InForceAt(std::span<const Version> versions, Instant instant) {
  const auto found = std::ranges::upper_bound(versions, instant, {}, &Version::end);
  return found != versions.end() && found->start <= instant ? &*found : nullptr;
}

void ReconcileEnds(std::span<const Version> versions, std::vector<Span>& ends, size_t first) {
  thread_local std::vector<bool> stands;
  stands.assign(versions.size(), false);
  size_t kept = first;
  for (const Span span : std::span(ends).subspan(first)) {
    const Version* now = InForceAt(versions, span.start);
    if (now == nullptr || now->start != span.start || now->row != span.row) {
      ends[kept++] = {span.row, span.start, span.start};
      continue;
    }
    stands[now - versions.data()] = true;
    if (now->end != span.end) ends[kept++] = *now;
  }
  ends.resize(kept);
  for (size_t i = 0; i < versions.size(); ++i) {
    if (!stands[i]) ends.push_back(versions[i]);
  }
}

}  // namespace zipchain
