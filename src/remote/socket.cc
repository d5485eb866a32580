#include "remote/socket.h"

#include <netdb.h>
#include <sys/socket.h>

#include "base/error.h"
#include "storage/file_tree.h"

namespace zipchain {

Socket::Socket(std::string address, std::chrono::seconds patience) : address_(std::move(address)) {
  const size_t colon = address_.rfind(':');
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(address_.substr(0, colon).c_str(),
                                   address_.substr(colon + 1).c_str(), &wanted, &found);
      code != 0)
    throw NotAttempted(Cat("cannot find ", address_, ": ", gai_strerror(code)));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found, freeaddrinfo);
  for (const addrinfo* peer = found; peer != nullptr; peer = peer->ai_next) {
    file_.reset(fdopen(socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "r"));
    if (!file_) continue;
    const timeval to_receive{.tv_sec = patience.count(), .tv_usec = 0};
    const timeval to_send{.tv_sec = 20, .tv_usec = 0};  // it bounds connect too
    setsockopt(fileno(file_.get()), SOL_SOCKET, SO_RCVTIMEO, &to_receive, sizeof to_receive);
    setsockopt(fileno(file_.get()), SOL_SOCKET, SO_SNDTIMEO, &to_send, sizeof to_send);
    if (connect(fileno(file_.get()), peer->ai_addr, peer->ai_addrlen) == 0) return;
  }
  throw NotAttempted(Cat("cannot reach ", address_, ": ", std::generic_category().message(errno)));
}

void Socket::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(fileno(file_.get()), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) Lost();
    bytes.remove_prefix(sent);
  }
}

std::string Socket::Read(size_t count) {
  std::string bytes(count, '\0');
  errno = 0;
  if (std::fread(bytes.data(), 1, count, file_.get()) != count) Lost();
  return bytes;
}

int Socket::Peek() {
  errno = 0;
  const int byte = std::getc(file_.get());
  if (byte == EOF && errno == EAGAIN) Lost();
  return byte == EOF ? EOF : std::ungetc(byte, file_.get());
}

void Socket::Lost() const {
  const bool is_late = errno == EAGAIN;
  const std::string message =
      address_ + " gave no whole answer; see the server's log, and try again";
  if (is_late) throw TimedOut(ErrorKind::kFailed, message, kDisconnected);
  Disconnected(message);
}

}  // namespace zipchain
