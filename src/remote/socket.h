// A TCP connection, read and written in whole pieces.
#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <string>

#include "base/error.h"

namespace zipchain {

// The server has not hung up, but has not answered in time either.
struct TimedOut : Error {
  using Error::Error;
};

class Socket {
 public:
  // Takes HOST:PORT, and throws NotAttempted if that cannot be reached. `patience` bounds each wait
  // for the server's bytes.
  Socket(std::string address, std::chrono::seconds patience);

  const std::string& address() const { return address_; }
  void Write(std::string_view bytes);
  std::string Read(size_t count);
  // Waits for the next byte and leaves it unread. Gives EOF if the server hangs up.
  int Peek();

 private:
  [[noreturn]] void Lost() const;

  std::string address_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace zipchain
