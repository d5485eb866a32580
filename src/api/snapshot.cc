#include "zipchain/snapshot.h"

#include "base/error.h"
#include "query/comparison.h"
#include "query/query.h"

namespace zipchain {

std::shared_ptr<arrow::Schema> ScanPlan::schema() const { return impl_->schema(); }

arrow::Result<int64_t> ScanPlan::EstimateRows() const {
  return Guard([&] { return impl_->EstimateRows(); });
}

arrow::Result<Rows> ScanPlan::Open(ScanSplit split) const {
  return Guard([&] { return AsReader(impl_->context(), impl_->Open(split)); });
}

int64_t Snapshot::commit() const { return impl_->state().commit(); }

arrow::Result<ScanPlan> Snapshot::Plan(const ReadOptions& options) const {
  return Guard([&] { return ScanPlan(std::make_shared<PlannedScan>(*impl_, options)); });
}

arrow::Result<Rows> Snapshot::Diff(const std::string& from, const std::string& to) const {
  return Guard([&] { return AsReader(impl_->table().context, zipchain::Diff(*impl_, from, to)); });
}

arrow::Result<Sides> Snapshot::DiffAgainst(const Input& input) const {
  return Guard([&] { return CompareWithInput(*impl_, input).AsSides(impl_->table().context); });
}

arrow::Result<Rows> Snapshot::Changes(const ChangesOptions& options) const {
  return Guard(
      [&] { return AsReader(impl_->table().context, zipchain::Changes(*impl_, options)); });
}

arrow::Result<Rows> Snapshot::Timeline(const TimelineOptions& options) const {
  return Guard([&] { return AsReader(impl_->table().context, JoinHistories(*impl_, options)); });
}

arrow::Result<Joined> Snapshot::Join(const Input& facts, const JoinOptions& options) const {
  return Guard([&] {
    JoinedStream joined = JoinFacts(*impl_, facts, options);
    return Joined{AsReader(impl_->table().context, std::move(joined.rows)), joined.facts,
                  joined.unmatched};
  });
}

}  // namespace zipchain
