// A snapshot meets the log exactly. A temporary slot exports the state at its own first position X,
// and the table is read in that state. The lasting slot is older, so it has all that comes after X.
//
//   log        ── t1 ── t2 ── X ── t3 ── t4 ──▶
//   snapshot      has t1 and t2
//   stream        sends t1 to t4, of which the table passes over those before X
//
// A table that is followed already, and needs a new snapshot, first takes t1 and t2 from the
// stream, so that they keep their times.
#include "base/error.h"
#include "follow/change_log.h"
#include "follow/source_table.h"
#include "follow/wal_stream.h"
#include "input/servers/database_source.h"
#include "input/text/dump_values.h"

namespace zipchain {
namespace {

constexpr Lsn kNoLimit = UINT64_MAX;

struct Subscriber {
  Lsn lsn() const { return ParseLsn(TextIn(table->position(), "lsn")); }

  Follower* table = nullptr;
  ServerTable source;
  SourceFacts facts;
  bool streams = false;  // whether its position is one from which the slot can go on
  bool needs_snapshot = false;
  uint32_t oid = 0;  // these two are kept at hand for the stream's filter
  Lsn from = 0;
};

// The state at one position of the log.
struct ExportedSnapshot {
  std::shared_ptr<Postgres> reader;
  Lsn lsn = 0;
  Instant time = 0;
};

class PostgresLog final : public ChangeLog {
 public:
  PostgresLog(const Context& context, std::span<Follower* const> tables)
      : context_(context),
        uri_(ServerUri::Parse(tables[0]->task().options.source)),
        server_(ConnectToPostgres(context, uri_, /*replicates=*/false)) {
    RequireLogicalLog();
    for (Follower* table : tables) {
      table->Named([&] {
        table->Refresh([&] { return server_.ZoneName(); });
        ServerTable source = server_.Describe(table->task().options.input.source_table);
        RequireFollowable(server_, source, *table);
        subscribers_.push_back({table, std::move(source)});
      });
    }
    slot_.emplace(context, server_.client(), Slot::NameFor(tables));
    replication_ = ConnectToPostgres(context, uri_, /*replicates=*/true);
    FixSpellings(*replication_);
    SetSessionZone(*replication_, tables[0]->hints().zone.name());
    const std::vector<std::string> identity = replication_->Query("IDENTIFY_SYSTEM").at(0);
    origin_ = {{"log", "postgresql"},
               {"system", identity.at(0)},
               {"timeline", identity.at(1)},
               {"slot", slot_->name()}};
    const Slot::State slot = slot_->AwaitFree();
    CheckPositions(slot, ParseLsn(identity.at(2)));
    const arrow::Status status = Guard([&] { Begin(slot); });
    if (status.ok()) return;
    // A slot that no table has come to need would hold the server's log back for good.
    const auto has_position = [](const Subscriber& one) { return !one.table->position().empty(); };
    if (KindOf(status) != ErrorKind::kInterrupted &&
        std::ranges::none_of(subscribers_, has_position))
      BestEffort([&] {
        replication_.reset();
        slot_->Drop();
        for (Follower* table : tables) table->NoteStop();
      });
    Check(status);
  }

  void Mark() override {
    const std::vector<std::string> now =
        server_.client().Query("SELECT pg_current_wal_flush_lsn(), now()").at(0);
    mark_ = {ParseLsn(now[0]), ParseServerTime(now[1])};
    // Whatever is wrong is told by the next connection, after what has come is committed.
    const arrow::Status status = Guard([&] {
      for (const Subscriber& one : subscribers_) {
        has_changed_ =
            has_changed_ ||
            FactsOf(server_, one.source, *one.table, slot_->name()).layout != one.facts.layout ||
            server_.Describe(one.table->task().options.input.source_table).oid != one.source.oid;
      }
    });
    context_.CheckInterrupt();
    has_changed_ = has_changed_ || !status.ok();
  }

