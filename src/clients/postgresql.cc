// PostgreSQL through libpq.
#include <libpq-fe.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <thread>

#include "base/error.h"
#include "input/servers/clients.h"
#include "zipchain/export.h"

namespace zipchain {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
using Milliseconds = std::chrono::milliseconds;

constexpr Milliseconds kInterruptPoll(100);

// libpq's messages have several lines, and one that tried with and without TLS has them twice.
std::string OneLine(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(Trim(text), "\n")) {
    if (std::ranges::count(lines, Trim(line)) == 0) lines.emplace_back(Trim(line));
  }
  return EscapeControls(Join(lines, " "));
}

// Of two settings with one name, the later counts.
Properties SettingsFor(const ServerUri& uri, bool replicates) {
  std::vector<std::string> hosts;
  std::vector<std::string> ports;
  for (const ServerUri::Host& host : uri.hosts) {
    hosts.push_back(host.name);
    ports.push_back(host.port);
  }
  // Without the keepalives, a host that has gone would be waited for during hours.
  Properties settings = {{"fallback_application_name", "zipchain"},
                         {"connect_timeout", std::getenv("PGCONNECT_TIMEOUT") ? "" : "10"},
                         {"keepalives_idle", "30"},
                         {"keepalives_interval", "10"},
                         {"keepalives_count", "3"},
                         {"tcp_user_timeout", "60000"},
                         {"host", Join(hosts, ",")},
                         {"port", Join(ports, ",")},
                         {"user", uri.user},
                         {"password", uri.password},
                         {"dbname", uri.path}};
  Append(settings, uri.parameters);
  settings.emplace_back("client_encoding", "UTF8");
  settings.emplace_back("replication", replicates ? "database" : "false");
  return settings;
}

