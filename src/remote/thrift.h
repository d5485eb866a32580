// Calls in Thrift's binary protocol, over a plain socket. Values carry their own types, so a struct
// that is sent back keeps the fields that zipchain does not know.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace zipchain {

struct Thrift {
  enum class Kind : uint8_t {
    kStop = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15
  };
  using Texts = std::map<std::string, std::string>;

  Kind kind = Kind::kStop;  // of a field that is absent
  std::string bytes;        // a string, a number as it is sent, or the kinds of a container's items
  std::vector<Thrift> items;  // of a map, keys and values in turn
  int16_t id = 0;             // within a struct

  static Thrift String(std::string text) { return {Kind::kString, std::move(text)}; }
  static Thrift Int32(int32_t number);
  static Thrift Int64(int64_t number);
  static Thrift Map(const Texts& texts);
  static Thrift Structs(std::vector<Thrift> structs);
  static Thrift Struct(const std::map<int16_t, Thrift>& fields);

  explicit operator bool() const { return kind != Kind::kStop; }
  // A struct's field.
  const Thrift& operator[](int16_t field) const;
  void Set(int16_t field, Thrift value);
  Texts ToTexts() const;
  // Of a number that is not negative; 0 if it is absent.
  int64_t ToNumber() const;
};

// The server has failed at a call in a way that the method does not declare, or lacks the method.
struct ThriftException : Error {
  ThriftException(const std::string& message, bool lacks)
      : Error(ErrorKind::kFailed, message), lacks_method(lacks) {}
  bool lacks_method;
};

// Servers that all give the same answers, each as HOST:PORT.
class ThriftService {
 public:
  explicit ThriftService(std::vector<std::string> addresses) : addresses_(std::move(addresses)) {}

  // Gives the struct of the reply: the result as field 0, or a declared exception as another.
  // Throws NotAttempted if no server was reached.
  Thrift Call(const std::string& method, const Thrift& arguments);
  // The one that was reached last.
  const std::string& address() const { return addresses_.front(); }

 private:
  std::vector<std::string> addresses_;
};

}  // namespace zipchain
