// How a request proves to a REST catalog who sends it, and what the catalog's replies say.
#pragma once

#include <chrono>

#include "base/fields.h"
#include "publish/catalog_settings.h"
#include "remote/http.h"

namespace zipchain {

struct RestAuth {
  std::function<void(HttpRequest&)> add_to;  // the proof, and the headers of the settings
  std::optional<std::chrono::steady_clock::time_point> renew_at;
};

// Gives no proof, a token, one from OAuth2, or SigV4, as the settings or else the environment say.
// `root` is the catalog's URL, and `what` names it in errors.
RestAuth SignIn(const CatalogSettings& settings, const std::string& root, const std::string& what);

// Gives an option of the settings, or else the variable ZIPCHAIN_CATALOG_`variable`.
std::string OptionOrVariable(const CatalogSettings& settings, const char* option,
                             const char* variable);

// Gives what the server says is wrong, in the catalog's form or in OAuth2's.
std::string ComplaintIn(const HttpReply& reply);
[[noreturn]] void Complain(const HttpReply& reply, const std::string& what);
// Gives the object in a reply, and throws unless that is a success.
Json AnswerOf(const HttpReply& reply, const std::string& what);

}  // namespace zipchain
