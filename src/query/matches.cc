// A hash join. If the facts' keys and times fit in memory, one scan of the versions' keys looks
// them up. If not, both sides are sorted by key hash and meet a range at a time.
#include "query/matches.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "hashing/hashing.h"
#include "query/fact_index.h"

namespace zipchain {

template <typename Step>
auto Matches::ScanWith(const char* stage, Step step) const {
  using Result = std::invoke_result_t<Step, int64_t, FoundVersions>;
  if (instants_.empty()) return Tasks<Result>([] { return std::function<Result()>(); });
  const ScanSelection selection{.columns = presenter_.columns(),
                                .period = {instants_.least, instants_.most}};
  return Tasks<Result>([next = FindVersions(table_, state_, selection, stage), step,
                        number = int64_t{0}]() mutable -> std::function<Result()> {
    auto task = next();
    if (!task) return {};
    return [task = std::move(task), step, own = number++] { return step(own, task()); };
  });
}

Matches::Matches(TableHandle table, TableState state, VersionPresenter presenter,
                 FactSource& source, bool earliest)
    : table_(std::move(table)),
      state_(std::move(state)),
      presenter_(std::move(presenter)),
      matches_(table_.context, table_.context.memory().join_sort()) {
  RecordSorter<Fact> facts(table_.context, table_.context.memory().join_sort());
  instants_ = source.ReadKeys(facts);
  if (earliest && !instants_.empty()) {
    if (instants_.least < state_.forgotten.expired_before)
      Refuse("a fact is of ", state_.time_model().Format(instants_.least),
             ", which has expired, so --earliest cannot tell its key's first version; leave out "
             "such facts or the flag");
    instants_.most = kOpenEnd - 1;
    numbers_.emplace(table_, state_);
  }
  const int64_t expired_facts = CountExpired(facts);
  Find(facts);
  // A version that outlasted the expiry still tells what was in force. Its absence tells nothing.
  if (expired_matches_ < expired_facts) {
    Refuse("expire has forgotten the history before ",
           state_.time_model().Format(state_.forgotten.expired_before.value_or(kMinInstant)),
           ", so the table cannot tell what was in force for ",
           Counted(expired_facts - expired_matches_, "earlier fact"), "; leave out such facts");
  }
  matches_.Seal();
}

int64_t Matches::CountExpired(const RecordSorter<Fact>& facts) const {
  const auto is_expired = [&](const Fact& fact) {
    return fact.instant < state_.forgotten.expired_before;
  };
  int64_t count = 0;
  if (instants_.least < state_.forgotten.expired_before) {
    facts.ForEachPiece(kFullRange, [&](std::span<const Fact> piece) {
      count += std::ranges::count_if(piece, is_expired);
    });
  }
  return count;
}

void Matches::Find(const RecordSorter<Fact>& facts) {
  const Context& context = table_.context;
  const TableDefinition definition = state_.definition.OrDeclared();
  const std::vector<Column> key = definition.Key();
  const auto scan = ScanWith("matching", [&](int64_t task, const FoundVersions& found) {
    std::vector<PlacedVersion> versions;
    if (found.intervals.empty()) return versions;
    versions.reserve(found.intervals.size());
    const std::vector<KeyHash> keys = HashesOfKey(
        key, found.reader->ReadColumns(found.group, key, found.places), definition.seed);
    const std::vector<VersionNote> notes =
        numbers_ ? numbers_->Of(keys, found.intervals) : std::vector<VersionNote>();
    for (const KeyHash& hash : keys) {
      const bool reaches_back = numbers_ && notes[versions.size()].number == 1;
      const RowInterval& interval = found.intervals[versions.size()];
      versions.push_back({hash.high, hash.low, reaches_back ? kMinInstant : interval.start,
                          interval.end, PositionsOf(task).least + versions.size()});
    }
    return versions;
  });
  const auto meet = [&](int worker, const FactIndex& index, std::span<const PlacedVersion> some) {
    index.Match(some, [&](const PlacedVersion& version, const Fact& fact) {
      const Match match{version.position, fact.number};
      matches_.Add(worker, {&match, 1});
      if (fact.instant < state_.forgotten.expired_before) ++expired_matches_;
    });
  };
  // Facts are in the sorter, in a list and in the index.
  const int64_t room = (context.memory().join_sort() / 2 / int64_t{sizeof(Fact)}) + 1;
  if (facts.count() <= room) {
    std::vector<Fact> all;
    facts.ForEachPiece(kFullRange, [&](std::span<const Fact> piece) { Append(all, piece); });
    const FactIndex index(std::exchange(all, {}));
    return ForEachResult(context, scan,
                         [&](int worker, const auto& some) { meet(worker, index, some); });
  }
  RecordSorter<PlacedVersion> versions(context, context.memory().join_sort());
  ForEachResult(context, scan, [&](int worker, const auto& some) { versions.Add(worker, some); });
  versions.Seal();
  const int64_t slices = SliceCount(context, std::max(versions.count(), facts.count()));
  ForEachParallel(context, Counter(slices), [&](int worker, int64_t slice) {
    const SortKeyRange range = SubRange(kFullRange, slice, slices);
    // The facts of one key may be any number.
    std::vector<Fact> held;
    const auto match = [&] {
      const FactIndex index(std::exchange(held, {}));
      versions.ForEachPiece(range, [&](auto piece) { meet(worker, index, piece); });
    };
    facts.ForEachPiece(range, [&](std::span<const Fact> piece) {
      Append(held, piece);
      if (std::ssize(held) > std::min(room / 4, 4 * context.tuning().slice_statements)) match();
    });
    if (!held.empty()) match();
  });
}

std::vector<int64_t> Matches::CountsOf(int64_t task) const {
  std::vector<int64_t> counts;
  matches_.ForEachPiece(PositionsOf(task), [&](std::span<const Match> piece) {
    for (const Match& match : piece) {
      if (match.index() >= counts.size()) counts.resize(match.index() + 1);
      ++counts[match.index()];
    }
  });
  return counts;
}

Tasks<MatchedVersions> Matches::ReadVersions() const {
  return ScanWith("reading versions", [this](int64_t task, const FoundVersions& found) {
    MatchedVersions versions{task};
    std::vector<int32_t> picks;
    for (const int64_t count : CountsOf(task)) {
      versions.rows.push_back(static_cast<int32_t>(picks.size()));
      if (count == 0) continue;
      picks.push_back(static_cast<int32_t>(versions.rows.size() - 1));
      versions.counts.push_back(count);
    }
    if (!picks.empty()) versions.shown = presenter_.Show(*found.Read(presenter_.columns(), picks));
    return versions;
  });
}

void Matches::RankFacts(RecordSorter<Rank>& ranks) const {
  int64_t ranked = 0;
  ForEachParallel(
      table_.context,
      [&, task = int64_t{0}]() mutable -> std::optional<std::pair<int64_t, std::vector<int64_t>>> {
        if (ranked == count()) return std::nullopt;
        std::vector<int64_t> firsts = CountsOf(task);
        for (int64_t& first : firsts) first = std::exchange(ranked, ranked + first);
        return std::pair(task++, std::move(firsts));
      },
      [&](int worker, auto& task) {
        matches_.ForEachPiece(PositionsOf(task.first), [&](std::span<const Match> piece) {
          for (const Match& match : piece) {
            const Rank rank{match.fact, task.second[match.index()]++};
            ranks.Add(worker, {&rank, 1});
          }
        });
      });
  ranks.Seal();
}

}  // namespace zipchain
