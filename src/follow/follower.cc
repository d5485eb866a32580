#include "follow/follower.h"

#include "base/error.h"
#include "bind/instants.h"
#include "input/servers/server_uri.h"
#include "load/apply.h"
#include "publish/publish.h"
#include "table/log/ledger.h"

namespace zipchain {

std::string TextIn(const SourcePosition& position, const std::string& name) {
  const auto found = position.find(name);
  return found == position.end() ? "" : found->second;
}

int64_t NumberIn(const SourcePosition& position, const std::string& name) {
  return ParseInteger(TextIn(position, name)).value_or(0);
}

Follower::Follower(FollowTask task)
    : task_(std::move(task)), resyncs_(task_.options.resync), result_{.name = task_.name} {
  Named([&] {
    FileTree& storage = *task_.table.storage;
    state_ = task_.table.log().Head();
    lease_ = storage.TryLease(kFollowFolder);
    if (!lease_)
      Refuse("another follow has the table ", storage.Locate(""),
             "; end it first. On S3 and HDFS one that was killed keeps it for 40 seconds");
    progress_ = ReadProgress(storage);
    result_.commit = tended_commit_ = state_.commit();
  });
}

void Follower::Named(const std::function<void()>& step) const {
  try {
    step();
  } catch (const Error& error) {
    if (task_.name.empty() || error.kind() == ErrorKind::kInterrupted) throw;
    throw Error(error.kind(), Cat(EscapeControls(task_.name), ": ", error.what()), error.reason());
  }
}

void Follower::Refresh(const std::function<std::string()>& server_zone) {
  state_ = task_.table.log().Head();
  std::string& zone = task_.options.input.time_zone;
  if (zone.empty() && state_.definition.options.time_zone.empty()) zone = server_zone();
  SettleZone(task_.options.input, state_.definition);
  hints_ = HintsOfLoad(task_.table, state_, {task_.options.input, "", task_.options.load});
  last_ = LastFollowedLoad(*task_.table.storage, state_);
  const bool goes_on = progress_.GoesOnFrom(last_);
  position_ = goes_on ? progress_.position : last_.value_or(Load()).position;
  if (!goes_on) progress_ = {progress_.source, progress_.slot};
}

Instant Follower::DayOf(Instant utc) const { return Midnight(hints_.zone.WallClock(utc)); }

void Follower::NoteSource(const std::string& slot) {
  const std::string source = ServerUri::Parse(task_.options.source).WithoutPassword();
  if (progress_.source == source && progress_.slot == slot) return;
  progress_.source = source;
  progress_.slot = slot;
  WriteProgress(*task_.table.storage, progress_);
}

void Follower::NoteStop() {
  if (std::exchange(progress_.source, "").empty()) return;
  progress_.slot.clear();
  WriteProgress(*task_.table.storage, progress_);
}

void Follower::RequirePosition(const TableState& now) const {
  if (!lease_->IsHeld()) Fail("this follow has stalled, and lost its lease; start it again");
  if (now.writer == state_.writer) return;
  const Load last = LastFollowedLoad(*task_.table.storage, now).value_or(Load());
  if (last.id != last_.value_or(Load()).id || last.position != last_.value_or(Load()).position)
    Disconnected("another command has taken the table's last load away");
  if (now.definition.options.drop != state_.definition.options.drop)
    Disconnected("another command has changed which columns the table drops");
}

LoadRequest Follower::Request(Instant date, const SourcePosition& position) const {
  LoadRequest request{.input = task_.options.input,
                      .date = state_.time_model().Format(date),
                      .options = task_.options.load,
                      .position = position,
                      .require_base = [this](const TableState& now) { RequirePosition(now); }};
  request.options.rerun = Rerun::kAmend;
  return request;
}

void Follower::Commit(const LoadRequest& request, SourceTraits traits, OpenedInput input) {
  CommitResult done = ApplyRows(task_.table, request, traits, std::move(input));
  if (!done.committed) return;
  state_ = task_.table.log().Head();
  // It is mostly the newest of the recent loads, and then no archive need be read.
  const std::vector<Load>& recent = state_.recent.loads;
  const bool is_newest = state_.commit() == done.commit && recent.back().id + 1 == state_.next_load;
  last_ = is_newest ? recent.back() : LastFollowedLoad(*task_.table.storage, state_);
  if (!last_ || last_->position != request.position)
    Disconnected("another command has taken the table's last load away");
  position_ = request.position;
  has_gap_ = false;
  ++result_.loads;
  result_.counts += done.counts;
  done.warnings.clear();
  step_.loads.push_back(std::move(done));
}

void Follower::LoadSnapshot(const UnitOpener& open, Instant taken_utc,
                            const SourcePosition& position) {
  const TableState now = task_.table.log().Head();
  RequirePosition(now);
  const TimeModel& time_model = state_.time_model();
  const Instant taken = time_model.OfUtc(taken_utc, hints_.zone);
  LoadRequest request = Request(time_model.Floor(taken), position);
  request.options.kind = LoadKind::kSnapshot;
  request.options.rerun = Rerun::kRefuse;
  request.options.partial.clear();
  request.options.taken_at = FormatTime(taken_utc) + "Z";
  // At day grain a date keeps only the state at its end, so a later snapshot may take its place.
  const auto is_in_its_place = [&](const Load& load) {
    return load.date == time_model.Floor(taken) && load.role() == LoadRole::kPlain;
  };
  if (std::ranges::any_of(LoadsDated(*task_.table.storage, now, {.from = time_model.Floor(taken)}),
                          is_in_its_place))
    request.options.rerun = Rerun::kReplace;
  for (const Load& load : LoadsStatingAfter(*task_.table.storage, now, taken)) {
    if (is_in_its_place(load)) continue;
    Refuse("a load of ", time_model.Format(load.date), " speaks of a time after the present, ",
           FormatTime(time_model.WallClockOf(taken) / kSecond * kSecond),
           ", and would overrule the changes until then; remove it with drop-load, or wait");
  }
  const TableHints hints = HintsOfLoad(task_.table, state_, request);
  Commit(request, {.is_database = true},
         OpenedInput(task_.table.context, request.input, hints, open(hints)));
  resyncs_ = false;
  SaveProgress(position, taken_utc);
}

void Follower::Resume(SourcePosition position) {
  position_ = std::move(position);
  has_gap_ = true;
}

void Follower::LoadQuietDays(Instant last, const SourcePosition& position) {
  const TimeModel& time_model = state_.time_model();
  if (state_.definition.columns.empty()) return;
  const Instant loaded = last_ ? Midnight(time_model.WallClockOf(last_->date)) : kMinInstant;
  // A clock that is far off must not make thousands of commits.
  const bool is_near = last_ && !has_gap_ && last - loaded <= 366 * kDay;
  for (Instant day = is_near ? loaded + kDay : std::max(last, loaded + kDay); day <= last;
       day += kDay) {
    const LoadRequest request = Request(state_.time_model().OfWallClock(day), position);
    Commit(request, {.is_feed = true},
           OpenedInput(task_.table.context, request.input, hints_, OpenedUnits{"the log"}));
  }
}

void Follower::LoadStretch(const Stretch& stretch) {
  TableState now = task_.table.log().Head();
  RequirePosition(now);
  state_ = std::move(now);
  SettleZone(task_.options.input, state_.definition);
  const bool is_resumed = has_gap_;
  if (stretch.open) {
    const Instant day = DayOf(stretch.newest);
    const Instant date =
        std::max(state_.time_model().OfWallClock(day), last_ ? last_->date : kMinInstant);
    const LoadRequest request = Request(date, stretch.end);
    TableHints hints = HintsOfLoad(task_.table, state_, request);
    hints.is_stretch = true;
    OpenedInput input(task_.table.context, request.input, hints, stretch.open(hints));
    const bool has_rows = !input.files().empty();
    if (!input.warnings().empty() && std::exchange(reports_source_warnings_, false))
      Append(step_.warnings, input.warnings());
    if (has_rows && last_ && !has_gap_) LoadQuietDays(day - kDay, SourcePosition(position_));
    if (has_rows) Commit(request, {.is_feed = true}, std::move(input));
  }
  if (stretch.complete_until) LoadQuietDays(DayOf(*stretch.complete_until), stretch.end);
  SaveProgress(stretch.end, stretch.complete_until);
  if (is_resumed) resyncs_ = false;
}

void Follower::SaveProgress(const SourcePosition& position, std::optional<Instant> complete_until) {
  position_ = position;
  if (!last_) return;
  progress_.load = last_->id;
  progress_.base = last_->position;
  progress_.position = position;
  progress_.complete_until = std::max(progress_.complete_until, complete_until);
  WriteProgress(*task_.table.storage, progress_);
}

void Follower::PublishAll(bool is_last) {
  const int64_t commit = task_.table.log().HeadNumber();
  if (commit == published_ || state_.definition.columns.empty()) return;
  bool is_whole = true;
  for (FollowTask::Folder folder : task_.folders) {
    const arrow::Status status = Attempt([&] {
      if (folder.is_iceberg_if_new && !IsPublished(PublishedFolder::At(folder.location)))
        folder.options.format = "iceberg";
      PublishResult done = PublishTo(task_.table, folder.location, folder.options);
      Append(step_.warnings, done.warnings);
      if (HasChanged(done) || done.partitions_due) step_.publishes.push_back(std::move(done));
    });
    if (status.ok()) continue;
    // A store or a catalog that is down must not hold the source's log back.
    const ErrorKind kind = KindOf(status);
    if (kind == ErrorKind::kRefused)
      Refuse(status.message(),
             ". Give any such flag to the command publish, and then follow again");
    if (is_last || (kind != ErrorKind::kFailed && kind != ErrorKind::kLostRace)) Check(status);
    Warn(Cat(status.message(), "; the publish is tried again after the next commit's time"));
    is_whole = false;
  }
  if (is_whole) published_ = commit;
}

void Follower::Tend(bool is_last) {
  constexpr int64_t kCommitsBetween = 256;
  PublishAll(is_last);
  if (is_last || Now() - tended_at_ >= kHour ||
      state_.commit() - tended_commit_ >= kCommitsBetween) {
    Append(step_.upkeep, DoUpkeep(task_.table, task_.upkeep));
    tended_at_ = Now();
    tended_commit_ = task_.table.log().HeadNumber();
  }
  result_.commit = std::max(state_.commit(), tended_commit_);
}

FollowStep Follower::TakeStep() {
  step_.name = task_.name;
  return std::exchange(step_, {});
}

}  // namespace zipchain
