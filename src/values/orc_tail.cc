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

// As a compressed file holds bytes that were not worth compressing.
std::string AsChunks(std::string_view bytes) {
  constexpr size_t kChunk = 1 << 10;
  std::string chunks;
  for (size_t at = 0; at < bytes.size(); at += kChunk) {
    const size_t header = (std::min(kChunk, bytes.size() - at) << 1) | 1;
    chunks.append({static_cast<char>(header), static_cast<char>(header >> 8), 0})
        .append(bytes.substr(at, kChunk));
  }
  return chunks;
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
  // Hive 3, which came with ORC-135, counts as Arrow does and does not say so. Spark never did.
  const bool is_old = file.GetWriterVersion() < arrow::adapters::orc::WriterVersion::kOrc135 ||
                      bytes.find("org.apache.spark.version") != std::string::npos;
  tail.hybrid_calendar =
      calendar == 0 ? is_old && file.GetWriterId() == arrow::adapters::orc::WriterId::kOrcJava
                    : calendar != kProleptic;
  for (const std::string_view column : FieldsOf(footer, kStatistics)) {
    const int64_t values = NumberIn(column, 1);
    // The summed lengths of texts and of binary values, which are stored doubled.
    tail.decoded_bytes +=
        (8 * values) + ((NumberIn(FieldOf(column, 4), 3) + NumberIn(FieldOf(column, 8), 1)) / 2);
  }
  return tail;
}

// Of a field that comes twice the last counts, so each is changed by adding to its message.
std::string TailInUtc(arrow::adapters::orc::ORCFileReader& file, int64_t stripe) {
  constexpr uint64_t kStripes = 3;
  constexpr uint64_t kTypes = 4;
  const std::string bytes = file.GetSerializedFileTail();
  const std::string_view postscript = FieldOf(bytes, 1);
  const std::string_view footer = FieldOf(bytes, kFooter);
  const auto stored = [&](const std::string& message) {
    return NumberIn(postscript, 2) == 0 ? message : AsChunks(message);
  };

  const std::string zone = stored(BytesField(3, "UTC"));
  const std::string_view own = FieldsOf(footer, kStripes).at(stripe);
  std::string fields =
      BytesField(kStripes, std::string(own) + NumberField(4, NumberIn(own, 4) + zone.size())) +
      NumberField(6, NumberIn(own, 5));
  for (const std::string_view type : FieldsOf(footer, kTypes)) fields += BytesField(kTypes, type);
  fields = stored(fields);
  // The lengths of the footer and of the metadata. The postscript must end with its magic.
  const std::string last = std::string(postscript) + NumberField(1, fields.size()) +
                           NumberField(5, 0) + BytesField(8000, "ORC");
  return zone + fields + last + static_cast<char>(last.size());
}

void DeclareGregorian(std::string& tail) {
  // The file ends with the footer, the postscript and the postscript's length. The footer gets one
  // more chunk; its length is the postscript's first field.
  const std::string chunk = AsChunks(NumberField(kCalendar, kProleptic));
  const size_t start = tail.size() - 1 - static_cast<uint8_t>(tail.back());
  std::string_view rest = std::string_view(tail).substr(start + 1, tail.size() - start - 2);
  std::string postscript = NumberField(1, TakeVarint(rest) + chunk.size());
  postscript += rest;
  tail.replace(start, std::string::npos, chunk + postscript + static_cast<char>(postscript.size()));
}

}  // namespace zipchain
