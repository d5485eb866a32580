// The one rule by which the events of a key are put in order, whatever feed they came in. No I/O.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "history/statement.h"

namespace zipchain {

// An event bears the time at which its statement began, and no lock is waited for longer than this.
inline constexpr Instant kLongestLockWait = kHour;

// What a feed says of where an event stands in the source's log.
struct LogPosition {
  enum class Kind : uint8_t {
    kNone,
    kBinlog,     // the file's number, the offset in it, and the row
    kWal,        // the commit before the event's, and the event's own LSN
    kSqlServer,  // the commit's file and block, its slot, and the change's LSN
    kVersion,    // Delta's version, and 1 for a row or 0 for a deletion
    kTopic,      // the offset in Kafka's partition, and the row in its message
  };

  std::array<uint64_t, 3> offset{};
  uint64_t gtid_number = 0;  // 0 if there is no GTID
  uint32_t gtid_source = 0;  // a hash of what counts those numbers
  uint32_t server = 0;       // 0 if the feed does not say
  Kind kind = Kind::kNone;
  bool is_read = false;  // a row that the connector read from the table, and no event of the log

  // What a statement keeps of it: enough to compare it with the positions of the hours around it.
  Timing Stored() const;
};

struct LoggedEvent {
  LogPosition position;
  Instant time = 0;  // OrderEvents raises it to that of the event before it in its log
  int64_t line = 0;  // ascends with the input
  uint64_t log = 0;  // OrderEvents sets it; events of two logs that have one time are in doubt
  // OrderEvents sets it if only the position puts this event after the one before it, and from a
  // far later file. That is also how a replica's log looks where it keeps the primary's server id.
  bool may_be_of_old_log = false;
};

// Sorts the events of one key.
void OrderEvents(std::span<LoggedEvent> events);

// Holds the stored statements of one key and those of a new load to that same order.
class LogPlacer {
 public:
  // No statement comes or goes before `since`. `removed` is sorted.
  // With `time_decides`, incoming statements whose positions are in doubt lose those.
  LogPlacer(const PositionOrder& order, std::span<const LoadId> removed, Instant since,
            bool time_decides)
      : order_(order), removed_(removed), since_(since), time_decides_(time_decides) {}

  // Gives `incoming` at the instants that the log asks for, and among them the stored statements
  // that must move. All three lists are in position order.
  std::span<const Statement> Place(std::span<const Statement> stored,
                                   std::span<const Statement> incoming);

  // Those of the result that were stored before.
  std::span<const Statement> moved() const { return moved_; }
  // Whether an incoming statement differs from one of another log that has its instant, or may be
  // of another log than one that it is near.
  bool is_in_doubt() const { return is_in_doubt_; }

 private:
  struct Entry {
    Statement statement;
    bool is_stored = false;
  };

  void Order();
  // `place` is the index of an event that has one before it in its log.
  bool MayBeOfOldLog(size_t place) const;
  // Gives the statement of the entry its instant and its turn.
  void Settle(Entry& entry, Instant instant, uint64_t turn);
  bool HasLowerRank(const Statement& a, const Statement& b) const;

  const PositionOrder& order_;
  std::span<const LoadId> removed_;
  Instant since_;
  bool time_decides_;
  std::vector<Entry> entries_;
  std::vector<LoggedEvent> events_;  // an event's line is the place of its entry
  std::vector<Statement> placed_;
  std::vector<Statement> moved_;
  std::vector<Statement> without_positions_;
  bool is_in_doubt_ = false;
};

}  // namespace zipchain
