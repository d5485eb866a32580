// As much of protocol buffers as ORC's footers need. A message that is cut short has fewer fields.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace zipchain::protobuf {

uint64_t TakeVarint(std::string_view& bytes);
// Each occurrence of a field. A number is given with what follows it.
std::vector<std::string_view> FieldsOf(std::string_view message, uint64_t number);
std::string_view FieldOf(std::string_view message, uint64_t number);
// Zero if it is absent, and at most 2^44, so that sums do not overflow.
int64_t NumberIn(std::string_view message, uint64_t number);

std::string Varint(uint64_t number);
std::string NumberField(uint64_t field, uint64_t number);
std::string BytesField(uint64_t field, std::string_view bytes);

}  // namespace zipchain::protobuf
