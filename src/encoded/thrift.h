// Values in Thrift's binary protocol. They carry their own types, so a struct that is sent back
// keeps the fields that zipchain does not know.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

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
  static Thrift Bool(bool value) { return {Kind::kBool, std::string(1, value ? 1 : 0)}; }
  static Thrift Int16(int16_t number);
  static Thrift Int32(int32_t number);
  static Thrift Int64(int64_t number);
  static Thrift Map(const Texts& texts);
  static Thrift List(Kind of, std::vector<Thrift> items);
  static Thrift Structs(std::vector<Thrift> all) { return List(Kind::kStruct, std::move(all)); }
  static Thrift Strings(const std::vector<std::string>& texts);
  static Thrift Struct(const std::map<int16_t, Thrift>& fields);

  explicit operator bool() const { return kind != Kind::kStop; }
  // A struct's field.
  const Thrift& operator[](int16_t field) const;
  void Set(int16_t field, Thrift value);
  Texts ToTexts() const;
  std::vector<std::string> ToStrings() const;
  // Of a number that is not negative; 0 if it is absent.
  int64_t ToNumber() const;
};

std::string BigEndian(uint64_t number, int bytes);
std::string EncodeThriftCall(const std::string& method, const Thrift& arguments);

struct ThriftReply {
  // It has the result as field 0, or an exception that the method declares as another.
  Thrift value;
  bool is_exception = false;  // one that it does not declare, and `value` is that
};

// `take` gives exactly so many bytes, or throws. Throws a BadValue if they are no reply, or one
// that is too large to hold.
ThriftReply ReadThriftReply(const std::function<std::string(size_t)>& take);

}  // namespace zipchain
