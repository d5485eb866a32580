#include "values/orc_tail.h"

#include <arrow/adapters/orc/adapter.h>

#include <algorithm>
#include <vector>

namespace zipchain {
namespace {

// The numbers of fields, in orc_proto.proto.
constexpr uint64_t kFooter = 2;
constexpr uint64_t kStatistics = 7;
constexpr uint64_t kCalendar = 11;
constexpr uint64_t kProleptic = 2;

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

// Each occurrence of a field. A number is given with what follows it.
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

int64_t NumberIn(std::string_view message, uint64_t number) {
  std::string_view field = FieldOf(message, number);
  return static_cast<int64_t>(std::min(TakeVarint(field), uint64_t{1} << 44));
}

}  // namespace

OrcTail OrcTail::Of(arrow::adapters::orc::ORCFileReader& file) {
  const std::string bytes = file.GetSerializedFileTail();
  const std::string_view footer = FieldOf(bytes, kFooter);
  OrcTail tail;
  const int64_t calendar = NumberIn(footer, kCalendar);
  tail.hybrid_calendar = calendar == 0
                             ? file.GetWriterId() == arrow::adapters::orc::WriterId::kOrcJava
                             : calendar != kProleptic;
  for (const std::string_view column : FieldsOf(footer, kStatistics)) {
    const int64_t values = NumberIn(column, 1);
    // The summed lengths of texts and of binary values, which are stored doubled.
    tail.decoded_bytes +=
        (8 * values) + ((NumberIn(FieldOf(column, 4), 3) + NumberIn(FieldOf(column, 8), 1)) / 2);
  }
  return tail;
}

void DeclareGregorian(std::string& tail) {
  // The file ends with the footer, the postscript and the postscript's length. The footer gets one
  // more chunk, left uncompressed; its length is the postscript's first field.
  const std::string chunk = {(2 << 1) | 1, 0, 0, kCalendar << 3, kProleptic};
  const size_t start = tail.size() - 1 - static_cast<uint8_t>(tail.back());
  std::string_view rest = std::string_view(tail).substr(start + 1, tail.size() - start - 2);
  std::string postscript(1, tail[start]);
  for (uint64_t length = TakeVarint(rest) + chunk.size(); length > 0; length >>= 7) {
    postscript += static_cast<char>((length & 0x7f) | (length > 0x7f ? 0x80 : 0));
  }
  postscript += rest;
  tail.replace(start, std::string::npos, chunk + postscript + static_cast<char>(postscript.size()));
}

}  // namespace zipchain
