// Which version each fact meets, found from keys and times alone, and those versions' values.
#pragma once

#include "query/facts.h"
#include "query/presenter.h"
#include "table/rows/scan.h"

namespace zipchain {

// The versions of one task of the scan that some fact meets.
struct MatchedVersions {
  int64_t task = 0;
  Batch shown;                  // null if there are none
  std::vector<int64_t> counts;  // of the facts that meet each
  std::vector<int32_t> rows;    // in `shown`, of each version of the task
};

class Matches {
 public:
  Matches(TableHandle table, TableState state, VersionPresenter presenter, FactSource& source,
          bool earliest);

  int64_t count() const { return matches_.count(); }

  // In the order of the scan. Other versions' values are not read.
  Tasks<MatchedVersions> ReadVersions() const;

  // Calls visit(row of `shown`, fact's number) in no order.
  template <typename Visit>
  void ForEach(const MatchedVersions& versions, const Visit& visit) const {
    matches_.ForEachPiece(PositionsOf(versions.task), [&](std::span<const Match> piece) {
      for (const Match& match : piece) visit(versions.rows[match.index()], match.fact);
    });
  }

  // Gives the matched facts the ranks 0 to count() - 1, in the order of their versions.
  struct Rank {
    int64_t fact = 0;
    int64_t rank = 0;
  };
  void RankFacts(RecordSorter<Rank>& ranks) const;

 private:
  // A position is the number of a task of the scan, and then a version's among those of the task.
  struct Match {
    uint32_t index() const { return static_cast<uint32_t>(position); }

    uint64_t position = 0;
    int64_t fact = 0;
  };

  static SortKeyRange PositionsOf(uint64_t task) { return {task << 32, (task << 32) | UINT32_MAX}; }
  // Gives step(task, versions) for each task.
  template <typename Step>
  auto ScanWith(const char* stage, Step step) const;
  int64_t CountExpired(const RecordSorter<Fact>& facts) const;
  void Find(const RecordSorter<Fact>& facts);
  // Of the facts that meet each version of a task, up to the last that has one.
  std::vector<int64_t> CountsOf(int64_t task) const;

  TableHandle table_;
  TableState state_;
  VersionPresenter presenter_;
  std::optional<VersionNumbers> numbers_;  // if a key's first version meets all earlier facts too
  Bounds<Instant> instants_;
  RecordSorter<Match> matches_;
  std::atomic<int64_t> expired_matches_ = 0;  // of facts from before the expiry
};

}  // namespace zipchain
