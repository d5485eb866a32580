// The questions that give rows.
#pragma once

#include "history/fold.h"
#include "output/row_stream.h"
#include "query/period_ends.h"
#include "query/presenter.h"
#include "query/version_filter.h"
#include "table/log/log.h"
#include "table/snapshot.h"

namespace zipchain {

// A read that is planned and not yet run. Its splits together give each row once.
class PlannedScan {
 public:
  // The snapshot decides the commit, whatever the options say.
  PlannedScan(TableSnapshot snapshot, ReadOptions options);

  const Context& context() const { return snapshot_.table().context; }
  const Schema& schema() const { return schema_; }
  int64_t EstimateRows() const;
  // The order of `sort` and the `limit` hold within each split.
  RowStream Open(ScanSplit split = {}) const;

 private:
  // A merged version may reach beyond the period that was asked for.
  Period scanned_period() const { return options_.collapse ? Period() : period_; }
  Tasks<Batch> Versions(ScanSplit split) const;
  Tasks<Batch> Shown(ScanSplit split) const;

  TableSnapshot snapshot_;
  ReadOptions options_;
  VersionPresenter presenter_;
  std::optional<PeriodEnds> period_ends_;
  Period period_;
  Schema schema_;
  VersionFilter filter_;
  std::optional<std::vector<RowInterval>> probed_;  // the versions of the keys, if any are named
};

RowStream Diff(const TableSnapshot& snapshot, const std::string& from, const std::string& to);

RowStream Changes(const TableSnapshot& snapshot, const ChangesOptions& options);

// The first table's columns `on` meet the keys of the others.
RowStream JoinHistories(const std::vector<TableSnapshot>& snapshots,
                        const std::vector<std::string>& on);

// The same with the newest commits of the tables that the options name.
RowStream JoinHistories(const TableSnapshot& first, const TimelineOptions& options);

struct JoinedStream {
  RowStream rows;
  int64_t facts = 0;
  int64_t unmatched = 0;
};

JoinedStream JoinFacts(const TableSnapshot& snapshot, const Input& facts,
                       const JoinOptions& options);

// Refuses a question about an instant that expire has forgotten.
void RequireUnexpired(const TableState& state, Instant instant);

// The versions of each key of --key-value, oldest first, from the index.
std::vector<std::vector<Version>> VersionsOfKeys(const TableHandle& table, const TableState& state,
                                                 const std::vector<std::string>& key_values);

}  // namespace zipchain
