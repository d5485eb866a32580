#include "remote/thrift_service.h"

#include "remote/hadoop_config.h"
#include "remote/http.h"
#include "remote/kerberos.h"

namespace zipchain {
namespace {

std::vector<std::string> MetastoreAddresses(const std::string& uris) {
  std::vector<std::string> addresses;
  for (const std::string_view each : Split(uris, ",")) {
    if (!Lower(Trim(each)).starts_with("thrift://"))
      WrongCall("each URI of a metastore must begin with thrift://");
    const Uri uri = Uri::Parse(std::string(Trim(each)));
    if (!uri.path.empty())
      WrongCall(
          "a metastore is thrift://HOST:PORT, with no path; name its table with "
          "--source-table or --name, as DATABASE.TABLE");
    addresses.push_back(uri.authority +
                        (uri.authority.find(':') == std::string::npos ? ":9083" : ""));
  }
  return addresses;
}

}  // namespace

ThriftService::ThriftService(const std::string& uris, std::string principal)
    : principal_(std::move(principal)), user_(GetEnv({"HADOOP_USER_NAME", "USER"})) {
  const HiveSite site = HiveSite::Read();
  const bool is_bare = SameName(uris, "thrift://");
  if (is_bare && site.uris.empty())
    WrongCall("thrift:// with no host needs hive.metastore.uris in ", site.file,
              "; give thrift://HOST:9083, or let HIVE_CONF_DIR name the folder of that file");
  addresses_ = MetastoreAddresses(is_bare ? site.uris : uris);
  // A server without Kerberos would wait for the rest of SASL's first message until the timeout.
  uses_kerberos_ = !principal_.empty() || (site.uses_kerberos && (is_bare || uris == site.uris));
  if (principal_.empty()) principal_ = site.principal.empty() ? "hive/_HOST" : site.principal;
}

// Moves the one that it reaches to the front, so that later calls do not wait for a dead one.
Socket ThriftService::ConnectToAny(std::chrono::seconds patience) {
  std::vector<std::string> failures;
  while (failures.size() < addresses_.size()) {
    try {
      return {addresses_.front(), patience};
    } catch (const NotAttempted& error) {
      failures.emplace_back(error.what());
      std::ranges::rotate(addresses_, addresses_.begin() + 1);
    }
  }
  throw NotAttempted(Join(failures, "; "));
}

ThriftReply ThriftService::Exchange(const std::string& call, std::chrono::seconds patience) {
  const bool is_guess = !uses_kerberos_;
  if (!uses_kerberos_) {
    Socket socket = ConnectToAny(patience);
    socket.Write(call);
    // Only the first call is made again, and that one changes nothing.
    if (std::exchange(has_called_, true) || !RefusesAsSasl(socket))
      return ReadThriftReply([&](size_t count) { return socket.Read(count); });
    uses_kerberos_ = true;
  }
  Socket socket = ConnectToAny(patience);
  std::optional<KerberosSession> session;
  if (const arrow::Status signed_in = Guard([&] { session.emplace(socket, principal_); });
      !signed_in.ok())
    throw NotAttempted(Cat(is_guess ? "the metastore hangs up, as one under Kerberos does; " : "",
                           signed_in.message()));
  user_ = session.value().User();
  session.value().Send(call);
  std::string received;
  size_t taken = 0;
  return ReadThriftReply([&](size_t count) {
    while (received.size() < taken + count) received += session.value().Receive();
    return received.substr(std::exchange(taken, taken + count), count);
  });
}

Thrift ThriftService::Call(const std::string& method, const Thrift& arguments,
                           std::chrono::seconds patience) try {
  constexpr int64_t kUnknownMethod = 1;
  ThriftReply reply = Exchange(EncodeThriftCall(method, arguments), patience);
  if (!reply.is_exception) return std::move(reply.value);
  throw ThriftException(Cat(address(), " answers: ", EscapeControls(reply.value[1].bytes)),
                        reply.value[2].ToNumber() == kUnknownMethod);
} catch (const BadValue& bad) {
  Fail("the answer of ", address(), " ", bad.what(),
       "; check that it is a metastore's port. TLS and HTTP are not supported");
}

}  // namespace zipchain
