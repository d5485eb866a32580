#include "query/collapse.h"

#include <arrow/record_batch.h>

#include "hashing/hashing.h"
#include "query/key_order.h"

namespace zipchain {
namespace {

class Collapser {
 public:
  Collapser(const Context& context, Tasks<Batch> sorted, VersionPresenter presenter, Period period)
      : batches_(context, std::move(sorted)), presenter_(std::move(presenter)), period_(period) {}

  std::function<Batch()> Next() {
    const std::optional<Batch> next = batches_.Next();
    if (!next && !carried_) return {};
    OrderedVersions rows(next && carried_ ? Concatenate({carried_, *next})
                                          : next.value_or(carried_));
    const std::vector<uint64_t> hashes = RowHashes(*rows.versions);
    std::vector<int32_t> picks;
    std::vector<RowInterval> intervals;
    std::vector<VersionNote> notes;
    int32_t first = 0;
    const auto give = [&](bool is_followed) {
      if (!period_.Overlaps(open_.start, open_.end)) return;
      picks.push_back(first);
      intervals.push_back(open_);
      notes.push_back({number_, is_followed});
    };
    if (!carried_) open_ = rows.intervals[0];
    for (int32_t i = 1; i < rows.size(); ++i) {
      const bool touches = rows.Touches(i);
      if (touches && hashes[i] == hashes[i - 1]) {
        open_.end = rows.intervals[i].end;
        continue;
      }
      give(touches);
      number_ = rows.key(i) == rows.key(i - 1) ? number_ + 1 : 1;
      open_ = rows.intervals[first = i];
    }
    if (!next) give(false);
    carried_ = next ? rows.sorted->Slice(rows.size() - 1) : nullptr;
    return [presenter = presenter_, versions = rows.versions, picks, intervals, notes] {
      return presenter.Show(
          *WithIntervals(presenter.columns(), Take(ValuesOf(*versions), picks), intervals), notes);
    };
  }

 private:
  std::vector<uint64_t> RowHashes(const arrow::RecordBatch& versions) const {
    std::vector<uint64_t> sums(versions.num_rows());
    for (int place = 0; place < std::ssize(presenter_.columns()); ++place) {
      if (presenter_.Shows(place))
        AddHashes(*versions.column(place), ColumnSeed(seed_, place + 1), sums);
    }
    return sums;
  }

  Pipeline<Batch> batches_;
  VersionPresenter presenter_;
  Period period_;
  uint64_t seed_ = RandomBits();
  Batch carried_;  // the last version so far, which `open_` ends with
  RowInterval open_;
  int64_t number_ = 1;
};

}  // namespace

Tasks<Batch> Collapsed(const Context& context, const Tasks<Batch>& versions,
                       const VersionPresenter& presenter, Period period) {
  const auto collapser = std::make_shared<Collapser>(
      context, InKeyOrder(context, versions, std::bind_front(&VersionPresenter::KeyOf, presenter)),
      presenter, period);
  return [collapser] { return collapser->Next(); };
}

}  // namespace zipchain
