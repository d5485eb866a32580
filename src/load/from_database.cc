#include "load/from_database.h"

#include "base/error.h"
#include "bind/instants.h"
#include "input/servers/database_source.h"
#include "load/apply.h"
#include "load/cursor.h"
#include "load/vanished_keys.h"
#include "table/log/ledger.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

// One try at a load, which ends if another writer commits a load that it depends on.
class DatabaseLoad {
 public:
  DatabaseLoad(const TableHandle& table, LoadRequest request, uint64_t fingerprint)
      : table_(table), request_(std::move(request)), state_(table.log().Head()) {
    request_.input_fingerprint = fingerprint;
    if (state_.definition.options.time_zone.empty() && request_.input.time_zone.empty())
      request_.input.time_zone = database()->ZoneName();
    SettleZone(request_.input, state_.definition);
    zone_ = ZoneOf(request_.input, state_.definition);
    date_ = ParseLoadDate(state_.time_model(), request_.date, "--date");
  }

  CommitResult Run() {
    const LoadOptions& options = request_.options;
    const std::vector<Load> since = LoadsDated(*table_.storage, state_, {.from = date_});
    if (options.rerun == Rerun::kRefuse && IsDone(since)) {
      return {.commit = state_.commit(),
              .dry_run = options.dry_run,
              .operation = "apply",
              .date = state_.time_model().Format(date_),
              .detail = DescribeLoad({}, options)};
    }
    database()->UseZone(zone_.name());
    const ServerTable source = DescribeInput(*database(), request_.input);
    const Instant now = database()->BeginRead();
    RequirePresent(now, since);
    request_.require_base = [this, basis = Basis(state_)](const TableState& base) {
      if (base.writer != state_.writer && Basis(base) != basis)
        throw Error(ErrorKind::kLostRace,
                    "other loads from the database kept committing first; "
                    "nothing was changed, so run the command again");
    };
    const TableHints hints = HintsOfLoad(table_, state_, request_);
    OpenedUnits opened{source.shown};
    std::string condition;
    if (options.kind == LoadKind::kSnapshot) {
      // The events of MySQL's feeds count whole seconds, and one of this second must follow the
      // snapshot. A cursor's load of this second must not.
      const bool rounds =
          database()->notation() == Notation::kMysql &&
          std::ranges::none_of(LoadsDated(*table_.storage, state_, {.from = date_ - kDay}),
                               IsOfCursor);
      request_.options.taken_at = FormatTime(rounds ? now / kSecond * kSecond : now) + "Z";
    } else {
      request_.read_at = now;
      if (!options.cursor.column.empty()) condition = UseCursor(source, now);
      if (options.cursor.finds_deleted && state_.versions > 0) {
        KeyDifference keys = CompareKeysOf(source, condition, hints, since);
        opened.units.push_back(std::move(keys.deletions));
        if (keys.has_unseen) condition.clear();
      }
      request_.options.skip_unchanged |=
          !options.cursor.column.empty() && condition.empty() && state_.versions > 0;
    }
    // The first unit gives a new table the order of its columns.
    opened.units.insert(opened.units.begin(),
                        OpenRowsOf(table_.context, std::exchange(database_, nullptr), source,
                                   condition, request_.input, hints, /*once=*/false));
    return ApplyRows(table_, request_, {.is_database = true},
                     OpenedInput(table_.context, request_.input, hints, std::move(opened)));
  }

 private:
  const std::shared_ptr<Database>& database() {
    if (!database_)
      database_ = OpenDatabase(table_.context, ServerUri::Parse(request_.input.paths.at(0)));
    return database_;
  }

  bool IsOwn(const Load& load) const {
    return load.input_fingerprint == request_.input_fingerprint;
  }

  bool IsOfOtherShard(const Load& load) const {
    const LoadOptions& options = request_.options;
    if (load.of_part) return !options.parts.empty() && !FindName(options.parts, load.name);
    return load.role() == LoadRole::kBatch && load.name != options.batch;
  }

  bool IsDone(std::span<const Load> since) const {
    const std::vector<Load> there =
        LoadsInPlace(state_.definition, std::ranges::equal_range(since, date_, {}, &Load::date),
                     request_.options);
    return !there.empty() && std::ranges::all_of(there, [&](const Load& load) {
      return IsOwn(load) && load.snapshot == (request_.options.kind == LoadKind::kSnapshot);
    });
  }

  // Tells whether a load is of this source and batch, and would come before this one.
  bool Precedes(const Load& load) const {
    return IsOwn(load) && load.name == request_.options.batch &&
           (load.date < date_ || (load.date == date_ && request_.options.rerun == Rerun::kAmend));
  }

