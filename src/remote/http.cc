#include "remote/http.h"

#include <arrow/util/uri.h>
#include <curl/curl.h>

#include <cstdlib>
#include <memory>
#include <thread>

#include "base/context.h"
#include "base/error.h"
#include "storage/local.h"

namespace zipchain {
namespace {

constexpr int kTries = 7;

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
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 30L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Collect);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_USERNAME, request.user.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, request.password.c_str());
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
  return code;
}

}  // namespace

TemporaryFile OpenTemporaryFile() {
  const std::shared_ptr<FileTree> folder = OpenScratch("");
  TemporaryFile file(std::fopen(folder->Locate("upload").c_str(), "w+e"), std::fclose);
  if (!file) Fail("cannot create ", folder->Locate("upload"));
  return file;
}

HttpReply Send(const HttpRequest& request, const std::string& what) {
  HttpReply reply;
  for (int tries = 1;; ++tries) {
    const CURLcode code = Try(request, reply);
    const bool busy = (reply.status >= 500 && reply.status != 501) ||
                      (reply.status == 409 && !request.conflict_is_final) || reply.status == 429;
    if (code == CURLE_OK && !busy) return reply;
    if (tries == kTries) {
      Fail("no answer for ", what, " in ", kTries,
           " tries: ", code == CURLE_OK ? Cat("HTTP ", reply.status) : curl_easy_strerror(code));
    }
    reply.repeated = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(RandomBits() % (50U << tries)));
  }
}

std::string EscapePath(const std::string& path) {
  std::vector<std::string> parts;
  for (const std::string_view part : Split(path, "/"))
    parts.push_back(arrow::util::UriEscape(part));
  return Join(parts, "/");
}

std::string Setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

}  // namespace zipchain
