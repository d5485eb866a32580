// A position has, for each partition, the next offset, and the offset and the time of the last
// message. A restart reads that message again: if it now has another time, the offsets are those of
// another topic, as when this one was created anew.
#include "base/error.h"
#include "follow/change_log.h"
#include "follow/topic_decoder.h"
#include "input/servers/clients.h"
#include "table/log/ledger.h"

namespace zipchain {
namespace {

struct PartitionPlace {
  int64_t next = 0;
  int64_t last = -1;
  Instant time = 0;
};
using Places = std::map<int32_t, PartitionPlace>;

constexpr const char* kWayAfterLoss =
    "; load a snapshot of the source with apply, and then go on with --resync";

Places PlacesIn(const SourcePosition& position) {
  Places places;
  for (const auto& [name, text] : position) {
    const std::optional<int64_t> partition = ParseInteger(name);
    if (!partition) continue;
    PartitionPlace& place = places[static_cast<int32_t>(*partition)];
    std::istringstream(text) >> place.next >> place.last >> place.time;
  }
  return places;
}

std::set<std::pair<int32_t, int64_t>> SkippedMessages(const FollowOptions& options) {
  std::set<std::pair<int32_t, int64_t>> skipped;
  for (const std::string& text : options.skip_messages) {
    const std::vector<std::string_view> parts = Split(text, ":");
    if (parts.size() != 2 || !ParseInteger(parts[0]) || !ParseInteger(parts[1]))
      WrongCall("--skip-message is PARTITION:OFFSET, not ", Quoted(text));
    skipped.emplace(*ParseInteger(parts[0]), *ParseInteger(parts[1]));
  }
  return skipped;
}

class KafkaLog final : public ChangeLog {
 public:
  KafkaLog(const Context& context, std::span<Follower* const> tables)
      : context_(context), tables_(tables), batch_(context) {
    const FollowOptions& options = tables[0]->task().options;
    const ServerUri uri = ServerUri::Parse(options.source);
    topic_ = uri.path;
    for (Follower* table : tables) table->Named([&] { Prepare(*table); });
    client_ = ConnectToKafka(context, uri,
                             options.kafka_config.empty()
                                 ? Properties()
                                 : ReadProperties(options.kafka_config, "--kafka-config"));
    const std::map<int32_t, Watermarks> partitions = client_->Partitions();
    for (Follower* table : tables) table->Named([&] { Place(*table, partitions); });
    for (const auto& [partition, marks] : partitions) {
      int64_t start = marks.high;
      for (const Follower* table : tables) {
        const PartitionPlace own = PlacesIn(table->position())[partition];
        const bool is_there = own.last >= marks.low;
        if (is_there) known_times_[{partition, own.last}] = own.time;
        start = std::min(start, is_there ? own.last : own.next);
      }
      places_[partition].next = start;
      client_->Start(partition, start);
    }
  }

  void Mark() override {
    const Instant now = Now();
    const std::map<int32_t, Watermarks> partitions = client_->Partitions();
    for (const auto& [partition, marks] : partitions) {
      if (!places_.contains(partition)) Disconnected("the topic has gained partitions");
      if (marks.high < places_[partition].next) Disconnected("the topic's offsets have gone back");
    }
    mark_ = {partitions, now};
  }

  bool HasReachedMark() const override {
    return mark_ && std::ranges::all_of(mark_->first, [&](const auto& partition) {
             return places_.at(partition.first).next >= partition.second.high;
           });
  }

  bool Receive(std::chrono::milliseconds wait) override {
    const auto deadline = std::chrono::steady_clock::now() + wait;
    while (!batch_.is_full() && !HasReachedMark() && std::chrono::steady_clock::now() < deadline) {
      if (!waiting_) waiting_ = client_->Receive(wait);
      if (!waiting_) break;
      if (!Take(*waiting_)) return true;
      waiting_.reset();
    }
    return batch_.is_full();
  }

  bool Commit() override {
    for (Follower* table : tables_) table->Named([&] { LoadMessages(*table); });
    if (HasReachedMark()) mark_.reset();
    batch_ = MessageBatch(context_);
    return true;
  }

 private:
  void Prepare(Follower& table) const {
    table.Refresh([&]() -> std::string {
      if (table.state().time_model().grain != Grain::kDay) return "UTC";
      Refuse(
          "a message's time is in UTC; name the zone in which days are counted with --time-zone, "
          "such as Asia/Shanghai or UTC");
    });
    const FollowOptions& options = table.task().options;
    SkippedMessages(options);
    const InputFormat& format = *InputFormatNamed(options.input.format);
    int64_t room = 0;
    if (!format.reader || !format.reader({context_, options.input, table.hints(), room}).decoders)
      WrongCall("a topic's --input-format must be one of JSON, not ", format.name);
  }

