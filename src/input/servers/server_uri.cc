#include "input/servers/server_uri.h"

#include <arrow/util/uri.h>

#include "base/error.h"

namespace zipchain {
namespace {

using arrow::util::UriEscape;
using arrow::util::UriUnescape;

// A password that comes from a variable is seldom escaped, and may hold any of @ / ?. So the login
// ends at the last @, unless that lies in a parameter's value, as in /shop?user=ann@example.
size_t EndOfLogin(std::string_view rest) {
  const size_t query = rest.find('?');
  const size_t value = query == std::string_view::npos ? query : rest.find('=', query);
  const size_t before_values = rest.substr(0, value).rfind('@');
  if (before_values != std::string_view::npos) return before_values;
  const auto is_host = [](std::string_view host) {
    const size_t colon = host.rfind(':');
    return colon == std::string_view::npos || host.ends_with(']') ||
           ParseInteger(host.substr(colon + 1));
  };
  if (std::ranges::all_of(Split(rest.substr(0, rest.find_first_of("/?")), ","), is_host))
    return std::string_view::npos;
  const size_t before_path = rest.rfind('@', rest.rfind('/'));
  return before_path != std::string_view::npos ? before_path : rest.rfind('@');
}

// What else has a colon is a login that has lost its @, and must not be shown as a host.
std::string HostName(std::string_view escaped) {
  std::string name = UriUnescape(escaped);
  const size_t zone = std::min(name.find('%'), name.size());
  const bool is_ipv6 = name.find_first_not_of("0123456789abcdefABCDEF:.") >= zone &&
                       name.find_first_of(":@/?,[]", zone) == std::string::npos;
  if (name.find(':') != std::string::npos && !is_ipv6)
    WrongCall("the URI's host is no name or address; write SCHEME://USER@HOST:PORT/NAME");
  return name;
}

ServerUri::Host ParseHost(std::string_view text) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view name = text.substr(0, colon);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  if (colon == std::string_view::npos) return {HostName(name)};
  const int64_t port = ParseInteger(text.substr(colon + 1)).value_or(0);
  if (port < 1 || port > UINT16_MAX)
    WrongCall("the URI's port is not a number up to 65535; write SCHEME://USER@HOST:PORT/NAME");
  return {HostName(name), std::to_string(port)};
}

}  // namespace

std::optional<ServerKind> ServerKindOf(std::string_view location) {
  const size_t end = location.find("://");
  const std::string scheme = end == std::string_view::npos ? "" : Lower(location.substr(0, end));
  if (scheme == "postgresql" || scheme == "postgres") return ServerKind::kPostgres;
  if (scheme == "mysql" || scheme == "mariadb") return ServerKind::kMysql;
  return scheme == "kafka" ? std::optional(ServerKind::kKafka) : std::nullopt;
}

ServerUri ServerUri::Parse(std::string_view text) {
  const std::optional<ServerKind> kind = ServerKindOf(text);
  if (!kind) WrongCall("a server's URI begins with postgresql://, mysql:// or kafka://");
  ServerUri uri{.kind = *kind, .scheme = Lower(text.substr(0, text.find("://")))};
  std::string_view rest = text.substr(uri.scheme.size() + 3);
  if (const size_t at = EndOfLogin(rest); at != std::string_view::npos) {
    const size_t colon = std::min(rest.find(':'), at);
    uri.user = UriUnescape(rest.substr(0, colon));
    if (colon < at) uri.password = UriUnescape(rest.substr(colon + 1, at - colon - 1));
    rest.remove_prefix(at + 1);
  }
  const size_t query = std::min(rest.find('?'), rest.size());
  const size_t slash = std::min(rest.find('/'), query);
  for (const std::string_view host : Split(rest.substr(0, slash), ",")) {
    if (!host.empty()) uri.hosts.push_back(ParseHost(host));
  }
  if (slash < query) uri.path = UriUnescape(rest.substr(slash + 1, query - slash - 1));
  for (const std::string_view pair : Split(rest.substr(std::min(query + 1, rest.size())), "&")) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos) WrongCall("each parameter of the URI is NAME=VALUE");
    uri.parameters.emplace_back(UriUnescape(pair.substr(0, equals)),
                                UriUnescape(pair.substr(equals + 1)));
  }
  return uri;
}

std::string ServerUri::WithoutPassword() const {
  std::vector<std::string> addresses;
  for (const Host& host : hosts) {
    const bool is_ipv6 = host.name.find(':') != std::string::npos;
    addresses.push_back(Cat(is_ipv6 ? Cat("[", host.name, "]") : UriEscape(host.name),
                            host.port.empty() ? "" : ":", host.port));
  }
  std::vector<std::string> kept;
  for (const auto& [name, value] : parameters) {
    const auto has = [word = Lower(name)](const char* part) {
      return word.find(part) != std::string::npos;
    };
    if (!has("password") && !has("secret") && !has("scram_"))
      kept.push_back(Cat(UriEscape(name), "=", UriEscape(value)));
  }
  return Cat(scheme, "://", UriEscape(user), user.empty() ? "" : "@", Join(addresses, ","), "/",
             UriEscape(path), kept.empty() ? "" : "?", Join(kept, "&"));
}

}  // namespace zipchain