  bool HasReachedMark() const override {
    return mark_ && !snapshot_ && stream_->done() >= mark_->first;
  }

  bool Receive(std::chrono::milliseconds wait) override {
    return stream_->Receive(wait, mark_ && !snapshot_ ? mark_->first : kNoLimit,
                            snapshot_ ? snapshot_->lsn : kNoLimit);
  }

  bool Commit() override {
    const bool is_current = HasReachedMark();
    for (Subscriber& one : subscribers_) {
      if (one.streams && stream_->done() >= one.from)
        one.table->Named([&] { LoadChanges(one, is_current); });
    }
    if (snapshot_ && stream_->done() >= snapshot_->lsn) LoadSnapshots(/*streaming=*/true);
    const bool goes_on = !stream_->must_restart() && !(is_current && has_changed_);
    stream_->Confirm();
    if (is_current) mark_.reset();
    return goes_on;
  }

 private:
  void RequireLogicalLog() {
    const std::vector<std::string> own =
        server_.client()
            .Query(
                "SELECT current_setting('wal_level'), current_setting('server_version_num')::int < "
                "130000, "
                "pg_is_in_recovery()")
            .at(0);
    if (own[1] == "t") Refuse("follow needs PostgreSQL 13 or later; load from this one with apply");
    if (own[2] == "t") Disconnected("PostgreSQL is a standby, and follow needs the primary");
    if (own[0] != "logical")
      Refuse("PostgreSQL's wal_level is ", Quoted(own[0]),
             "; set it to logical and restart the server, or load with apply");
  }

  // Tells whether the server's log went through the position before it left the position's
  // timeline.
  bool IsInHistory(const SourcePosition& position) {
    const std::string timeline = TextIn(position, "timeline");
    if (timeline == origin_["timeline"]) return true;
    if (NumberIn(origin_, "timeline") < NumberIn(position, "timeline")) return false;
    const std::string history =
        replication_->Query("TIMELINE_HISTORY " + origin_["timeline"]).at(0).at(1);
    return std::ranges::any_of(Split(history, "\n"), [&](std::string_view line) {
      const std::vector<std::string_view> fields = Split(line, "\t");
      return fields.size() > 1 && fields[0] == timeline &&
             ParseLsn(fields[1]) >= ParseLsn(TextIn(position, "lsn"));
    });
  }

  // Gives the reason why the slot cannot go on from the table's position, or nothing.
  std::string WhyLost(const Subscriber& one, const Slot::State& slot, Lsn present,
                      const std::map<std::string, std::string>& published) {
    const SourcePosition& position = one.table->position();
    if (TextIn(position, "system") != origin_["system"])
      return "the table has followed another server";
    if (!slot.is_usable || TextIn(position, "slot") != slot_->name())
      return Cat("the server no longer has the slot ", TextIn(position, "slot"),
                 ", its publication or its log");
    if (one.lsn() > present || !IsInHistory(position))
      return "the server has gone back to before the table's position, as from a backup";
    // The server would move such a start forward, and say nothing.
    if (one.lsn() < slot.confirmed)
      return Cat("the table is at ", FormatLsn(one.lsn()), " and the slot has gone on to ",
                 FormatLsn(slot.confirmed), ", as after a restore or a rollback");
    if (TextIn(position, "relation") != one.source.oid)
      return Cat(one.source.shown, " is not the one that was followed, as when it is created anew");
    return published.contains(one.source.oid) ? ""
                                              : Cat(one.source.shown, " has left the publication");
  }

