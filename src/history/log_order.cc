// Within one log the position decides, since a time may be that of a statement which then waited
// for a lock. Each time is then raised to its predecessor's. Positions of two logs do not compare,
// so between logs those raised times decide.
//
// Say the server 1 fails and the server 2 takes over:
//
//   server  position  time      place  raised time
//   1       412:900   09:00:05  1      09:00:05
//   1       412:950   09:00:02  2      09:00:05
//   2       3:400     17:00:00  3      17:00:00
//
// If the feed names no server, the third event still begins a new log: its position goes back while
// its time goes forward by more than a lock could wait.
#include "history/log_order.h"

#include <algorithm>
#include <tuple>

namespace zipchain {
namespace {

using PositionKind = LogPosition::Kind;

// Locks are mostly given up for sooner than this.
constexpr Instant kUsualLockWait = 60 * kSecond;

// A lock may well be waited for while one binlog file gives way to the next.
constexpr uint64_t kFarFiles = 2;

uint64_t LogOf(const LogPosition& position, bool by_gtid) {
  return by_gtid ? (uint64_t{1} << 40) | position.gtid_source
                 : (static_cast<uint64_t>(position.kind) << 32) | position.server;
}

// With no positions the lines decide, but an event that is far earlier came late.
void FollowLines(std::span<LoggedEvent> events) {
  Instant latest = kMinInstant + kUsualLockWait;
  for (LoggedEvent& event : events) {
    latest = std::max(latest, event.time);
    if (event.time >= latest - kUsualLockWait) event.time = latest;
  }
  std::ranges::stable_sort(events, {}, &LoggedEvent::time);
}

// A replica logs a transaction under the same GTID, but in its own files. So offsets order the
// events of a transaction only if they are all from one file.
void UseGtids(std::span<LoggedEvent> events) {
  const auto gtid = [](const LoggedEvent& event) {
    return std::pair(event.position.gtid_source, event.position.gtid_number);
  };
  std::ranges::stable_sort(events, {}, gtid);
  while (!events.empty()) {
    const std::span<LoggedEvent> own = std::ranges::equal_range(events, gtid(events[0]), {}, gtid);
    const bool is_one_file = std::ranges::all_of(own, [&](const LoggedEvent& event) {
      return event.position.offset[0] == own[0].position.offset[0];
    });
    for (LoggedEvent& event : own) {
      if (!is_one_file) event.position.offset = {};
      event.position.offset[0] = event.position.gtid_number;
    }
    events = events.subspan(own.size());
  }
}

// Tells whether the positions are GTIDs.
bool NameLogs(std::span<LoggedEvent> events) {
  const bool by_gtid = std::ranges::all_of(
      events, [](const LoggedEvent& event) { return event.position.gtid_number != 0; });
  // A row that was read names no server, and has a position in the log that follows it.
  uint32_t server = 0;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    if (event->position.is_read) event->position.server = server;
    server = event->position.server;
    event->log = LogOf(event->position, by_gtid);
  }
  if (by_gtid) UseGtids(events);
  return by_gtid;
}

// `events` are sorted by log and then by time. Tells how many of the first are of one log.
size_t CountOfFirstLog(std::span<const LoggedEvent> events) {
  const auto offset = [&](size_t i) -> const auto& { return events[i].position.offset; };
  std::array<uint64_t, 3>
      furthest{};  // of the events that are too early to have overtaken this one
  size_t early = 0;
  size_t end = 1;
  for (; end < events.size() && events[end].log == events[0].log; ++end) {
    for (; events[early].time < events[end].time - kLongestLockWait; ++early)
      furthest = std::max(furthest, offset(early));
    if (furthest <= offset(end)) continue;
    // The new log began after the last event that is clearly of the old one.
    size_t last = end - 1;
    while (offset(last) <= offset(end) || events[last].time >= events[end].time - kUsualLockWait)
      --last;
    return last + 1;
  }
  return end;
}

}  // namespace

