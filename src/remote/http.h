// HTTP requests through libcurl, with bounded retries. No message holds a URL or a header, since
// either may carry a credential.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace zipchain {

// Has no name, and goes when it is closed.
using TemporaryFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
TemporaryFile OpenTemporaryFile();

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::FILE* upload = nullptr;     // from its start
  std::string body;                // of a POST
  bool conflict_is_final = false;  // otherwise HTTP 409 says to try again
  bool follows_redirects = false;
  std::string sigv4;  // such as "aws:amz:us-east-1:s3"; with none, Kerberos is offered if asked for
  std::string user;
  std::string password;
  std::string authorities;  // in place of TrustedAuthorities
};

struct HttpReply {
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type
  std::string body;
  std::string redirect;
  int64_t retry_after = 0;  // the seconds that the server asks for
  bool repeated = false;    // an earlier try may have had its effect
  bool wants_kerberos = false;

  bool ok() const { return status / 100 == 2; }
};

struct RetryRules {
  int tries = 7;
  // Whether a reply says to try again, beside those whose status does.
  std::function<bool(const HttpReply&)> is_passing;
  // The server's own words in such a reply.
  std::function<std::string(const HttpReply&)> reason;
  // Changes the request before the next try. The status of no reply is 0.
  std::function<void(const HttpReply&, HttpRequest&)> amend;
};

// Tries again after no reply, or one that says to. `what` names the file in the error.
HttpReply Send(HttpRequest request, const std::string& what, const RetryRules& rules = {});

// The file of the authorities that TLS trusts: SSL_CERT_FILE, or else the system's.
std::string TrustedAuthorities();

// Escapes all but the slashes.
std::string EscapePath(const std::string& path);

// The first of these environment variables that is set, or nothing.
std::string GetEnv(std::initializer_list<const char*> names);

}  // namespace zipchain