  void CheckPositions(const Slot::State& slot, Lsn present) {
    std::map<std::string, std::string> published = slot_->Tables();
    for (Subscriber& one : subscribers_) {
      if (one.table->position().empty()) continue;
      const std::string why = WhyLost(one, slot, present, published);
      one.streams = why.empty();
      if (!one.streams && !one.table->resyncs())
        one.table->Named([&] {
          Refuse(why, ", so changes may be missing; go on from a new snapshot with --resync");
        });
    }
    for (const Subscriber& one : subscribers_) published.erase(one.source.oid);
    // A table that was swapped for another of its name is still in the publication.
    for (const Subscriber& one : subscribers_) {
      if (const auto former = published.extract(TextIn(one.table->position(), "relation")))
        slot_->Unpublish(former.mapped());
    }
    if (published.empty() || !slot.is_usable) return;
    const std::string other = EscapeControls(published.begin()->second);
    Refuse("the slot ", slot_->name(), " also feeds ", other,
           ", which would lose its changes; follow both from one warehouse file, or end that one "
           "with follow --stop, or if it is gone, run ALTER PUBLICATION ",
           slot_->name(), " DROP TABLE ", other);
  }

  void Begin(const Slot::State& slot) {
    std::vector<ServerTable> sources;
    for (const Subscriber& one : subscribers_) {
      one.table->NoteSource(slot_->name());
      sources.push_back(one.source);
    }
    const bool had_positions = std::ranges::any_of(
        subscribers_, [](const Subscriber& one) { return !one.table->position().empty(); });
    if (!slot.is_usable && (slot.exists || had_positions)) slot_->Drop();
    slot_->Create(*replication_, sources);
    const Lsn confirmed = slot_->Look().confirmed;
    for (Subscriber& one : subscribers_) {
      one.table->Named([&] {
        // The facts are taken first, so that a change after them is sure to be noticed.
        one.facts = FactsOf(server_, one.source, *one.table, slot_->name());
        one.source = server_.Describe(one.table->task().options.input.source_table);
      });
      one.oid = static_cast<uint32_t>(std::stoul(one.source.oid));
      one.from = one.lsn();
      one.needs_snapshot = !one.streams || one.table->resyncs() ||
                           one.facts.layout != TextIn(one.table->position(), "layout");
    }
    if (std::ranges::any_of(subscribers_, &Subscriber::needs_snapshot)) ExportSnapshot();
    if (snapshot_) LoadSnapshots(/*streaming=*/false);

    const Subscriber& last = *std::ranges::min_element(subscribers_, {}, &Subscriber::from);
    const auto wants = [this](uint32_t oid, Lsn commit) {
      return std::ranges::any_of(subscribers_, [&](const Subscriber& one) {
        return one.streams && one.oid == oid && commit >= one.from;
      });
    };
    stream_.emplace(context_, *replication_, slot_->name(), last.from,
                    NumberIn(last.table->position(), "time"), wants,
                    std::bind_front(&Follower::DayOf, subscribers_[0].table));
    if (slot_->Look().confirmed > std::max(confirmed, last.from))
      Disconnected("someone else has read the slot ", slot_->name());
  }

  void ExportSnapshot() {
    const auto exporter = ConnectToPostgres(context_, uri_, /*replicates=*/true);
    const auto reader =
        std::make_shared<Postgres>(ConnectToPostgres(context_, uri_, /*replicates=*/false));
    context_.Report("waiting for the transactions that are open", 0, 1);
    const std::vector<std::string> made =
        exporter
            ->Query(Cat("CREATE_REPLICATION_SLOT ", slot_->name(), "_", Hex(RandomBits()),
                        " TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT"))
            .at(0);
    reader->BeginReadOf(made.at(2));
    snapshot_ = {reader, ParseLsn(made.at(1)), reader->Clock()};
  }