Timing LogPosition::Stored() const {
  if (is_read || (kind == Kind::kNone && offset[0] == 0)) return {};
  // An event with no position may have its time in UTC here, in the hour that clocks repeat.
  if (kind == Kind::kNone) return {static_cast<int64_t>(offset[0]), Timing::kRepeatedHour};
  // The high bits that are lost here do not change within an hour, and LogPlacer allows for a wrap.
  const auto [first, second, third] = offset;
  uint64_t packed = (first << 16) | std::min<uint64_t>(second, 0xffff);
  if (gtid_number != 0) {
    packed = (gtid_number << 36) | ((second & 0xffffffff) << 4) | std::min<uint64_t>(third, 0xf);
  } else if (kind == Kind::kBinlog) {
    packed = (first << 48) | ((second & 0xffffffff) << 16) | std::min<uint64_t>(third, 0xffff);
  } else if (kind == Kind::kWal) {
    constexpr int64_t kHalf = 1 << 23;
    packed = (first << 24) |
             (std::clamp(static_cast<int64_t>(second - first) / 8, -kHalf, kHalf - 1) + kHalf);
  }
  constexpr uint64_t kLogs = 32'749;  // a prime, so that the servers of one site differ in it
  Timing timing{static_cast<int64_t>(packed)};
  // It is odd where the position begins with the number of a file.
  const bool by_files = kind == Kind::kBinlog && gtid_number == 0;
  timing.source =
      Timing::kFirstLog + (2 * (LogOf(*this, gtid_number != 0) % kLogs)) + uint64_t{by_files};
  return timing;
}

void OrderEvents(std::span<LoggedEvent> events) {
  std::ranges::sort(events, {}, &LoggedEvent::line);
  const auto lacks_position = [](const LoggedEvent& event) {
    return event.position.kind == PositionKind::kNone;
  };
  if (std::ranges::any_of(events, lacks_position)) return FollowLines(events);

  const bool by_files = !NameLogs(events) && events[0].position.kind == PositionKind::kBinlog;
  std::ranges::sort(events, {}, [](const LoggedEvent& event) {
    return std::tie(event.log, event.time, event.position.offset);
  });
  size_t logs = 0;
  for (std::span rest = events; !rest.empty(); ++logs) {
    const std::span own = rest.first(CountOfFirstLog(rest));
    rest = rest.subspan(own.size());
    std::ranges::sort(own, {}, [](const LoggedEvent& event) {
      return std::tie(event.position.offset, event.line);
    });
    Instant latest = kMinInstant;
    for (size_t i = 0; i < own.size(); ++i) {
      LoggedEvent& event = own[i];
      event.may_be_of_old_log =
          by_files && event.time < latest && event.line < own[i - 1].line &&
          event.position.offset[0] >= own[i - 1].position.offset[0] + kFarFiles;
      event.time = latest = std::max(latest, event.time);
      event.log = own.back().line;  // so that of two logs in doubt, the later in the input is last
    }
  }
  if (logs > 1)
    std::ranges::stable_sort(
        events, {}, [](const LoggedEvent& event) { return std::pair(event.time, event.log); });
}

