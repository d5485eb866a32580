#include "remote/rest_auth.h"

#include <arrow/util/uri.h>

#include "base/error.h"

namespace zipchain {
namespace {

std::string OAuthToken(const std::string& credential, const std::string& root,
                       const std::string& what) {
  using arrow::util::UriEscape;
  const size_t colon = credential.find(':');
  if (colon == std::string::npos) WrongCall("ZIPCHAIN_CATALOG_CREDENTIAL is CLIENT_ID:SECRET");
  const std::string server = GetEnv({"ZIPCHAIN_CATALOG_OAUTH_URI"});
  const std::string scope = GetEnv({"ZIPCHAIN_CATALOG_SCOPE"});
  const HttpRequest request{.method = "POST",
                            .url = server.empty() ? root + "/oauth/tokens" : server,
                            .body = Cat("grant_type=client_credentials&client_id=",
                                        UriEscape(credential.substr(0, colon)),
                                        "&client_secret=", UriEscape(credential.substr(colon + 1)),
                                        "&scope=", UriEscape(scope.empty() ? "catalog" : scope))};
  return AnswerOf(Send(request, "a token of " + what, {.reason = ComplaintIn}), what)
      .value("access_token", "");
}

}  // namespace

RestAuth SignIn(const std::string& root, const std::string& what) {
  std::string token = GetEnv({"ZIPCHAIN_CATALOG_TOKEN"});
  const std::string credential = GetEnv({"ZIPCHAIN_CATALOG_CREDENTIAL"});
  if (token.empty() && !credential.empty()) token = OAuthToken(credential, root, what);
  if (EscapeControls(token) != token) WrongCall("the catalog's token holds a control character");
  return [token](HttpRequest& request) {
    if (!token.empty()) request.headers.push_back("Authorization: Bearer " + token);
  };
}

std::string ComplaintIn(const HttpReply& reply) {
  const Json body = Json::parse(reply.body, nullptr, false);
  for (const char* path : {"/error/message", "/error_description", "/error"}) {
    const Json::json_pointer pointer(path);
    if (body.contains(pointer) && body[pointer].is_string())
      return EscapeControls(body[pointer].get<std::string>().substr(0, 400));
  }
  return "";
}

void Complain(const HttpReply& reply, const std::string& what) {
  const std::string complaint = ComplaintIn(reply);
  Fail(what, " answers HTTP ", reply.status, complaint.empty() ? "" : ", ", complaint,
       reply.status == 401 ? "; check ZIPCHAIN_CATALOG_TOKEN or ZIPCHAIN_CATALOG_CREDENTIAL" : "");
}

Json AnswerOf(const HttpReply& reply, const std::string& what) {
  if (!reply.ok()) Complain(reply, what);
  Json json = Json::parse(reply.body, nullptr, false);
  if (!json.is_object()) Fail(what, " does not answer as an Iceberg REST catalog does");
  return json;
}

}  // namespace zipchain
