// Kafka through librdkafka's simple consumer, which needs no group and no right to one.
#include <librdkafka/rdkafka.h>

#include <array>

#include "base/error.h"
#include "input/servers/clients.h"
#include "zipchain/export.h"

namespace zipchain {
namespace {

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* owned) const { kDestroy(owned); }
};
template <typename T, auto kDestroy>
using Owned = std::unique_ptr<T, Destroyer<kDestroy>>;
using Configuration = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

Configuration ConfigurationFor(const ServerUri& uri, const Properties& properties) {
  Configuration configuration(rd_kafka_conf_new());
  std::array<char, 512> why{};
  const auto set = [&](const std::string& name, const std::string& value) {
    return rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), why.data(),
                             why.size()) == RD_KAFKA_CONF_OK;
  };
  // An older librdkafka lacks the last two, and needs neither.
  for (const auto& [name, value] : Properties{{"client.id", "zipchain"},
                                              {"socket.keepalive.enable", "true"},
                                              {"queued.max.messages.kbytes", "16384"},
                                              {"fetch.wait.max.ms", "100"},
                                              {"fetch.queue.backoff.ms", "10"},
                                              {"enable.metrics.push", "false"}})
    set(name, value);
  for (const auto& [name, value] : properties) {
    if (name == "group.id" || set(name, value)) continue;
    const bool shows_value = std::string_view(why.data()).find(value) != std::string_view::npos;
    WrongCall("--kafka-config: ", shows_value ? Cat("the value of ", Quoted(name), " is not valid")
                                              : EscapeControls(why.data()));
  }
  std::vector<std::string> brokers;
  for (const auto& [name, port] : uri.hosts) {
    brokers.push_back(Cat(name.find(':') == std::string::npos ? name : Cat("[", name, "]"), ":",
                          port.empty() ? "9092" : port));
  }
  if (!brokers.empty()) set("bootstrap.servers", Join(brokers, ","));
  // By default an offset that the broker has dropped would jump to the end, in silence.
  for (const auto& [name, value] : Properties{{"auto.offset.reset", "error"},
                                              {"enable.partition.eof", "true"},
                                              {"enable.auto.commit", "false"},
                                              {"enable.auto.offset.store", "false"},
                                              {"allow.auto.create.topics", "false"}})
    set(name, value);
  return configuration;
}

