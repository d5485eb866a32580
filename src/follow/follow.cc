#include "follow/follow.h"

#include <list>
#include <thread>

#include "base/error.h"
#include "follow/change_log.h"
#include "follow/slot.h"
#include "history/time_text.h"
#include "input/formats.h"
#include "load/option_checks.h"

namespace zipchain {
namespace {

using SteadyClock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kFirstBackoff(100);
constexpr milliseconds kLongestBackoff(30'000);
// With --until-idle, which gives up after about two minutes.
constexpr int kMostReconnects = 11;

milliseconds IntervalOf(const FollowOptions& options) {
  const int64_t every = ParseDuration(options.every.empty() ? "1m" : options.every, "--every");
  if (every == 0 || every > kDay) WrongCall("--every is a time from 1s to 1d");
  return milliseconds(every / 1000);
}

void CheckFollowOptions(const FollowOptions& options) {
  IntervalOf(options);
  if (options.stop) return;
  if (options.source.empty()) WrongCall("follow needs its SOURCE, as postgresql:// or kafka://");
  const ServerUri uri = ServerUri::Parse(options.source);
  CheckFormatOptions(options.input);
  CheckLoadOptions(options.load, {.is_feed = true});
  if (options.load.kind != LoadKind::kChanges || options.load.dry_run)
    WrongCall("follow takes neither --snapshot nor --dry-run");
  if (uri.kind == ServerKind::kMysql)
    WrongCall(
        "MySQL's changes come through Kafka; follow the topic of Debezium, Canal or Maxwell, or "
        "use "
        "apply with --cursor");
  if (uri.kind == ServerKind::kPostgres) {
    if (options.input.source_table.empty()) WrongCall("following PostgreSQL needs --source-table");
    return RequireNoOptionOfFiles(options.input);
  }
  if (uri.path.empty() || !uri.user.empty() || !uri.parameters.empty())
    WrongCall("a topic is kafka://BROKER,…/TOPIC; its login and settings go into --kafka-config");
  if (options.input.format.empty()) WrongCall("following a topic needs --input-format");
  RequireOptionsTaken(options.input, {options.input.format});
}

// The tables that one slot or one topic feeds.
class Feeding {
 public:
  Feeding(const Context& context, Follower& first, const FollowListener& on_step)
      : context_(context), on_step_(on_step), tables_{&first} {}

  bool Takes(const Follower& table) const {
    const auto way = [](const Follower& one) {
      const FollowOptions& options = one.task().options;
      return std::tie(options.source, options.kafka_config, options.until_idle);
    };
    const auto has_other_slot = [&](const Follower* own) {
      const std::string& slot = own->progress().slot;
      return !slot.empty() && !table.progress().slot.empty() && slot != table.progress().slot;
    };
    return way(table) == way(*tables_[0]) && std::ranges::none_of(tables_, has_other_slot);
  }
  void Add(Follower& table) { tables_.push_back(&table); }

  bool is_done() const { return is_done_; }
  bool until_idle() const { return tables_[0]->task().options.until_idle; }

  // Takes about `wait`, unless a commit is due.
  void Step(milliseconds wait) {
    if (!log_ && SteadyClock::now() < retry_at_) return std::this_thread::sleep_for(wait);
    const arrow::Status status = Guard([&] { Advance(wait); });
    const bool reconnects = has_connected_ && ReasonOf(status) == kDisconnected &&
                            (!until_idle() || failures_ < kMostReconnects);
    if (!status.ok() && reconnects) Reconnect(status.message());
    Report();
    if (!reconnects) Check(status);
  }

 private:
  void Advance(milliseconds wait) {
    if (!log_) {
      const bool is_kafka = ServerKindOf(tables_[0]->task().options.source) == ServerKind::kKafka;
      log_ = (is_kafka ? OpenKafkaLog : OpenPostgresLog)(context_, tables_);
      has_connected_ = true;
      marked_at_.reset();
    }
    if (!marked_at_ && (until_idle() || SteadyClock::now() >= due_)) {
      log_->Mark();
      marked_at_ = SteadyClock::now();
    }
    const bool is_full = log_->Receive(wait);
    const bool is_current = marked_at_ && log_->HasReachedMark();
    // A table that is catching up still commits at its interval.
    if (!is_full && !is_current && !(marked_at_ && SteadyClock::now() >= *marked_at_ + Interval()))
      return;
    const bool goes_on = Commit();
    failures_ = 0;
    is_done_ = is_current && goes_on && until_idle();
    if (!goes_on) log_.reset();
    if (goes_on && is_current) {
      due_ = std::max(due_ + Interval(), SteadyClock::now());
      marked_at_.reset();
    } else if (marked_at_) {
      marked_at_ = SteadyClock::now();
    }
    for (Follower* table : tables_) table->Named([&] { table->Tend(is_done_); });
  }

  // A log whose commit has failed is of no more use.
  bool Commit() {
    std::unique_ptr<ChangeLog> log = std::move(log_);
    const bool goes_on = log->Commit();
    log_ = std::move(log);
    return goes_on;
  }

  void Reconnect(const std::string& why) {
    // Otherwise a server that restarts more often than --every would let nothing be committed.
    const arrow::Status salvaged = log_ ? Guard([&] { Commit(); }) : arrow::Status::OK();
    if (ReasonOf(salvaged) != kDisconnected) Check(salvaged);
    log_.reset();
    const milliseconds backoff =
        std::min(kFirstBackoff * (1 << std::min(failures_++, 20)), kLongestBackoff);
    retry_at_ = SteadyClock::now() + backoff;
    tables_[0]->Warn(
        Cat(why, "; connecting again in ", static_cast<double>(backoff.count()) / 1000, " s"));
  }

  milliseconds Interval() const {
    milliseconds least = milliseconds::max();
    for (const Follower* table : tables_)
      least = std::min(least, IntervalOf(table->task().options));
    return least;
  }

  void Report() const {
    for (Follower* table : tables_) {
      const FollowStep step = table->TakeStep();
      const size_t deeds =
          step.loads.size() + step.publishes.size() + step.upkeep.size() + step.warnings.size();
      if (deeds > 0 && on_step_) on_step_(step);
    }
  }

  const Context& context_;
  const FollowListener& on_step_;
  std::vector<Follower*> tables_;
  std::unique_ptr<ChangeLog> log_;
  SteadyClock::time_point due_ = SteadyClock::now();
  std::optional<SteadyClock::time_point> marked_at_;  // or when it last committed on the way there
  bool has_connected_ = false;  // a first connection that fails is taken for a wrong setting
  int failures_ = 0;
  SteadyClock::time_point retry_at_;
  bool is_done_ = false;
};

void RunFeedings(const Context& context, std::list<Feeding>& feedings) {
  const auto is_endless = [](const Feeding& feeding) { return !feeding.until_idle(); };
  const bool ends_by_interrupt = std::ranges::any_of(feedings, is_endless);
  const arrow::Status status = Guard([&] {
    while (!feedings.empty()) {
      const milliseconds wait(std::max<int64_t>(100 / std::ssize(feedings), 5));
      for (Feeding& feeding : feedings) {
        context.CheckInterrupt();
        feeding.Step(wait);
      }
      feedings.remove_if(std::mem_fn(&Feeding::is_done));
    }
  });
  // What has not been committed has not been confirmed either, and comes again.
  if (!ends_by_interrupt || KindOf(status) != ErrorKind::kInterrupted) Check(status);
}

}  // namespace

FollowTask::FollowTask(std::string own_name, TableHandle own_table, FollowOptions own_options)
    : name(std::move(own_name)), table(std::move(own_table)), options(std::move(own_options)) {
  CheckFollowOptions(options);
  for (const std::string& folder : options.publish)
    folders.push_back({.location = folder, .is_iceberg_if_new = true});
}

FollowResult Follow(const Context& context, std::vector<FollowTask> tasks,
                    const FollowListener& on_step) {
  std::list<Follower> tables;
  for (FollowTask& task : tasks) tables.emplace_back(std::move(task));
  FollowResult result;
  std::list<Feeding> feedings;
  for (Follower& table : tables) {
    if (table.task().options.stop) {
      table.Named([&] { Append(result.dropped_slots, LeaveSlot(context, table)); });
      continue;
    }
    const auto shared = std::ranges::find_if(
        feedings, [&](const Feeding& feeding) { return feeding.Takes(table); });
    shared != feedings.end() ? shared->Add(table)
                             : void(feedings.emplace_back(context, table, on_step));
  }
  RunFeedings(context, feedings);
  for (const Follower& table : tables) result.tables.push_back(table.result());
  return result;
}

void AddFollowStatus(const TableHandle& table, const TableState& state, const std::string& source,
                     TableStatus& status) {
  const FollowProgress progress = ReadProgress(*table.storage);
  if (progress.source.empty()) return;
  status.follows = WithoutSecrets(progress.source);
  status.slot = progress.slot;
  if (progress.complete_until && progress.GoesOnFrom(LastFollowedLoad(*table.storage, state)))
    status.lag_seconds = std::max<int64_t>(Now() - *progress.complete_until, 0) / kSecond;
  if (progress.slot.empty()) return;
  // A follow that has died notes nothing, and that is just when its slot grows.
  status.slot_error =
      Attempt([&] {
        status.slot_bytes =
            BytesHeldBy(table.context, source.empty() ? progress.source : source, progress.slot);
      }).message();
}

}  // namespace zipchain
