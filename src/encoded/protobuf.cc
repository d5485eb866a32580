#include "encoded/protobuf.h"

#include <algorithm>

namespace zipchain::protobuf {

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

std::vector<std::string_view> FieldsOf(std::string_view message, uint64_t number) {
  std::vector<std::string_view> found;
  while (!message.empty()) {
    const uint64_t tag = TakeVarint(message);
    std::string_view value = message;
    uint64_t length = (tag & 7) == 1 ? 8 : 0;
    if (length == 0) length = TakeVarint(message);
    if ((tag & 7) != 0) {
      value = message.substr(0, length);
      message.remove_prefix(value.size());
    }
    if (tag >> 3 == number) found.push_back(value);
  }
  return found;
}

std::string_view FieldOf(std::string_view message, uint64_t number) {
  const std::vector<std::string_view> found = FieldsOf(message, number);
  return found.empty() ? std::string_view() : found[0];
}

std::string Varint(uint64_t number) {
  std::string bytes;
  for (; number > 0x7f; number >>= 7) bytes += static_cast<char>((number & 0x7f) | 0x80);
  return bytes + static_cast<char>(number);
}

std::string NumberField(uint64_t field, uint64_t number) {
  return Varint(field << 3) + Varint(number);
}

std::string BytesField(uint64_t field, std::string_view bytes) {
  return Varint((field << 3) | 2) + Varint(bytes.size()) + std::string(bytes);
}

int64_t NumberIn(std::string_view message, uint64_t number) {
  std::string_view field = FieldOf(message, number);
  return static_cast<int64_t>(std::min(TakeVarint(field), uint64_t{1} << 44));
}

}  // namespace zipchain::protobuf