class Consumer final : public KafkaClient {
 public:
  Consumer(Context context, const ServerUri& uri, const Properties& properties)
      : context_(std::move(context)), name_(uri.path) {
    Configuration configuration = ConfigurationFor(uri, properties);
    rd_kafka_conf_set_opaque(configuration.get(), this);
    rd_kafka_conf_set_log_cb(configuration.get(), nullptr);
    rd_kafka_conf_set_error_cb(configuration.get(), NoteError);
    std::array<char, 512> why{};
    client_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, configuration.get(), why.data(), why.size()));
    if (!client_) WrongCall("--kafka-config: ", EscapeControls(why.data()));
    std::ignore = configuration.release();  // the client has taken it
    topic_.reset(rd_kafka_topic_new(client_.get(), name_.c_str(), nullptr));
    if (!topic_) WrongCall(Quoted(name_), " cannot be the name of a topic");
    queue_.reset(rd_kafka_queue_new(client_.get()));
  }

  ~Consumer() override {
    message_.reset();
    for (const int32_t partition : started_) rd_kafka_consume_stop(topic_.get(), partition);
  }

  std::map<int32_t, Watermarks> Partitions() override {
    const rd_kafka_metadata_t* answer = nullptr;
    Ask([&](int timeout_ms) {
      return rd_kafka_metadata(client_.get(), 0, topic_.get(), &answer, timeout_ms);
    });
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    if (metadata->topic_cnt != 1) ThrowError(RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    const rd_kafka_metadata_topic_t& topic = metadata->topics[0];
    if (topic.err != RD_KAFKA_RESP_ERR_NO_ERROR) ThrowError(topic.err);
    std::map<int32_t, Watermarks> partitions;
    for (int i = 0; i < topic.partition_cnt; ++i) {
      const int32_t partition = topic.partitions[i].id;
      Watermarks& marks = partitions[partition];
      Ask([&](int timeout_ms) {
        return rd_kafka_query_watermark_offsets(client_.get(), name_.c_str(), partition, &marks.low,
                                                &marks.high, timeout_ms);
      });
    }
    return partitions;
  }

  void Start(int32_t partition, int64_t offset) override {
    if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue_.get()) != 0)
      ThrowError(rd_kafka_last_error());
    started_.push_back(partition);
  }

  std::optional<TopicEvent> Receive(std::chrono::milliseconds wait) override {
    message_.reset(rd_kafka_consume_queue(queue_.get(), static_cast<int>(wait.count())));
    if (!message_) return context_.CheckInterrupt(), std::nullopt;
    TopicEvent event{.partition = message_->partition,
                     .offset = message_->offset,
                     .is_end = message_->err == RD_KAFKA_RESP_ERR__PARTITION_EOF};
    if (event.is_end) return event;
    if (message_->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      cause_ = rd_kafka_message_errstr(message_.get());
      ThrowError(message_->err);
    }
    if (const int64_t time = rd_kafka_message_timestamp(message_.get(), nullptr);
        time > 0 && time < kOpenEnd / 1000)
      event.time = time * 1000;
    event.key = {static_cast<const char*>(message_->key), message_->key_len};
    if (message_->payload != nullptr)
      event.value = {static_cast<const char*>(message_->payload), message_->len};
    return event;
  }

 private:
  // A wrong password or certificate shows in a call's result only as brokers that are down.
  static void NoteError(rd_kafka_t* /*client*/, int code, const char* reason, void* opaque) {
    auto& self = *static_cast<Consumer*>(opaque);
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;
    self.cause_ = reason;
    self.is_turned_away_ =
        code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
  }

  [[noreturn]] void ThrowError(rd_kafka_resp_err_t code) const {
    const std::string why = Cat("Kafka, topic ", Quoted(name_), ": ",
                                EscapeControls(cause_.empty() ? rd_kafka_err2str(code) : cause_));
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) Refuse(why);
    constexpr int kFirstWithRightScram = 0x02060100;
    if (is_turned_away_ && cause_.find("SCRAM") != std::string::npos &&
        rd_kafka_version() < kFirstWithRightScram) {
      Disconnected(why, ". This librdkafka is ", rd_kafka_version_str(),
                   ", and Kafka 4 takes no SCRAM from one before 2.6.1; install a later one, or "
                   "the wheel or the archive of make dist");
    }
    Disconnected(why);
  }

  // Each try is short, so that an interrupt is seen, and a later one allows for a slow network.
  void Ask(const std::function<rd_kafka_resp_err_t(int timeout_ms)>& request) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    for (int timeout_ms = 500;; timeout_ms = 2000) {
      const rd_kafka_resp_err_t code = request(timeout_ms);
      rd_kafka_poll(client_.get(), code == RD_KAFKA_RESP_ERR_NO_ERROR ? 0 : 100);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
      context_.CheckInterrupt();
      if (is_turned_away_ || std::chrono::steady_clock::now() > deadline) ThrowError(code);
    }
    cause_.clear();
    is_turned_away_ = false;
  }

  Context context_;
  std::string name_;
  std::string cause_;  // the last error that librdkafka has told of
  bool is_turned_away_ = false;
  std::vector<int32_t> started_;
  // The client must be the last of these to go.
  Owned<rd_kafka_t, rd_kafka_destroy> client_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  Owned<rd_kafka_message_t, rd_kafka_message_destroy> message_;
};

}  // namespace

extern "C" ZIPCHAIN_API void zipchain_connect(const Context& context, const ServerUri& uri,
                                              const Properties& properties,
                                              std::unique_ptr<KafkaClient>& client) {
  client = std::make_unique<Consumer>(context, uri, properties);
}

}  // namespace zipchain
