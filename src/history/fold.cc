#include "history/fold.h"

#include <algorithm>

namespace zipchain {

void Fold(std::span<const Statement> statements, const Timeline& timeline,
          std::vector<Version>& versions) {
  versions.clear();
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

void AppendEnds(std::span<const Span> written, std::span<const Version> versions,
                std::vector<Span>& ends) {
  for (const Span& version : versions) {
    if (!std::ranges::binary_search(written, version)) ends.push_back(version);
  }
  for (const Span& span : written) {
    const Version* now = InForceAt(versions, span.start);
    if (now == nullptr || now->start != span.start || now->row != span.row)
      ends.push_back({span.row, span.start, span.start});
  }
}

}  // namespace zipchain
