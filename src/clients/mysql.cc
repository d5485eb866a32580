// MySQL and MariaDB through MariaDB Connector/C.
#include <dlfcn.h>
#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <filesystem>
#include <mutex>

#include "base/error.h"
#include "base/words.h"
#include "input/servers/clients.h"
#include "zipchain/export.h"

namespace zipchain {
namespace {

using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

enum class Tls : uint8_t { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };
const Words<Tls> kTlsWords = {"disabled", "preferred", "required", "verify_ca", "verify_identity"};

// The connector's hook for waiting is given no pointer, so each call says here whose it is.
thread_local const Context* waiting_context = nullptr;

// Gives what poll does, and less than 0 after an interrupt. A timeout of 0 or less is none.
int AwaitSocket(my_socket handle, my_bool is_read, int timeout_ms) {
  constexpr int kInterruptPollMs = 100;
  for (int waited = 0; timeout_ms <= 0 || waited < timeout_ms; waited += kInterruptPollMs) {
    if (!Guard([] { waiting_context->CheckInterrupt(); }).ok()) return -1;
    pollfd socket{.fd = handle, .events = static_cast<int16_t>(is_read != 0 ? POLLIN : POLLOUT)};
    if (poll(&socket, 1, kInterruptPollMs) > 0) return 1;
  }
  errno = ETIMEDOUT;
  return 0;
}

std::string TypeOf(const MYSQL_FIELD& field) {
  constexpr unsigned kBinaryCharset = 63;
  const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return "int";
    case MYSQL_TYPE_LONGLONG:
      return is_unsigned ? "bigint unsigned" : "bigint";
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:  // its length counts the point and the sign
      return Cat("decimal(", field.length - int{field.decimals > 0} - int{!is_unsigned}, ",",
                 field.decimals, ")");
    case MYSQL_TYPE_FLOAT:
      return "float";
    case MYSQL_TYPE_DOUBLE:
      return "double";
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      return "date";
    case MYSQL_TYPE_DATETIME:
      return "datetime";
    case MYSQL_TYPE_TIMESTAMP:
      return "timestamp";
    case MYSQL_TYPE_BIT:
      return Cat("bit(", field.length, ")");
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_JSON:
    case MYSQL_TYPE_NULL:
      return "text";
    default:
      return field.charsetnr == kBinaryCharset ? "blob" : "text";
  }
}

// As INTO OUTFILE does, but a line break becomes a letter, so that each row is one line.
void AppendEscaped(std::string_view value, std::string& text) {
  static constexpr auto kLetters = [] {
    std::array<char, 256> letters{};
    letters['\\'] = '\\';
    letters['\t'] = 't';
    letters['\n'] = 'n';
    letters['\r'] = 'r';
    return letters;
  }();
  size_t done = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    const char letter = kLetters[static_cast<uint8_t>(value[i])];
    if (letter == 0) continue;
    text.append(value.substr(done, i - done)).append({'\\', letter});
    done = i + 1;
  }
  text.append(value.substr(done));
}

// `make dist` puts the logins that the connector loads, such as MySQL 8's, beside this library.
std::string BundledPlugins() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&BundledPlugins), &self);
  const auto folder = std::filesystem::path(self.dli_fname).replace_filename("mariadb-plugins");
  return std::filesystem::exists(folder) ? folder.string() : "";
}

