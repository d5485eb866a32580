// What the libraries of src/clients offer. They only carry requests and answers; every rule is here
// in the core, where tests can put a server of their own behind these interfaces.
//
// What the server turns down is refused, with the server's own reason. A connection that cannot be
// made or is lost throws Disconnected. Every wait looks for an interrupt.
#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "base/context.h"
#include "history/time.h"
#include "input/properties.h"
#include "input/servers/server_uri.h"

namespace zipchain {

using TextRows = std::vector<std::vector<std::string>>;  // in which NULL is empty

struct ResultColumn {
  std::string name;
  std::string type;  // from MySQL, as --source-types spells it
  uint32_t oid = 0;  // from PostgreSQL, with its modifier
  int32_t modifier = -1;
};

class SqlClient {
 public:
  virtual ~SqlClient() = default;

  // These two take one statement, whose result is small.
  virtual TextRows Query(const std::string& sql) = 0;
  virtual std::vector<ResultColumn> ColumnsOf(const std::string& select) = 0;

  virtual void BeginRows(const std::string& select) = 0;
  // Appends whole rows, as the server's dumps spell them with tabs, until `text` has `bytes`.
  // Gives false only once the server has confirmed that the query ended well.
  virtual bool ReadRows(std::string& text, size_t bytes) = 0;
};

class PostgresClient : public SqlClient {
 public:
  // These three are for a connection that was made for replication.
  virtual void BeginReplication(const std::string& command) = 0;
  // Gives nothing if no message comes in time. The message lasts until the next call.
  virtual std::optional<std::string_view> Receive(std::chrono::milliseconds wait) = 0;
  virtual void Send(std::string_view message) = 0;
};

// A message of a topic, or the end of a partition.
struct TopicEvent {
  int32_t partition = 0;
  int64_t offset = 0;  // at the end, that of the next message
  bool is_end = false;
  std::optional<Instant> time;
  std::string_view key;
  std::optional<std::string_view> value;  // a tombstone has none
};

// The offset of a partition's oldest message, and that of its next.
struct Watermarks {
  int64_t low = 0;
  int64_t high = 0;
};

// Joins no consumer group and commits no offset.
class KafkaClient {
 public:
  virtual ~KafkaClient() = default;

  virtual std::map<int32_t, Watermarks> Partitions() = 0;
  virtual void Start(int32_t partition, int64_t offset) = 0;
  // Gives nothing if no event comes in time. The event's bytes last until the next call.
  virtual std::optional<TopicEvent> Receive(std::chrono::milliseconds wait) = 0;
};

// Each library has one such function, named zipchain_connect.
using PostgresConnector = void(const Context&, const ServerUri&, bool replicates,
                               std::unique_ptr<PostgresClient>&);
using MysqlConnector = void(const Context&, const ServerUri&, std::unique_ptr<SqlClient>&);
using KafkaConnector = void(const Context&, const ServerUri&, const Properties&,
                            std::unique_ptr<KafkaClient>&);

// Each loads its library at the first call.
std::unique_ptr<PostgresClient> ConnectToPostgres(const Context& context, const ServerUri& uri,
                                                  bool replicates);
std::unique_ptr<SqlClient> ConnectToMysql(const Context& context, const ServerUri& uri);
std::unique_ptr<KafkaClient> ConnectToKafka(const Context& context, const ServerUri& uri,
                                            const Properties& properties);

}  // namespace zipchain