  // Gives the table a place in each partition, or refuses it.
  void Place(Follower& table, const std::map<int32_t, Watermarks>& partitions) const {
    const SourcePosition position = table.position();
    Places places = PlacesIn(position);
    if (!position.empty() && !table.resyncs()) {
      if (TextIn(position, "topic") != topic_)
        Refuse("the table has followed another source", kWayAfterLoss);
      for (const auto& [partition, marks] : partitions) places[partition];
      for (const auto& [partition, place] : places) {
        const Watermarks marks =
            partitions.contains(partition) ? partitions.at(partition) : Watermarks();
        if (place.next >= marks.low && place.next <= marks.high) continue;
        Refuse("the table is at offset ", place.next, " of partition ", partition,
               ", but Kafka has only those from ", marks.low, " to ", marks.high,
               ", so changes are missing", kWayAfterLoss);
      }
      return table.NoteSource("");
    }
    SourcePosition first = {{"log", "kafka"}, {"topic", topic_}};
    if (!position.empty()) {
      FileTree& storage = *table.task().table.storage;
      const auto snapshot = LastLoad(storage, table.state(), &Load::snapshot);
      if (!snapshot || snapshot->id < LastFollowedLoad(storage, table.state()).value_or(Load()).id)
        Refuse("a topic cannot bring back the changes that it has lost", kWayAfterLoss);
      Instant since = 0;
      for (const auto& [partition, place] : places) {
        // A producer's clock that is ahead must not make the messages until then count as old.
        if (place.time < Now()) since = std::max(since, place.time + 1);
      }
      first.insert({{"epoch", Cat(snapshot->id)}, {"since", Cat(since)}});
    }
    for (const auto& [partition, marks] : partitions)
      first[Cat(partition)] = Cat(marks.low, " -1 0");
    const auto has_lost_some = [](const auto& partition) { return partition.second.low > 0; };
    if (table.state().versions == 0 && std::ranges::any_of(partitions, has_lost_some))
      table.Warn(
          "Kafka has dropped the topic's first messages; load a snapshot of the source for the "
          "rows that they had");
    table.NoteSource("");
    table.Resume(first);
  }

  // Gives false, and takes nothing, if the event belongs in the load of a later day.
  bool Take(const TopicEvent& event) {
    PartitionPlace& place = places_[event.partition];
    // The markers of transactions take offsets too, so only the end tells that none is left.
    if (event.is_end) return place.next = std::max(place.next, event.offset), true;
    const Instant time = event.time && *event.time <= now_
                             ? *event.time
                             : std::min(event.time.value_or(kOpenEnd), now_ = Now());
    if (time > newest_) {
      if (batch_.count() > 0 && tables_[0]->DayOf(time) != tables_[0]->DayOf(newest_)) return false;
      newest_ = time;
    }
    if (const auto known = known_times_.find({event.partition, event.offset});
        known != known_times_.end() && known->second != event.time.value_or(0))
      Refuse("offset ", event.offset, " of partition ", event.partition,
             " is another message than the table has loaded, as when the topic is created anew",
             kWayAfterLoss);
    place = {event.offset + 1, event.offset, event.time.value_or(0)};
    const std::string_view key = event.value ? "" : event.key;
    batch_.Add({static_cast<uint64_t>(event.offset), key.size(), time,
                static_cast<uint32_t>(event.partition), event.value ? 0U : 1U},
               key, event.value.value_or(""));
    return true;
  }

  void LoadMessages(Follower& table) {
    const FollowOptions& options = table.task().options;
    Stretch stretch{.newest = newest_, .end = table.position()};
    TopicSelection selection{.skipped = SkippedMessages(options),
                             .since = NumberIn(stretch.end, "since"),
                             .epoch = static_cast<uint32_t>(NumberIn(stretch.end, "epoch")),
                             .is_shared = tables_.size() > 1};
    Places own = PlacesIn(stretch.end);
    for (const auto& [partition, read] : places_) {
      PartitionPlace place = own[partition];
      selection.from[partition] = place.next;
      if (read.last >= place.next) place = read;
      stretch.end[Cat(partition)] =
          Cat(std::max(place.next, read.next), " ", place.last, " ", place.time);
    }
    if (HasReachedMark()) stretch.complete_until = mark_->second;
    const auto label = [](const MessageHead& head) {
      return Cat("partition ", head.group, ", offset ", head.offset);
    };
    if (batch_.count() > 0) {
      stretch.open = [&](const TableHints& hints) {
        return OpenTopicMessages(context_, batch_.AsRecords("the topic " + Quoted(topic_), label),
                                 selection, options.input, hints);
      };
    }
    table.LoadStretch(stretch);
  }

  const Context& context_;
  std::span<Follower* const> tables_;
  std::string topic_;
  std::unique_ptr<KafkaClient> client_;
  Places places_;
  std::map<std::pair<int32_t, int64_t>, Instant> known_times_;
  MessageBatch batch_;
  std::optional<TopicEvent> waiting_;  // for the next batch
  Instant newest_ = 0;
  Instant now_ = 0;  // a message's time is held to the present, whatever its producer's clock says
  std::optional<std::pair<std::map<int32_t, Watermarks>, Instant>> mark_;
};

}  // namespace

std::unique_ptr<ChangeLog> OpenKafkaLog(const Context& context, std::span<Follower* const> tables) {
  return std::make_unique<KafkaLog>(context, tables);
}

}  // namespace zipchain
