#include "remote/sigv4.h"

#include <arrow/util/string.h>
#include <openssl/evp.h>

#include <ctime>
#include <map>

#include "base/error.h"

namespace zipchain {
namespace {

// Both are single calls, so they work whichever of two OpenSSLs in the process they bind to.
std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
  if (EVP_Q_digest(nullptr, "SHA256", nullptr, bytes.data(), bytes.size(), digest.data(),
                   nullptr) != 1)
    Fail("OpenSSL has no SHA-256");
  return {digest.begin(), digest.end()};
}

std::string Hmac(std::string_view key, std::string_view text) {
  std::array<unsigned char, 32> mac{};
  if (EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, key.data(), key.size(),
                reinterpret_cast<const unsigned char*>(text.data()), text.size(), mac.data(),
                mac.size(), nullptr) == nullptr)
    Fail("OpenSSL has no HMAC");
  return {mac.begin(), mac.end()};
}

std::string LowerHex(std::string_view bytes) { return Lower(arrow::HexEncode(bytes)); }

std::string AmzTimeNow() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 20> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc))};
}

}  // namespace

void SignWithSigV4(HttpRequest& request, const AwsKeys& keys, const std::string& region,
                   const std::string& service) {
  const std::string& url = request.url;
  const size_t host = url.find("://") + 3;
  const size_t path = url.find('/', host);
  const size_t query = std::min(url.find('?'), url.size());
  const std::string time = AmzTimeNow();
  const std::string body_hash = LowerHex(Sha256(request.body));
  std::map<std::string, std::string> headers = {{"host", url.substr(host, path - host)},
                                                {"x-amz-content-sha256", body_hash},
                                                {"x-amz-date", time}};
  if (!keys.session_token.empty()) headers["x-amz-security-token"] = keys.session_token;

  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : headers) {
    lines += Cat(name, ":", value, "\n");
    names.push_back(name);
    request.headers.push_back(Cat(name, ": ", value));
  }
  const std::string canonical =
      Join({request.method, EscapePath(url.substr(path, query - path)),
            url.substr(std::min(query + 1, url.size())), lines, Join(names, ";"), body_hash},
           "\n");
  const std::vector<std::string> scope = {time.substr(0, 8), region, service, "aws4_request"};
  std::string key = "AWS4" + keys.secret_key;
  for (const std::string& part : scope) key = Hmac(key, part);
  const std::string signature = Hmac(
      key, Join({"AWS4-HMAC-SHA256", time, Join(scope, "/"), LowerHex(Sha256(canonical))}, "\n"));
  request.headers.push_back(Cat("Authorization: AWS4-HMAC-SHA256 Credential=", keys.access_key, "/",
                                Join(scope, "/"), ", SignedHeaders=", Join(names, ";"),
                                ", Signature=", LowerHex(signature)));
}

}  // namespace zipchain
