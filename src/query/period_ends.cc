#include "query/period_ends.h"

#include <arrow/record_batch.h>

#include <map>

#include "base/error.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

bool EndsPeriod(Every every, int64_t day) {
  using namespace std::chrono;  // NOLINT(google-build-using-namespace)
  const sys_days next{days(day + 1)};
  if (every <= Every::kWeek) return every == Every::kDay || weekday(next) == Monday;
  const year_month_day date(next);
  const std::map<Every, unsigned> months = {
      {Every::kMonth, 1}, {Every::kQuarter, 3}, {Every::kYear, 12}};
  return date.day() == 1d && (unsigned{date.month()} - 1) % months.at(every) == 0;
}

Batch WithDays(std::vector<int64_t> days, const Batch& rows) {
  return Unwrap(rows->AddColumn(0, "", FromNumbers(std::move(days), arrow::date32())));
}

}  // namespace

PeriodEnds::PeriodEnds(Every every, const Period& period, const TimeModel& time_model) {
  constexpr size_t kMostEnds = 40'000;
  if (period.from == kMinInstant || period.to == kOpenEnd)
    WrongCall("--every needs --from and --to");
  const int64_t last = DayNumber(time_model.WallClockOf(period.to));
  for (int64_t day = DayNumber(time_model.WallClockOf(period.from)); day <= last; ++day) {
    if (!EndsPeriod(every, day)) continue;
    const Instant end = time_model.Floor(time_model.OfWallClock((day + 1) * kDay) - 1);
    if (end > period.to) break;
    instants_.push_back(end);
    days_.push_back(day);
    if (days_.size() > kMostEnds)
      WrongCall("--every takes at most ", Grouped(kMostEnds), " periods; check --from and --to");
  }
  if (days_.empty())
    WrongCall("no ", kEveryWords[every], " ends between --from and --to; give a later --to");
}

Period PeriodEnds::span() const { return {instants_.front(), instants_.back()}; }

std::pair<int32_t, int32_t> PeriodEnds::Covered(const RowInterval& version) const {
  const auto first_from = [&](Instant instant) {
    return static_cast<int32_t>(std::ranges::lower_bound(instants_, instant) - instants_.begin());
  };
  return {first_from(version.start), first_from(version.end)};
}

PeriodEnds::Steps PeriodEnds::InOrder(const Context& context, const ShownRows& versions) const {
  const std::vector<int64_t> sizes = BytesOfRows(*versions.rows);
  const auto shared = std::make_shared<const ShownRows>(versions);
  Steps steps;
  int64_t bytes = 0;
  for (int32_t first = 0, end = 0; end < std::ssize(sizes);) {
    const auto [from, to] = Covered(versions.intervals[end]);
    bytes += (to - from) * (sizes[end++] + 16);
    if (bytes < context.memory().batch() && end < std::ssize(sizes)) continue;
    steps.emplace_back([this, shared, first, end] {
      std::vector<int32_t> picks;
      std::vector<int64_t> days;
      for (int32_t row = first; row < end; ++row) {
        for (auto [at, stop] = Covered(shared->intervals[row]); at < stop; ++at) {
          picks.push_back(row);
          days.push_back(days_[at]);
        }
      }
      return WithDays(std::move(days), Take(shared->rows, picks));
    });
    first = end;
    bytes = 0;
  }
  return steps;
}

// Most versions of a row group cover the same ends, so those are put side by side once, and each
// day shares that stretch. Only the few others are copied for each day.
PeriodEnds::Steps PeriodEnds::DayByDay(const ShownRows& versions) const {
  constexpr size_t kFewestShared = 2048;
  using Range = std::pair<int32_t, int32_t>;
  std::map<Range, std::vector<int32_t>> by_range;
  std::vector<int32_t>* of_range = nullptr;
  for (int32_t row = 0; row < std::ssize(versions.intervals); ++row) {
    const RowInterval& own = versions.intervals[row];
    if (row == 0 || own.start != versions.intervals[row - 1].start ||
        own.end != versions.intervals[row - 1].end)
      of_range = &by_range[Covered(own)];
    of_range->push_back(row);
  }
  Steps steps;
  const auto few = std::make_shared<std::vector<std::pair<Range, std::vector<int32_t>>>>();
  for (auto& [range, rows] : by_range) {
    if (rows.size() < kFewestShared) {
      few->emplace_back(range, std::move(rows));
      continue;
    }
    const Batch shared = Decode(Take(versions.rows, rows));
    for (int32_t at = range.first; at < range.second; ++at)
      steps.emplace_back([shared, day = days_[at]] {
        return WithDays(std::vector(shared->num_rows(), day), shared);
      });
  }
  for (int32_t at = 0; at < size() && !few->empty(); ++at) {
    steps.emplace_back([few, at, day = days_[at], all = versions.rows]() -> Batch {
      std::vector<int32_t> picks;
      for (const auto& [range, rows] : *few) {
        if (range.first <= at && at < range.second) Append(picks, rows);
      }
      return picks.empty() ? nullptr : WithDays(std::vector(picks.size(), day), Take(all, picks));
    });
  }
  return steps;
}

Tasks<Batch> PeriodEnds::Expand(const Context& context, const Tasks<ShownRows>& versions,
                                bool in_order) const {
  const auto self = std::make_shared<const PeriodEnds>(*this);
  const auto plan = [self, context, in_order](const ShownRows& some) {
    if (!some.rows) return Steps();
    return in_order ? self->InOrder(context, some) : self->DayByDay(some);
  };
  return [self, planned = std::make_shared<Pipeline<Steps>>(context, Then(versions, plan)),
          steps = Steps(), next = size_t{0}]() mutable -> std::function<Batch()> {
    while (next == steps.size()) {
      std::optional<Steps> more = planned->Next();
      if (!more) return {};
      steps = *std::move(more);
      next = 0;
    }
    return [self, step = std::move(steps[next++])] { return step(); };
  };
}

}  // namespace zipchain
