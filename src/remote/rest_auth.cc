#include "remote/rest_auth.h"

#include <arrow/util/uri.h>

#include "base/error.h"
#include "remote/sigv4.h"

namespace zipchain {
namespace {

// libcurl keeps Authorization from another host that a redirect names, but no other header.
void AddHeaders(const std::vector<std::string>& headers, HttpRequest& request) {
  Append(request.headers, headers);
  request.follows_redirects &= headers.empty();
}

Json OAuthToken(const CatalogSettings& settings, const std::string& credential,
                const std::string& root, const std::string& what) {
  using arrow::util::UriEscape;
  const size_t colon = credential.find(':');
  if (colon == std::string::npos) WrongCall("a catalog's credential is CLIENT_ID:SECRET");
  const std::string server = OptionOrVariable(settings, "oauth2-server-uri", "OAUTH_URI");
  const std::string scope = OptionOrVariable(settings, "scope", "SCOPE");
  HttpRequest request{.method = "POST",
                      .url = server.empty() ? root + "/oauth/tokens" : server,
                      .body = Cat("grant_type=client_credentials&client_id=",
                                  UriEscape(credential.substr(0, colon)),
                                  "&client_secret=", UriEscape(credential.substr(colon + 1)),
                                  "&scope=", UriEscape(scope.empty() ? "catalog" : scope))};
  // The headers are for the catalog, and may be secrets that another server is not to see.
  if (request.url.starts_with(root + "/")) AddHeaders(settings.Headers(), request);
  return AnswerOf(Send(request, "a token of " + what, {.reason = ComplaintIn}), what);
}

RestAuth SigV4Auth(const CatalogSettings& settings) {
  std::string region = settings.Option("rest.signing-region");
  if (region.empty()) region = GetEnv({"AWS_REGION", "AWS_DEFAULT_REGION"});
  const std::string service = settings.Option("rest.signing-name");
  if (region.empty() || service.empty())
    WrongCall(
        "SigV4 needs --catalog-option rest.signing-name=SERVICE, such as glue or s3tables, and "
        "rest.signing-region=REGION or AWS_REGION");
  return {[=, headers = settings.Headers(), own_keys = OwnAwsKeys()](HttpRequest& request) {
    const AwsKeys keys = own_keys();
    if (keys.access_key.empty())
      Fail("SigV4 needs AWS's credentials; set AWS_ACCESS_KEY_ID or AWS_PROFILE");
    AddHeaders(headers, request);
    request.follows_redirects = false;  // a signature is of one URL
    SignWithSigV4(request, keys, region, service);
  }};
}

}  // namespace

std::string OptionOrVariable(const CatalogSettings& settings, const char* option,
                             const char* variable) {
  const std::string value = settings.Option(option);
  return value.empty() ? GetEnv({Cat("ZIPCHAIN_CATALOG_", variable).c_str()}) : value;
}

RestAuth SignIn(const CatalogSettings& settings, const std::string& root, const std::string& what) {
  if (SameName(settings.Option("rest.sigv4-enabled"), "true")) return SigV4Auth(settings);
  std::string token = settings.Option("token");
  std::string credential = settings.Option("credential");
  // The environment's may be for another catalog of the same run, so the two are never mixed.
  if (token.empty() && credential.empty()) {
    token = GetEnv({"ZIPCHAIN_CATALOG_TOKEN"});
    credential = GetEnv({"ZIPCHAIN_CATALOG_CREDENTIAL"});
  }
  RestAuth auth;
  if (token.empty() && !credential.empty()) {
    const auto asked = std::chrono::steady_clock::now();
    const Json answer = OAuthToken(settings, credential, root, what);
    token = answer.value("access_token", "");
    // Some servers answer an expired token with 403, which tells nothing, so it is renewed early.
    if (const Json life = answer.value("expires_in", Json()); life.is_number_unsigned())
      auth.renew_at =
          asked + std::chrono::seconds(std::min<int64_t>(life.get<int64_t>(), 86400) / 2);
  }
  if (EscapeControls(token) != token) WrongCall("the catalog's token holds a control character");
  auth.add_to = [token, headers = settings.Headers()](HttpRequest& request) {
    AddHeaders(headers, request);
    if (!token.empty()) request.headers.push_back("Authorization: Bearer " + token);
  };
  return auth;
}

std::string ComplaintIn(const HttpReply& reply) {
  const Json body = Json::parse(reply.body, nullptr, false);
  for (const char* path : {"/error/message", "/error_description", "/error", "/message"}) {
    const Json::json_pointer pointer(path);
    if (body.contains(pointer) && body[pointer].is_string())
      return EscapeControls(body[pointer].get<std::string>().substr(0, 400));
  }
  return "";
}

void Complain(const HttpReply& reply, const std::string& what) {
  const std::string complaint = ComplaintIn(reply);
  Fail(what, " answers HTTP ", reply.status, complaint.empty() ? "" : ", ", complaint,
       reply.status == 401 ? "; check the --catalog-option token or credential, or else "
                             "ZIPCHAIN_CATALOG_TOKEN or ZIPCHAIN_CATALOG_CREDENTIAL"
                           : "");
}

Json AnswerOf(const HttpReply& reply, const std::string& what) {
  if (!reply.ok()) Complain(reply, what);
  Json json = Json::parse(reply.body, nullptr, false);
  if (!json.is_object()) Fail(what, " does not answer as an Iceberg REST catalog does");
  return json;
}

}  // namespace zipchain