  std::optional<Load> LastCursorLoad(const TableState& state) const {
    if (request_.options.cursor.column.empty()) return std::nullopt;
    return LastLoad(*table_.storage, state,
                    [&](const Load& load) { return IsOfCursor(load) && Precedes(load); });
  }

  // Gives the ids of the loads on which this one depends.
  std::vector<LoadId> Basis(const TableState& state) const {
    std::vector<LoadId> ids = {LastCursorLoad(state).value_or(Load()).id};
    for (const Load& load : LoadsDated(*table_.storage, state, {.from = date_})) {
      if (IsOwn(load) && !IsOfOtherShard(load)) ids.push_back(load.id);
    }
    return ids;
  }

  void RequirePresent(Instant now, std::span<const Load> since) const {
    const TimeModel& time_model = state_.time_model();
    const Instant own = time_model.OfUtc(now, zone_);
    const Instant today = Midnight(time_model.WallClockOf(own));
    if (date_ > own || time_model.WallClockOf(date_) < today - kDay) {
      Refuse("a database has only the present, which on the server's clock is ",
             FormatTime(time_model.WallClockOf(own) / kSecond * kSecond),
             " in the table's zone; give --date ", FormatDate(today), " or the day before, not ",
             time_model.Format(date_));
    }
    const Rerun rerun = request_.options.rerun;
    for (const Load& load : since) {
      const bool follows = load.date > date_ ||
                           (load.amendment && rerun == Rerun::kReplace && &load != since.data());
      if (!IsOwn(load) || !follows || IsOfOtherShard(load) || rerun == Rerun::kDiscardLater)
        continue;
      Refuse(
          "a load of ", time_model.Format(load.date),
          " has read the database already, and would put older rows after those of the present; ",
          load.date > date_ ? "load that date again, or drop it with --discard-later"
                            : "drop that amendment too with --discard-later");
    }
  }

  // Gives the condition for the rows to read.
  std::string UseCursor(const ServerTable& source, Instant now) {
    const LoadOptions& options = request_.options;
    const TableDefinition definition = state_.definition.OrDeclared();
    for (const ServerColumn& column : source.columns) {
      const auto place = definition.Find(column.name);
      if (!column.ignores_case || !place || options.cursor.finds_deleted ||
          !definition.IsKey(*place) || definition.columns[*place].nocase)
        continue;
      Refuse("the source's key ", Quoted(column.name),
             " ignores case, but the table's does not, so one row could be current twice; add "
             "--find-deleted, or build the table with init --like");
    }
    CursorRead read = PlanCursor(*database(), source, options.cursor,
                                 LastCursorLoad(state_).value_or(Load()).position, now);
    request_.position = std::move(read.position);
    return read.condition;
  }

  KeyDifference CompareKeysOf(const ServerTable& source, const std::string& condition,
                              TableHints hints, std::span<const Load> since) {
    hints.is_unused = [&](const std::string& name) {
      const auto place = state_.definition.Find(name);
      return !place || !state_.definition.IsKey(*place);
    };
    const auto keys_where = [&](const std::string& met) {
      return OpenedInput(table_.context, request_.input, hints,
                         {source.shown,
                          {OpenRowsOf(table_.context, database(), source, met, request_.input,
                                      hints, /*once=*/true)}});
    };
    // With a condition on the rows, the table is meant to lack some keys.
    const LoadOptions& options = request_.options;
    const bool seeks_unseen =
        !condition.empty() && options.delete_when.empty() && options.skip_when.empty();
    KeySet loaded(table_.context);
    if (seeks_unseen) CollectKeys(state_.definition, keys_where(condition), loaded);
    // The load that is replaced takes its own deletions away with it.
    const bool replaces = options.rerun == Rerun::kReplace || options.rerun == Rerun::kDiscardLater;
    return CompareKeys(table_, state_, keys_where(""), seeks_unseen ? &loaded : nullptr,
                       replaces ? since : since.first(0), options);
  }

  const TableHandle& table_;
  LoadRequest request_;
  TableState state_;
  Zone zone_;
  Instant date_ = 0;
  std::shared_ptr<Database> database_;
};

}  // namespace

CommitResult ApplyFromDatabase(const TableHandle& table, const LoadRequest& request,
                               uint64_t fingerprint) {
  constexpr int kMostReads = 3;
  for (int reads = 1;; ++reads) {
    auto result = Guard([&] { return DatabaseLoad(table, request, fingerprint).Run(); });
    if (result.ok() || KindOf(result.status()) != ErrorKind::kLostRace || reads == kMostReads)
      return Unwrap(std::move(result));
  }
}

}  // namespace zipchain