std::span<const Statement> LogPlacer::Place(std::span<const Statement> stored,
                                            std::span<const Statement> incoming) {
  entries_.clear();
  moved_.clear();
  is_in_doubt_ = false;
  // An edit can move what is up to an hour before it, and that depends on the hour before.
  for (auto old = stored.rbegin();
       old != stored.rend() && old->instant >= since_ - (2 * kLongestLockWait); ++old) {
    if (old->timing.has_position() && !std::ranges::binary_search(removed_, old->load))
      entries_.push_back({*old, true});
  }
  if (entries_.empty()) return incoming;
  placed_.clear();
  for (const Statement& statement : incoming)
    statement.timing.has_position() ? entries_.push_back({statement})
                                    : placed_.push_back(statement);
  Order();
  for (size_t i = 1; i < events_.size(); ++i) is_in_doubt_ = is_in_doubt_ || MayBeOfOldLog(i);
  if (is_in_doubt_ && time_decides_) {
    without_positions_.assign(incoming.begin(), incoming.end());
    for (Statement& statement : without_positions_) statement.timing = {};
    return Place(stored, without_positions_);
  }

  for (size_t i = 0; i < events_.size(); ++i) {
    Entry& entry = entries_[events_[i].line];
    const Entry* previous =
        i > 0 && events_[i - 1].time == events_[i].time ? &entries_[events_[i - 1].line] : nullptr;
    uint64_t turn = 0;
    if (previous != nullptr && events_[i - 1].log == events_[i].log) {
      turn =
          previous->statement.timing.turn + int{HasLowerRank(entry.statement, previous->statement)};
    } else if (previous != nullptr && previous->is_stored != entry.is_stored) {
      is_in_doubt_ =
          is_in_doubt_ || (!time_decides_ && !entry.statement.Repeats(previous->statement));
    }
    Settle(entry, events_[i].time, turn);
  }
  std::ranges::sort(placed_, std::cref(order_));
  return placed_;
}

bool LogPlacer::MayBeOfOldLog(size_t place) const {
  const Entry& own = entries_[events_[place].line];
  const Entry& before = entries_[events_[place - 1].line];
  const auto file = [](const Entry& entry) {
    return static_cast<uint64_t>(entry.statement.timing.value) >> 48;
  };
  return events_[place].log == events_[place - 1].log && own.is_stored != before.is_stored &&
         own.statement.timing.source % 2 == 1 &&
         own.statement.own_instant() < events_[place].time &&
         static_cast<uint16_t>(file(own) - file(before)) >= kFarFiles &&
         HasLowerRank(own.statement, before.statement);
}

void LogPlacer::Order() {
  // An event that two loads repeat takes the later of its two instants.
  std::ranges::sort(entries_, [&](const Entry& a, const Entry& b) {
    const Instant first = a.statement.own_instant();
    const Instant second = b.statement.own_instant();
    return first != second ? first > second : HasLowerRank(a.statement, b.statement);
  });
  events_.clear();
  for (const Entry& entry : entries_) {
    const Timing& timing = entry.statement.timing;
    events_.push_back({{.offset = {static_cast<uint64_t>(timing.value)},
                        .server = static_cast<uint32_t>(timing.source),
                        .kind = PositionKind::kBinlog},
                       entry.statement.own_instant(),
                       std::ssize(events_)});
  }
  // Stored positions wrap, so each is counted from the first of its log that is near in time.
  std::ranges::sort(events_, {}, [](const LoggedEvent& event) {
    return std::pair(event.position.server, event.time);
  });
  LoggedEvent previous;
  uint64_t origin = 0;
  uint32_t stretch = 0;
  for (LoggedEvent& event : events_) {
    if (event.position.server != previous.position.server ||
        event.time > previous.time + kLongestLockWait) {
      origin = event.position.offset[0] - (uint64_t{1} << 63);
      ++stretch;
    }
    previous = event;
    event.position.offset[0] -= origin;
    event.position.server = stretch;
  }
  OrderEvents(events_);
}

void LogPlacer::Settle(Entry& entry, Instant instant, uint64_t turn) {
  constexpr uint64_t kLastTurn = 63;
  Statement& statement = entry.statement;
  const Instant own = statement.own_instant();
  if (own < since_ - kLongestLockWait) return;
  const Timing before = statement.timing;
  statement.instant = std::min(instant, own + kLongestLockWait);
  statement.timing.delay = statement.instant - own;
  statement.timing.turn = std::min(turn, kLastTurn);
  if (entry.is_stored) {
    if (statement.timing == before) return;
    ++statement.timing.revision;
    moved_.push_back(statement);
  }
  placed_.push_back(statement);
}

bool LogPlacer::HasLowerRank(const Statement& a, const Statement& b) const {
  return order_({.load = a.load}, {.load = b.load});
}

}  // namespace zipchain
