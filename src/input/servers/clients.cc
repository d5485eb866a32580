#include "input/servers/clients.h"

#include "base/error.h"
#include "base/plugins.h"
#include "storage/file_tree.h"

namespace zipchain {
namespace {

// `package` is what Debian calls the headers without which the library is not built.
template <typename Connector>
Connector* ConnectorIn(const char* library, const char* package) {
  const auto entry = Guard([&] { return PluginFunction(library, "zipchain_connect"); });
  if (!entry.ok())
    Fail(entry.status().message(), "; install ", package, " and then zipchain again");
  return reinterpret_cast<Connector*>(*entry);
}

}  // namespace

std::unique_ptr<PostgresClient> ConnectToPostgres(const Context& context, const ServerUri& uri,
                                                  bool replicates) {
  static auto* const connect = ConnectorIn<PostgresConnector>("postgresql", "libpq-dev");
  std::unique_ptr<PostgresClient> client;
  connect(context, uri, replicates, client);
  return client;
}

std::unique_ptr<SqlClient> ConnectToMysql(const Context& context, const ServerUri& uri) {
  static auto* const connect = ConnectorIn<MysqlConnector>("mysql", "libmariadb-dev");
  std::unique_ptr<SqlClient> client;
  connect(context, uri, client);
  return client;
}

std::unique_ptr<KafkaClient> ConnectToKafka(const Context& context, const ServerUri& uri,
                                            const Properties& properties) {
  static auto* const connect = ConnectorIn<KafkaConnector>("kafka", "librdkafka-dev");
  std::unique_ptr<KafkaClient> client;
  connect(context, uri, properties, client);
  return client;
}

}  // namespace zipchain
