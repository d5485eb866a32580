// One table that follows a log: its loads, its position, its published folders and its upkeep.
#pragma once

#include "follow/follow.h"
#include "follow/progress.h"
#include "load/job.h"

namespace zipchain {

using UnitOpener = std::function<OpenedUnits(const TableHints& hints)>;

// What a log has had for a table between two positions.
struct Stretch {
  UnitOpener open;     // empty if no message came
  Instant newest = 0;  // the time of its last message, in UTC
  SourcePosition end;
  std::optional<Instant> complete_until;  // every change before this time is in it, or was earlier
};

class Follower {
 public:
  // Refuses a table that another process follows.
  explicit Follower(FollowTask task);

  const FollowTask& task() const { return task_; }
  const TableState& state() const { return state_; }
  // Empty before the first load. It has the key "log".
  const SourcePosition& position() const { return position_; }
  const FollowProgress& progress() const { return progress_; }
  const TableHints& hints() const { return hints_; }
  // Gives the day of the table's zone in which a time of UTC lies.
  Instant DayOf(Instant utc) const;
  // Whether --resync has yet to be carried out.
  bool resyncs() const { return resyncs_; }

  // Reads the table anew. `server_zone` gives the zone of a table that has none.
  void Refresh(const std::function<std::string()>& server_zone);
  // Notes the slot before it is made, so that status and --stop find one that a kill has left.
  void NoteSource(const std::string& slot);
  void NoteStop();

  // The position is durable when these two return. They throw Disconnected if someone else has
  // moved it, as with a restore.
  void LoadSnapshot(const UnitOpener& open, Instant taken_utc, const SourcePosition& position);
  void LoadStretch(const Stretch& stretch);
  // Makes the next stretch go on from the position, whatever lies in between.
  void Resume(SourcePosition position);

  // Publishes what is new, and now and then compacts and vacuums. If it `is_last`, all is done now,
  // and a publish that fails is not left for later.
  void Tend(bool is_last);

  void Warn(std::string warning) { step_.warnings.push_back(std::move(warning)); }
  // Gives what has been done since the last call.
  FollowStep TakeStep();
  const FollowedTable& result() const { return result_; }

  // Runs `step`, and begins its error with the table's name where there are several.
  void Named(const std::function<void()>& step) const;

 private:
  LoadRequest Request(Instant date, const SourcePosition& position) const;
  void RequirePosition(const TableState& now) const;
  void Commit(const LoadRequest& request, SourceTraits traits, OpenedInput input);
  // Gives each day up to `last` a load, so that a quiet day does not count as missing.
  void LoadQuietDays(Instant last, const SourcePosition& position);
  void SaveProgress(const SourcePosition& position, std::optional<Instant> complete_until);
  void PublishAll(bool is_last);

  FollowTask task_;
  std::unique_ptr<Lease> lease_;
  TableState state_;
  TableHints hints_;
  std::optional<Load> last_;
  SourcePosition position_;
  FollowProgress progress_;
  bool resyncs_;
  bool has_gap_ = false;  // whether the days since the last load were not followed
  bool reports_source_warnings_ = true;
  int64_t published_ = -1;  // the commit that every folder has
  int64_t tended_commit_ = 0;
  Instant tended_at_ = 0;
  FollowStep step_;
  FollowedTable result_;
};

// These two read a field of a position. A number that is absent is 0.
std::string TextIn(const SourcePosition& position, const std::string& name);
int64_t NumberIn(const SourcePosition& position, const std::string& name);

}  // namespace zipchain
