// Requests to whichever of a cluster's NameNodes is active, or to HttpFS. Safe to share between
// threads.
#pragma once

#include <atomic>

#include "remote/http.h"

namespace zipchain {

class NameNodes {
 public:
  // Each is such as "http://host:9870".
  explicit NameNodes(std::vector<std::string> addresses);

  // `target` is an escaped path and its query. `what` names the file in an error.
  HttpReply Call(const std::string& method, const std::string& target,
                 const std::string& what) const;
  // Asks where to send the file, and sends it there. Gives the reply that ends that.
  HttpReply Upload(const std::string& target, std::FILE* file, const std::string& what) const;

  // Why the server refused, in its own words.
  static std::string ReasonOf(const HttpReply& reply);

 private:
  RetryRules RetryPolicy() const;

  std::vector<std::string> addresses_;
  std::string user_;
  mutable std::atomic<size_t> active_ = 0;
  mutable std::atomic<bool> has_kerberos_ = false;
};

}  // namespace zipchain