class Libpq final : public PostgresClient {
 public:
  Libpq(Context context, const ServerUri& uri, bool replicates)
      : context_(std::move(context)), replicates_(replicates) {
    const Properties settings = SettingsFor(uri, replicates);
    std::vector<const char*> names;
    std::vector<const char*> values;
    for (const auto& [name, value] : settings) {
      names.push_back(name.c_str());
      values.push_back(value.c_str());
    }
    names.push_back(nullptr);
    connection_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/0));
    if (PQstatus(connection_.get()) != CONNECTION_OK) ThrowError(nullptr);
    PQsetNoticeProcessor(connection_.get(), [](void* /*self*/, const char* /*notice*/) {}, nullptr);
  }

  TextRows Query(const std::string& sql) override {
    const Result result = Run(sql);
    TextRows rows(PQntuples(result.get()));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column)
        rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
    return rows;
  }

  std::vector<ResultColumn> ColumnsOf(const std::string& select) override {
    const Result result = Run(select);
    std::vector<ResultColumn> columns;
    for (int i = 0; i < PQnfields(result.get()); ++i) {
      columns.push_back({.name = PQfname(result.get(), i),
                         .oid = PQftype(result.get(), i),
                         .modifier = PQfmod(result.get(), i)});
    }
    return columns;
  }

  // COPY of a table itself would refuse a partitioned one.
  void BeginRows(const std::string& select) override { Run(Cat("COPY (", select, ") TO STDOUT")); }

  bool ReadRows(std::string& text, size_t bytes) override {
    while (text.size() < bytes) {
      const int size = NextCopyData(kInterruptPoll);
      // An error ends the rows just as success does, and only the result after them tells.
      if (size < 0) return Finish(), false;
      if (size > 0) text.append(data_.get(), size);
    }
    return true;
  }

  void BeginReplication(const std::string& command) override { Run(command); }

  std::optional<std::string_view> Receive(Milliseconds wait) override {
    const int size = NextCopyData(wait);
    if (size >= 0)
      return size == 0 ? std::nullopt : std::optional(std::string_view(data_.get(), size));
    Finish();
    Disconnected("PostgreSQL has ended the stream of its log, as it does when it shuts down");
  }

  void Send(std::string_view message) override {
    if (PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size())) != 1 ||
        PQflush(connection_.get()) != 0)
      ThrowError(nullptr);
  }

 private:
  [[noreturn]] void ThrowError(const PGresult* result) const {
    const auto field = [&](int code) {
      const char* text = result != nullptr ? PQresultErrorField(result, code) : nullptr;
      return text != nullptr ? std::string(text) : "";
    };
    const std::string state = field(PG_DIAG_SQLSTATE);
    if (state.empty()) Disconnected("PostgreSQL: ", OneLine(PQerrorMessage(connection_.get())));
    const std::string why =
        OneLine(Cat("PostgreSQL: ", field(PG_DIAG_MESSAGE_PRIMARY), "\n",
                    field(PG_DIAG_MESSAGE_DETAIL), "\n", field(PG_DIAG_MESSAGE_HINT)));
    // These are of the connection, of a conflict, of a shutdown, and of a slot that is in use.
    for (const char* passing : {"08", "40", "57P", "55006"}) {
      if (state.starts_with(passing)) Disconnected(why);
    }
    if (field(PG_DIAG_SEVERITY_NONLOCALIZED) == "FATAL") Disconnected(why);
    Refuse(why);
  }

  void Consume() const {
    if (PQconsumeInput(connection_.get()) != 1) ThrowError(nullptr);
  }

  void Await(Milliseconds wait) const {
    context_.CheckInterrupt();
    pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
    poll(&socket, 1, static_cast<int>(wait.count()));
    Consume();
  }

  // The server sends each change in a packet of its own. A reader that is woken for each costs both
  // sides more than the changes do.
  void LetBytesGather() const {
    constexpr int kWorthReading = 8192;
    int bytes = 0;
    if (ioctl(PQsocket(connection_.get()), FIONREAD, &bytes) == 0 && bytes < kWorthReading)
      std::this_thread::sleep_for(Milliseconds(1));
  }

  // Gives the size of the next piece, 0 if none has come, and less at the end.
  int NextCopyData(Milliseconds wait) {
    char* data = nullptr;
    const auto take = [&] { return PQgetCopyData(connection_.get(), &data, /*async=*/1); };
    int size = take();
    // TLS may hold bytes of which the socket knows nothing, so they are asked for before the wait.
    if (size == 0) size = (LetBytesGather(), Consume(), take());
    if (size == 0) size = (Await(wait), take());
    if (size < -1) ThrowError(nullptr);
    data_.reset(data);
    return size;
  }

  // Gives the last result of the statement, or the one that begins a copy.
  Result Finish() const {
    for (Result last(nullptr, PQclear);;) {
      while (PQisBusy(connection_.get()) != 0 && !IsError(last)) Await(kInterruptPoll);
      // After an error the server may have closed the connection, which must not hide its reason.
      if (IsError(last) && !Guard([&] { Drain(); }).ok()) context_.CheckInterrupt();
      if (IsError(last)) ThrowError(last.get());
      Result next(PQgetResult(connection_.get()), PQclear);
      if (!next) return last;
      const ExecStatusType status = PQresultStatus(next.get());
      if (status == PGRES_COPY_OUT || status == PGRES_COPY_IN || status == PGRES_COPY_BOTH)
        return next;
      last = std::move(next);
    }
  }

  static bool IsError(const Result& result) {
    return result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
  }

  void Drain() const {
    do {
      while (PQisBusy(connection_.get()) != 0) Await(kInterruptPoll);
    } while (Result(PQgetResult(connection_.get()), PQclear));
  }

  // The extended protocol takes no second statement. A connection for replication lacks it.
  Result Run(const std::string& sql) const {
    const int sent = replicates_ ? PQsendQuery(connection_.get(), sql.c_str())
                                 : PQsendQueryParams(connection_.get(), sql.c_str(), 0, nullptr,
                                                     nullptr, nullptr, nullptr, 0);
    if (sent != 1) ThrowError(nullptr);
    return Finish();
  }

  Context context_;
  bool replicates_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  std::unique_ptr<char, decltype(&PQfreemem)> data_{nullptr, PQfreemem};
};

}  // namespace

extern "C" ZIPCHAIN_API void zipchain_connect(const Context& context, const ServerUri& uri,
                                              bool replicates,
                                              std::unique_ptr<PostgresClient>& client) {
  client = std::make_unique<Libpq>(context, uri, replicates);
}

}  // namespace zipchain
