#include "load/scan/row_times.h"

#include "base/error.h"
#include "bind/columns.h"

namespace zipchain {

namespace {

// In the hour that clocks repeat, a statement keeps its time in UTC as its position. That orders it
// among those of other loads.
class RepeatedHour {
 public:
  explicit RepeatedHour(const RowTimes& times)
      : zone_(times.zone),
        may_repeat_(!zone_.is_fixed() && times.time_model.grain != Grain::kInstant) {}

  void Mark(Instant wall_clock, FeedNote& note) {
    if (!may_repeat_ || note.position.kind != LogPosition::Kind::kNone) return;
    // Clocks change on a quarter of an hour, and asking the zone takes long.
    const auto [quarter, is_new] = repeats_.try_emplace(FloorDivide(wall_clock, kHour / 4));
    if (is_new) quarter->second = zone_.IsInDoubt(wall_clock);
    if (quarter->second) note.position.offset[0] = note.utc;
  }

 private:
  const Zone& zone_;
  bool may_repeat_;
  std::map<int64_t, bool> repeats_;
};

}  // namespace

Instant RowTimes::Checked(const InputBatch& batch, int64_t row, Instant time) const {
  // A snapshot has seen its rows, whatever later time they claim.
  if (is_snapshot) time = std::min(time, instant);
  if (time >= time_model.limit() || time < StartOfYear(0)) {
    Refuse(batch.Where(row), ": its time ", Quoted(FormatTime(time)),
           " is not between the year 0 and the open end, ", time_model.Format(time_model.limit()),
           "; correct it, or make it NULL to take the load's date");
  }
  if (time > latest) {
    const int64_t days =
        DayNumber(time_model.WallClockOf(time)) - DayNumber(time_model.WallClockOf(date));
    Refuse(batch.Where(row), ": its time ", Quoted(FormatTime(time)), " is ", Counted(days, "day"),
           " after the load's date, and would overrule every load until then; ",
           "correct it or the --date, or if both are right, allow it with --max-gap ", days);
  }
  return time;
}

std::vector<Instant> RowTimes::OfEvents(const InputBatch& batch, const std::vector<bool>& skipped,
                                        std::vector<FeedNote>& notes) const {
  std::vector<Instant> instants(skipped.size(), instant);
  RepeatedHour repeated(*this);
  for (int64_t row = 0; row < std::ssize(notes); ++row) {
    FeedNote& note = notes[row];
    if (note.time != FeedNote::Time::kKnown) {
      note.utc = instants[row] = note.time == FeedNote::Time::kStartOfLoad ? date : instant;
    } else if (!zone.is_named()) {
      Refuse(batch.Where(row),
             ": its time is in UTC; name the zone in which days are counted with --time-zone, such "
             "as Asia/Shanghai or UTC");
    } else if (!skipped[row]) {
      instants[row] = Checked(batch, row, time_model.OfUtc(note.utc, zone));
      repeated.Mark(instants[row], note);
    }
  }
  return instants;
}

std::vector<Instant> RowTimes::Of(const InputBatch& batch, const std::vector<bool>& skipped,
                                  std::vector<FeedNote>& notes) const {
  if (!column) return OfEvents(batch, skipped, notes);
  const auto name = NameIn(*batch.file, *column);
  std::vector<Instant> utc(skipped.size(), kNoInstant);
  std::vector<Instant> instants = name ? InstantsIn(batch, *name, time_model, zone, &utc) : utc;
  for (int64_t row = 0; row < std::ssize(instants); ++row)
    instants[row] =
        instants[row] == kNoInstant || skipped[row] ? instant : Checked(batch, row, instants[row]);

  // Only where the clocks change can the order in UTC be another.
  const bool is_in_order = zone.is_fixed() || time_model.grain == Grain::kInstant;
  if (is_snapshot || (is_in_order && notes.empty())) return instants;
  notes.resize(instants.size());
  RepeatedHour repeated(*this);
  for (size_t row = 0; row < instants.size(); ++row) {
    notes[row].utc = is_in_order              ? instants[row]
                     : utc[row] != kNoInstant ? utc[row]
                                              : zone.Utc(instants[row]);
    if (utc[row] != kNoInstant) repeated.Mark(instants[row], notes[row]);
  }
  return instants;
}

}  // namespace zipchain
