#include "encoded/thrift.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace zipchain {
namespace {

constexpr uint32_t kThriftVersion = 0x80010000;
constexpr uint32_t kThriftCall = 1;
constexpr uint32_t kThriftReply = 2;
constexpr uint32_t kThriftException = 3;

std::string EncodeThrift(const Thrift& value) {
  if (value.kind == Thrift::Kind::kString) return BigEndian(value.bytes.size(), 4) + value.bytes;
  std::string out = value.bytes;
  if (value.kind > Thrift::Kind::kStruct)
    out += BigEndian(value.items.size() / value.bytes.size(), 4);
  for (const Thrift& item : value.items) {
    if (value.kind == Thrift::Kind::kStruct)
      out += static_cast<char>(item.kind) + BigEndian(item.id, 2);
    out += EncodeThrift(item);
  }
  return value.kind == Thrift::Kind::kStruct ? out + '\0' : out;
}

class ThriftReader {
 public:
  using Kind = Thrift::Kind;

  explicit ThriftReader(const std::function<std::string(size_t)>& take) : take_(take) {}

  uint32_t Number(int bytes) {
    return static_cast<uint32_t>(Thrift{Kind::kI32, Take(bytes)}.ToNumber());
  }

  Thrift Read(Kind kind, int depth = 0) {
    constexpr int kDeepest = 32;
    if (depth > kDeepest || --values_left_ < 0) Broken();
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

  [[noreturn]] static void Broken() { throw BadValue("is not in Thrift's binary protocol"); }

 private:
  std::string Take(size_t count) {
    if (count > bytes_left_) Broken();
    bytes_left_ -= count;
    return take_(count);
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

  const std::function<std::string(size_t)>& take_;
  // A value takes 72 bytes here and may take one on the wire, so both need a limit.
  size_t bytes_left_ = size_t{64} << 20;
  int64_t values_left_ = 2'000'000;
};

}  // namespace

std::string BigEndian(uint64_t number, int bytes) {
  std::string out;
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
  return out;
}

Thrift Thrift::Int16(int16_t number) { return {Kind::kI16, BigEndian(number, 2)}; }

Thrift Thrift::Int32(int32_t number) { return {Kind::kI32, BigEndian(number, 4)}; }

Thrift Thrift::Int64(int64_t number) { return {Kind::kI64, BigEndian(number, 8)}; }

Thrift Thrift::Map(const Texts& texts) {
  Thrift map{Kind::kMap, std::string(2, static_cast<char>(Kind::kString))};
  for (const auto& [key, value] : texts) Append(map.items, std::array{String(key), String(value)});
  return map;
}

Thrift Thrift::List(Kind of, std::vector<Thrift> items) {
  return {Kind::kList, std::string(1, static_cast<char>(of)), std::move(items)};
}

Thrift Thrift::Strings(const std::vector<std::string>& texts) {
  Thrift list = List(Kind::kString, {});
  for (const std::string& text : texts) list.items.push_back(String(text));
  return list;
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

std::vector<std::string> Thrift::ToStrings() const {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Thrift& item : items) texts.push_back(item.bytes);
  return texts;
}

int64_t Thrift::ToNumber() const {
  uint64_t number = 0;
  for (const char byte : bytes) number = (number << 8) | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(number);
}

std::string EncodeThriftCall(const std::string& method, const Thrift& arguments) {
  return BigEndian(kThriftVersion | kThriftCall, 4) + EncodeThrift(Thrift::String(method)) +
         BigEndian(0, 4) + EncodeThrift(arguments);
}

ThriftReply ReadThriftReply(const std::function<std::string(size_t)>& take) {
  ThriftReader reader(take);
  const uint32_t message = reader.Number(4) ^ kThriftVersion;
  if (message != kThriftReply && message != kThriftException) ThriftReader::Broken();
  reader.Read(Thrift::Kind::kString);  // the method
  reader.Number(4);                    // the number of the call
  return {reader.Read(Thrift::Kind::kStruct), message == kThriftException};
}

}  // namespace zipchain
