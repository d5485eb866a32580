#include "remote/http.h"

#include <arrow/util/uri.h>
#include <curl/curl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <thread>

#include "base/context.h"
#include "base/error.h"
#include "storage/local.h"

namespace zipchain {
namespace {

size_t Collect(char* data, size_t /*one*/, size_t bytes, void* body) {
  static_cast<std::string*>(body)->append(data, bytes);
  return bytes;
}

void SetUpload(CURL* curl, std::FILE* file) {
  if (fseeko(file, 0, SEEK_END) != 0 || std::ferror(file) != 0)
    Fail("cannot write a temporary file to upload");
  curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(ftello(file)));
  fseeko(file, 0, SEEK_SET);
  curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
  curl_easy_setopt(curl, CURLOPT_READDATA, file);
}

CURLcode Try(const HttpRequest& request, HttpReply& reply) {
  // A handle to a thread keeps its connections open.
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(),
                                                                   curl_easy_cleanup);
  CURL* curl = handle.get();
  if (started != CURLE_OK || curl == nullptr) return CURLE_FAILED_INIT;
  curl_easy_reset(curl);
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "User-Agent: zipchain"), curl_slist_free_all);
  for (const std::string& header : request.headers)
    curl_slist_append(headers.get(), header.c_str());
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, request.follows_redirects ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
  curl_easy_setopt(curl, CURLOPT_POSTREDIR, CURL_REDIR_POST_ALL);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 30L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Collect);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_USERNAME, request.user.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, request.password.c_str());
  const std::string authorities =
      request.authorities.empty() ? TrustedAuthorities() : request.authorities;
  if (!authorities.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities.c_str());
  if (request.sigv4.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE | CURLAUTH_ONLY);
  } else {
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, request.sigv4.c_str());
  }
  // On a connection that it reuses, libcurl would send a change again without saying so.
  if (request.method != "GET") curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
  if (request.upload != nullptr) SetUpload(curl, request.upload);
  if (!request.body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());

  reply.body.clear();
  const CURLcode code = curl_easy_perform(curl);
  const char* redirect = nullptr;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
  reply.redirect = redirect != nullptr ? redirect : "";
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  reply.retry_after = seconds;
  long offered = 0;  // NOLINT(google-runtime-int): libcurl's type
  curl_easy_getinfo(curl, CURLINFO_HTTPAUTH_AVAIL, &offered);
  reply.wants_kerberos = (offered & CURLAUTH_NEGOTIATE) != 0;
  // Newer versions of libcurl fail where older ones give the server's refusal.
  return code == CURLE_AUTH_ERROR && reply.status == 401 ? CURLE_OK : code;
}

}  // namespace

TemporaryFile OpenTemporaryFile() {
  const std::shared_ptr<FileTree> folder = OpenScratch("");
  TemporaryFile file(std::fopen(folder->Locate("upload").c_str(), "w+e"), std::fclose);
  if (!file) Fail("cannot create ", folder->Locate("upload"));
  return file;
}

HttpReply Send(HttpRequest request, const std::string& what, const RetryRules& rules) {
  HttpReply reply;
  std::string answered;  // by whichever server last did
  for (int tries = 1;; ++tries) {
    const CURLcode code = Try(request, reply);
    if (code != CURLE_OK) reply.status = 0;
    const bool busy = (reply.status >= 500 && reply.status != 501) ||
                      (reply.status == 409 && !request.conflict_is_final) || reply.status == 429 ||
                      (rules.is_passing && rules.is_passing(reply));
    if (code == CURLE_OK && !busy) return reply;
    if (code == CURLE_OK)
      answered = Cat("HTTP ", reply.status, " ", rules.reason ? rules.reason(reply) : "");
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      Fail("the certificate of the server of ", what,
           " is not trusted, or is for another name; name the file of its authority in ",
           request.sigv4.empty() ? "SSL_CERT_FILE" : "AWS_CA_BUNDLE");
    }
    constexpr int64_t kLongestWait = 120;
    if (reply.retry_after > kLongestWait)
      Fail("the server of ", what, " asks to wait ", reply.retry_after, " s: ", Trim(answered));
    if (tries == rules.tries) {
      Fail("no answer for ", what, " in ", tries,
           " tries: ", answered.empty() ? curl_easy_strerror(code) : Trim(answered));
    }
    if (rules.amend) rules.amend(reply, request);
    // A request that was turned away for its rate has had no effect.
    reply.repeated |= reply.status != 429;
    std::this_thread::sleep_for(
        std::chrono::seconds(reply.retry_after) +
        std::chrono::milliseconds(RandomBits() % (50U << std::min(tries, 6))));
  }
}

// A libcurl that comes with this program knows only the path of the system that built it.
std::string TrustedAuthorities() {
  if (std::string named = GetEnv({"SSL_CERT_FILE"}); !named.empty()) return named;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem"}) {
    if (std::error_code error; std::filesystem::exists(path, error)) return path;
  }
  return "";
}

std::string EscapePath(const std::string& path) {
  std::vector<std::string> parts;
  for (const std::string_view part : Split(path, "/"))
    parts.push_back(arrow::util::UriEscape(part));
  return Join(parts, "/");
}

std::string GetEnv(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

}  // namespace zipchain
