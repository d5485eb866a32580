// How a request proves to a REST catalog who sends it, and what the catalog's replies say.
#pragma once

#include "base/fields.h"
#include "remote/http.h"

namespace zipchain {

// Adds the proof to a request.
using RestAuth = std::function<void(HttpRequest&)>;

// Gives no proof, a token, or one from OAuth2, as the environment says. `root` is the catalog's
// URL, and `what` names it in errors.
RestAuth SignIn(const std::string& root, const std::string& what);

// Gives what the server says is wrong, in the catalog's form or in OAuth2's.
std::string ComplaintIn(const HttpReply& reply);
[[noreturn]] void Complain(const HttpReply& reply, const std::string& what);
// Gives the object in a reply, and throws unless that is a success.
Json AnswerOf(const HttpReply& reply, const std::string& what);

}  // namespace zipchain
