// The URI of a database or of a Kafka topic. No message about it shows its password.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zipchain {

enum class ServerKind : uint8_t { kPostgres, kMysql, kKafka };

// Gives nothing for a path, and for the URI of a store.
std::optional<ServerKind> ServerKindOf(std::string_view location);

// SCHEME://[USER[:PASSWORD]@][HOST[:PORT],…][/PATH][?NAME=VALUE&…], with its %XX decoded.
struct ServerUri {
  struct Host {
    std::string name;  // an IPv6 address has no brackets
    std::string port;
  };

  // Throws a wrong call.
  static ServerUri Parse(std::string_view text);
  // Gives a URI that reaches the same server wherever the client finds the password itself.
  std::string WithoutPassword() const;

  ServerKind kind = ServerKind::kPostgres;
  std::string scheme;
  std::string user;
  std::string password;
  std::vector<Host> hosts;
  std::string path;  // the database or the topic
  std::vector<std::pair<std::string, std::string>> parameters;
};

}  // namespace zipchain
