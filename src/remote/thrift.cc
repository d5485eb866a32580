#include "remote/thrift.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "storage/file_tree.h"

namespace zipchain {
namespace {

using Kind = Thrift::Kind;

constexpr uint32_t kThriftVersion = 0x80010000;
constexpr uint32_t kCall = 1;
constexpr uint32_t kReply = 2;
constexpr uint32_t kException = 3;
constexpr int64_t kUnknownMethod = 1;

std::string BigEndian(uint64_t number, int bytes) {
  std::string out;
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
  return out;
}

std::string Encoded(const Thrift& value) {
  if (value.kind == Kind::kString) return BigEndian(value.bytes.size(), 4) + value.bytes;
  std::string out = value.bytes;
  if (value.kind > Kind::kStruct) out += BigEndian(value.items.size() / value.bytes.size(), 4);
  for (const Thrift& item : value.items) {
    if (value.kind == Kind::kStruct) out += static_cast<char>(item.kind) + BigEndian(item.id, 2);
    out += Encoded(item);
  }
  return value.kind == Kind::kStruct ? out + '\0' : out;
}

class Connection {
 public:
  explicit Connection(const std::string& address) : address_(address) {
    const size_t colon = address.rfind(':');
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int code = getaddrinfo(address.substr(0, colon).c_str(),
                                     address.substr(colon + 1).c_str(), &wanted, &found);
        code != 0)
      throw NotAttempted(Cat("cannot find ", address, ": ", gai_strerror(code)));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found, freeaddrinfo);
    for (const addrinfo* peer = found; peer != nullptr; peer = peer->ai_next) {
      const timeval patience{.tv_sec = 60, .tv_usec = 0};
      socket_.reset(fdopen(socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "r"));
      if (!socket_) continue;
      for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        setsockopt(fileno(socket_.get()), SOL_SOCKET, option, &patience, sizeof patience);
      if (connect(fileno(socket_.get()), peer->ai_addr, peer->ai_addrlen) == 0) return;
    }
    throw NotAttempted(Cat("cannot reach ", address, ": ", std::generic_category().message(errno)));
  }

  void Write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t sent = send(fileno(socket_.get()), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent <= 0) Broken();
      bytes.remove_prefix(sent);
    }
  }

  uint32_t Number(int bytes) {
    return static_cast<uint32_t>(Thrift{Kind::kI32, Take(bytes)}.ToNumber());
  }

  Thrift Read(Kind kind, int depth = 0) {
    constexpr int kDeepest = 32;
    if (depth > kDeepest) Broken();
    switch (kind) {
      case Kind::kBool:
      case Kind::kByte:
        return {kind, Take(1)};
      case Kind::kI16:
        return {kind, Take(2)};
      case Kind::kI32:
        return {kind, Take(4)};
      case Kind::kI64:
      case Kind::kDouble:
        return {kind, Take(8)};
      case Kind::kString:
        return {kind, Take(Number(4))};
      case Kind::kStruct:
        return ReadStruct(depth);
      case Kind::kMap:
      case Kind::kSet:
      case Kind::kList:
        return ReadContainer(kind, depth);
      default:
        Broken();
    }
  }

  [[noreturn]] void Broken() const {
    Fail(address_,
         " gave no whole answer in Thrift's binary protocol; a metastore that asks for Kerberos or "
         "TLS is not supported");
  }

 private:
  std::string Take(size_t count) {
    if (count > left_) Broken();
    left_ -= count;
    std::string bytes(count, '\0');
    if (std::fread(bytes.data(), 1, count, socket_.get()) != count) Broken();
    return bytes;
  }

  Thrift ReadStruct(int depth) {
    Thrift value{Kind::kStruct};
    while (const uint32_t kind = Number(1)) {
      const auto id = static_cast<int16_t>(Number(2));
      value.items.push_back(Read(static_cast<Kind>(kind), depth + 1));
      value.items.back().id = id;
    }
    return value;
  }

  Thrift ReadContainer(Kind kind, int depth) {
    Thrift value{kind, Take(kind == Kind::kMap ? 2 : 1)};
    for (uint32_t count = Number(4); count > 0; --count) {
      for (const char item : value.bytes)
        value.items.push_back(Read(static_cast<Kind>(item), depth + 1));
    }
    return value;
  }

  std::string address_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> socket_{nullptr, std::fclose};
  size_t left_ = size_t{8} << 20;  // of the longest reply
};

// Moves the one that it reaches to the front, so that later calls do not wait for a dead one.
Connection ConnectToAny(std::vector<std::string>& addresses) {
  std::vector<std::string> failures;
  while (failures.size() < addresses.size()) {
    try {
      return Connection(addresses.front());
    } catch (const NotAttempted& error) {
      failures.emplace_back(error.what());
      std::ranges::rotate(addresses, addresses.begin() + 1);
    }
  }
  throw NotAttempted(Join(failures, "; "));
}

}  // namespace

Thrift Thrift::Int32(int32_t number) { return {Kind::kI32, BigEndian(number, 4)}; }

Thrift Thrift::Int64(int64_t number) { return {Kind::kI64, BigEndian(number, 8)}; }

Thrift Thrift::Map(const Texts& texts) {
  Thrift map{Kind::kMap, std::string(2, static_cast<char>(Kind::kString))};
  for (const auto& [key, value] : texts) Append(map.items, std::array{String(key), String(value)});
  return map;
}

Thrift Thrift::Structs(std::vector<Thrift> structs) {
  return {Kind::kList, std::string(1, static_cast<char>(Kind::kStruct)), std::move(structs)};
}

Thrift Thrift::Struct(const std::map<int16_t, Thrift>& fields) {
  Thrift value{Kind::kStruct};
  for (const auto& [field, item] : fields) value.Set(field, item);
  return value;
}

const Thrift& Thrift::operator[](int16_t field) const {
  static const Thrift absent;
  const auto found = std::ranges::find(items, field, &Thrift::id);
  return found == items.end() ? absent : *found;
}

void Thrift::Set(int16_t field, Thrift value) {
  std::erase_if(items, [&](const Thrift& item) { return item.id == field; });
  value.id = field;
  items.push_back(std::move(value));
}

Thrift::Texts Thrift::ToTexts() const {
  Texts texts;
  for (size_t i = 0; i + 1 < items.size(); i += 2) texts[items[i].bytes] = items[i + 1].bytes;
  return texts;
}

int64_t Thrift::ToNumber() const {
  uint64_t number = 0;
  for (const char byte : bytes) number = (number << 8) | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(number);
}

Thrift ThriftService::Call(const std::string& method, const Thrift& arguments) {
  Connection connection = ConnectToAny(addresses_);
  connection.Write(BigEndian(kThriftVersion | kCall, 4) + Encoded(Thrift::String(method)) +
                   BigEndian(0, 4) + Encoded(arguments));
  const uint32_t message = connection.Number(4) ^ kThriftVersion;
  if (message != kReply && message != kException) connection.Broken();
  connection.Read(Kind::kString);  // the method
  connection.Number(4);            // the number of the call
  Thrift reply = connection.Read(Kind::kStruct);
  if (message == kException) {
    throw ThriftException(Cat(address(), " answers: ", EscapeControls(reply[1].bytes)),
                          reply[2].ToNumber() == kUnknownMethod);
  }
  return reply;
}

}  // namespace zipchain
