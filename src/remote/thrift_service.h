// Calls to a Hive Metastore's servers, with Kerberos where they ask for it.
#pragma once

#include <chrono>

#include "base/error.h"
#include "encoded/thrift.h"

namespace zipchain {

// The server has failed at a call in a way that the method does not declare, or lacks the method.
struct ThriftException : Error {
  ThriftException(const std::string& message, bool lacks)
      : Error(ErrorKind::kFailed, message), lacks_method(lacks) {}
  bool lacks_method;
};

class Socket;

class ThriftService {
 public:
  // `uris` is a list with commas, of servers that all give the same answers. A bare thrift://
  // stands for those of hive-site.xml, which also has the Kerberos `principal` if that is empty.
  ThriftService(const std::string& uris, std::string principal);

  // Gives the struct of the reply: the result as field 0, or a declared exception as another.
  // Throws NotAttempted if no server was reached.
  Thrift Call(const std::string& method, const Thrift& arguments,
              std::chrono::seconds patience = std::chrono::seconds(60));
  // Gives the server that was reached last.
  const std::string& address() const { return addresses_.front(); }
  // Gives the user of the Kerberos ticket once a call has used that, or else the environment's.
  const std::string& user() const { return user_; }

 private:
  Socket ConnectToAny(std::chrono::seconds patience);
  ThriftReply Exchange(const std::string& call, std::chrono::seconds patience);

  std::vector<std::string> addresses_;
  std::string principal_;
  bool uses_kerberos_ = false;
  bool has_called_ = false;
  std::string user_;
};

}  // namespace zipchain