  // Before the stream, it loads only the tables that have nothing to take from that first.
  void LoadSnapshots(bool streaming) {
    for (Subscriber& one : subscribers_) {
      if (!one.needs_snapshot || (one.streams && !streaming)) continue;
      const bool is_same_log = TextIn(one.table->position(), "system") == origin_["system"];
      const Instant time =
          std::max(snapshot_->time, is_same_log ? NumberIn(one.table->position(), "time") + 1 : 0);
      SourcePosition position = origin_;
      position.insert({{"relation", one.source.oid},
                       {"layout", one.facts.layout},
                       {"lsn", FormatLsn(snapshot_->lsn)},
                       {"since", Cat(time)},
                       {"time", Cat(time)}});
      const auto open = [&](const TableHints& hints) -> OpenedUnits {
        snapshot_->reader->UseZone(hints.zone.name());
        return {one.source.shown,
                {OpenRowsOf(context_, snapshot_->reader, one.source, "",
                            one.table->task().options.input, hints, /*once=*/false)}};
      };
      one.table->Named([&] { one.table->LoadSnapshot(open, time, position); });
      one.needs_snapshot = false;
      one.streams = true;
      one.from = snapshot_->lsn;
    }
    if (std::ranges::none_of(subscribers_, &Subscriber::needs_snapshot)) snapshot_.reset();
  }

  OpenedUnits OpenChanges(const Subscriber& one, const TableHints& hints) {
    const Input& input = one.table->task().options.input;
    int64_t room = context_.memory().kept_stream();
    const Input plain;
    InputUnit unit = OpenJsonInput(
        {context_, plain, hints, room},
        stream_->batch().AsRecords(
            "the log of " + one.source.shown,
            [](const MessageHead& head) { return "the change at " + FormatLsn(head.step); }),
        ChangeDecoders(
            {one.oid, one.from, stream_->done(), NumberIn(one.table->position(), "since"),
             one.facts.has_whole_images, stream_->relations(), input.nulls},
            hints));
    unit.is_feed = unit.is_from_server = true;
    std::map<std::string, SourceType> types;
    for (const Relation& relation : stream_->relations()) {
      if (relation.oid != one.oid) continue;
      for (const Relation::Attribute& column : relation.columns)
        types[Lower(column.name)] = server_.TypeOf(column.type, column.modifier);
    }
    for (const auto& [name, type] : ParseSourceTypes(input.source_types)) types[name] = type;
    ApplySourceTypes(unit, types, hints, /*of_mysql=*/false);
    return {unit.name, {unit}};
  }

  void LoadChanges(Subscriber& one, bool is_current) {
    Stretch stretch{
        .newest = std::max(stream_->newest().value_or(0), NumberIn(one.table->position(), "since")),
        .end = one.table->position()};
    if (stream_->newest())
      stretch.open = [&](const TableHints& hints) { return OpenChanges(one, hints); };
    stretch.end["lsn"] = FormatLsn(stream_->done());
    stretch.end["time"] = Cat(std::max(stream_->clock(), NumberIn(stretch.end, "time")));
    stretch.end["timeline"] = origin_["timeline"];
    if (!one.needs_snapshot && !has_changed_)
      stretch.complete_until = is_current ? mark_->second : stream_->newest();
    const arrow::Status status = Guard([&] { one.table->LoadStretch(stretch); });
    if (status.ok()) one.from = stream_->done();
    if (status.ok() || KindOf(status) != ErrorKind::kRefused) return Check(status);
    if (!one.table->resyncs())
      Refuse(status.message(), "; to go on from a new snapshot, add --resync");
    one.table->Warn(
        Cat(status.message(), "; the snapshot of --resync stands for the changes from here on"));
    one.streams = false;
  }

  const Context& context_;
  ServerUri uri_;
  Postgres server_;
  std::unique_ptr<PostgresClient> replication_;
  std::optional<Slot> slot_;
  SourcePosition origin_;  // the fields of a position that tell which log it is in
  std::vector<Subscriber> subscribers_;
  std::optional<ExportedSnapshot> snapshot_;  // while a table has yet to load it
  std::optional<WalStream> stream_;
  std::optional<std::pair<Lsn, Instant>> mark_;
  bool has_changed_ = false;  // whether a source table is no longer as it was described
};

}  // namespace

std::unique_ptr<ChangeLog> OpenPostgresLog(const Context& context,
                                           std::span<Follower* const> tables) {
  return std::make_unique<PostgresLog>(context, tables);
}

}  // namespace zipchain
