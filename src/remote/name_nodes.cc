#include "remote/name_nodes.h"

#include <arrow/util/uri.h>

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace zipchain {
namespace {

// HttpFS names the exception of the NameNode only within its message.
bool Mentions(const HttpReply& reply, std::string_view words) {
  return !reply.ok() && reply.body.find(words) != std::string::npos;
}

bool IsStandby(const HttpReply& reply) { return Mentions(reply, "StandbyException"); }

bool IsNotReady(const HttpReply& reply) {
  return IsStandby(reply) || Mentions(reply, "RetriableException") ||
         Mentions(reply, "SafeModeException");
}

}  // namespace

NameNodes::NameNodes(std::vector<std::string> addresses)
    : addresses_(std::move(addresses)), user_(GetEnv({"HADOOP_USER_NAME", "USER", "LOGNAME"})) {}

RetryRules NameNodes::RetryPolicy() const {
  // Half a minute of tries outlasts a failover.
  return {.tries = addresses_.size() > 1 ? 24 : RetryRules().tries,
          .is_passing = IsNotReady,
          .reason = ReasonOf};
}

HttpReply NameNodes::Call(const std::string& method, const std::string& target,
                          const std::string& what) const {
  size_t node = active_;
  bool names_user = false;
  const auto url = [&] {
    // Under Kerberos the ticket says who we are, and Hadoop refuses another name beside it.
    names_user = !has_kerberos_ && !user_.empty();
    return Cat(addresses_[node], "/webhdfs/v1", target,
               names_user ? "&user.name=" + arrow::util::UriEscape(user_) : "");
  };
  RetryRules rules = RetryPolicy();
  rules.is_passing = [&](const HttpReply& reply) {
    if (reply.wants_kerberos) has_kerberos_ = true;
    return IsNotReady(reply) || (reply.wants_kerberos && names_user && reply.status >= 400);
  };
  rules.amend = [&](const HttpReply& reply, HttpRequest& request) {
    if (reply.status == 0 || IsStandby(reply)) node = (node + 1) % addresses_.size();
    request.url = url();
  };
  HttpReply reply =
      Send({.method = method, .url = url(), .follows_redirects = method == "GET"}, what, rules);
  active_ = node;
  return reply;
}

HttpReply NameNodes::Upload(const std::string& target, std::FILE* file,
                            const std::string& what) const {
  HttpReply reply;
  size_t asked = 0;
  const auto ask_where = [&] {
    reply = Call("PUT", target, what);
    asked = active_;
    if (reply.ok()) Fail("cannot write ", what, ": the server does not speak WebHDFS");
    return reply.redirect;
  };
  if (ask_where().empty()) return reply;
  // The DataNode may be down. And a standby redirects too, and refuses only when the DataNode asks
  // it.
  RetryRules rules = RetryPolicy();
  rules.amend = [&](const HttpReply& failed, HttpRequest& request) {
    if (IsStandby(failed)) active_ = (asked + 1) % addresses_.size();
    if (!ask_where().empty()) request.url = reply.redirect;
  };
  return Send({.method = "PUT",
               .url = reply.redirect,
               .headers = {"Content-Type: application/octet-stream"},
               .upload = file},
              what, rules);
}

std::string NameNodes::ReasonOf(const HttpReply& reply) {
  if (reply.status == 401 && reply.wants_kerberos)
    return "the server wants Kerberos, and there is no ticket for it or that has expired; run "
           "kinit";
  const std::string why = Guard([&] {
                            return nlohmann::json::parse(reply.body)
                                .at("RemoteException")
                                .at("message")
                                .get<std::string>();
                          }).ValueOr("");
  return EscapeControls(why.substr(0, why.find('\n')));
}

}  // namespace zipchain