class Connector final : public SqlClient {
 public:
  Connector(Context context, const ServerUri& uri) : context_(std::move(context)) {
    static std::once_flag started;
    std::call_once(started, [] { mysql_library_init(0, nullptr, nullptr); });
    if (uri.hosts.size() > 1) WrongCall("a MySQL URI has one host");
    for (const auto& [name, value] : uri.parameters) {
      RequireChoice({"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket", "defaults-file"}, name,
                    "a parameter of a MySQL URI");
      parameters_[name] = value;
    }
    const Tls tls = kTlsWords.ParseIfGiven(Lower(parameters_["ssl-mode"]), "the URI's ssl-mode")
                        .value_or(Parameter("ssl-ca") ? Tls::kVerifyIdentity : Tls::kPreferred);
    bool is_connected = Connect(uri, tls);
    if (!is_connected && tls == Tls::kPreferred && mysql_errno(Own()) == CR_SSL_CONNECTION_ERROR)
      is_connected = Connect(uri, Tls::kDisabled);
    if (!is_connected) {
      context_.CheckInterrupt();
      Disconnected("MySQL: ", EscapeControls(mysql_error(Own())));
    }
    if (tls > Tls::kPreferred && mysql_get_ssl_cipher(Own()) == nullptr)
      Disconnected("MySQL: the server offers no TLS, which the URI's ssl-mode asks for");
    // Without these, a host that has gone would be waited for during hours.
    for (const auto& [option, value] :
         {std::pair{TCP_KEEPIDLE, 30}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 3}})
      setsockopt(mysql_get_socket(Own()), IPPROTO_TCP, option, &value, sizeof value);
    // Under TLS the connector calls AwaitSocket only if the socket does not block.
    fcntl(mysql_get_socket(Own()), F_SETFL, O_NONBLOCK);
  }

  // Freeing a result that is unread would first read all of it.
  ~Connector() override {
    if (rows_) mariadb_cancel(Own());
    Own();
  }

  TextRows Query(const std::string& sql) override {
    const Result result = Run(sql, mysql_store_result);
    TextRows rows;
    for (MYSQL_ROW row = nullptr; result && (row = mysql_fetch_row(result.get())) != nullptr;) {
      rows.emplace_back();
      for (unsigned i = 0; i < mysql_num_fields(result.get()); ++i)
        rows.back().emplace_back(row[i] != nullptr ? row[i] : "");
    }
    return rows;
  }

  std::vector<ResultColumn> ColumnsOf(const std::string& select) override {
    const Result result = Run(select, mysql_store_result);
    std::vector<ResultColumn> columns;
    while (const MYSQL_FIELD* field = result ? mysql_fetch_field(result.get()) : nullptr)
      columns.push_back({field->name, TypeOf(*field)});
    return columns;
  }

  void BeginRows(const std::string& select) override { rows_ = Run(select, mysql_use_result); }

  bool ReadRows(std::string& text, size_t bytes) override {
    MYSQL* connection = Own();
    const unsigned width = mysql_num_fields(rows_.get());
    while (text.size() < bytes) {
      MYSQL_ROW row = mysql_fetch_row(rows_.get());
      if (row == nullptr) {
        // An error ends the rows just as success does.
        if (mysql_errno(connection) != 0) ThrowError();
        rows_.reset();
        return false;
      }
      const unsigned long* lengths = mysql_fetch_lengths(rows_.get());
      for (unsigned i = 0; i < width; ++i) {
        row[i] != nullptr ? AppendEscaped({row[i], lengths[i]}, text) : void(text += "\\N");
        text += i + 1 < width ? '\t' : '\n';
      }
    }
    return true;
  }

 private:
  // Gives the connection, for a call on this thread.
  MYSQL* Own() const {
    waiting_context = &context_;
    return connection_.get();
  }

  const char* Parameter(const char* name) const {
    const auto found = parameters_.find(name);
    return found == parameters_.end() ? nullptr : found->second.c_str();
  }

  // What the URI leaves out comes from the option files, and the password from MYSQL_PWD too.
  bool Connect(const ServerUri& uri, Tls tls) {
    connection_.reset(mysql_init(nullptr));
    const auto set = [&](mysql_option option, auto value) {
      mysql_optionsv(Own(), option, &value);
    };
    const auto set_text = [&](mysql_option option, const char* text) {
      if (text != nullptr && *text != 0) mysql_optionsv(Own(), option, text);
    };
    const ServerUri::Host host = uri.hosts.empty() ? ServerUri::Host() : uri.hosts[0];
    set_text(MYSQL_READ_DEFAULT_FILE, Parameter("defaults-file"));
    set_text(MYSQL_READ_DEFAULT_GROUP, "zipchain");
    set_text(MYSQL_PLUGIN_DIR, BundledPlugins().c_str());
    set_text(MYSQL_SET_CHARSET_NAME, "utf8mb4");
    set(MYSQL_OPT_CONNECT_TIMEOUT, 10U);
    set(MYSQL_OPT_LOCAL_INFILE, 0U);
    if (!host.port.empty()) set(MYSQL_OPT_PROTOCOL, unsigned{MYSQL_PROTOCOL_TCP});
    set(MYSQL_OPT_SSL_ENFORCE, static_cast<my_bool>(tls != Tls::kDisabled));
    set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(tls >= Tls::kVerifyCa));
    if (tls != Tls::kDisabled) {
      set_text(MYSQL_OPT_SSL_CA, Parameter("ssl-ca"));
      set_text(MYSQL_OPT_SSL_CERT, Parameter("ssl-cert"));
      set_text(MYSQL_OPT_SSL_KEY, Parameter("ssl-key"));
    }
    mysql_optionsv(Own(), MARIADB_OPT_IO_WAIT, AwaitSocket);
    const auto given = [](const std::string& text) {
      return text.empty() ? nullptr : text.c_str();
    };
    return mysql_real_connect(Own(), given(host.name), given(uri.user), given(uri.password),
                              given(uri.path), ParseInteger(host.port).value_or(0),
                              Parameter("socket"), 0) != nullptr;
  }

  [[noreturn]] void ThrowError() const {
    context_.CheckInterrupt();
    const unsigned code = mysql_errno(Own());
    const std::string why = Cat("MySQL: ", EscapeControls(mysql_error(Own())));
    if (code == CR_SSL_CONNECTION_ERROR) Disconnected(why, ", so the connection is lost");
    if ((code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || code == ER_SERVER_SHUTDOWN ||
        code == ER_CONNECTION_KILLED || code == ER_QUERY_INTERRUPTED)
      Disconnected(why);
    Refuse(why);
  }

  Result Run(const std::string& sql, decltype(&mysql_use_result) fetch) const {
    if (mysql_real_query(Own(), sql.data(), sql.size()) != 0) ThrowError();
    Result result(fetch(Own()), mysql_free_result);
    if (!result && mysql_errno(Own()) != 0) ThrowError();
    return result;
  }

  Context context_;
  std::map<std::string, std::string> parameters_;
  std::unique_ptr<MYSQL, decltype(&mysql_close)> connection_{nullptr, mysql_close};
  Result rows_{nullptr, mysql_free_result};
};

}  // namespace

extern "C" ZIPCHAIN_API void zipchain_connect(const Context& context, const ServerUri& uri,
                                              std::unique_ptr<SqlClient>& client) {
  client = std::make_unique<Connector>(context, uri);
}

}  // namespace zipchain
