#include "load/scan/row_times.h"

#include "base/error.h"
#include "bind/columns.h"

namespace zipchain {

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
  for (size_t row = 0; row < instants.size(); ++row)
    notes[row].utc = is_in_order              ? instants[row]
                     : utc[row] != kNoInstant ? utc[row]
                                              : zone.Utc(instants[row]);
  return instants;
}

}  // namespace zipchain
