#include "encoded/orc_tail.h"

#include <arrow/adapters/orc/adapter.h>

#include <algorithm>
#include <vector>

#include "encoded/protobuf.h"

namespace zipchain {
namespace {

using protobuf::BytesField;
using protobuf::FieldOf;
using protobuf::FieldsOf;
using protobuf::NumberField;
using protobuf::NumberIn;

// The numbers of fields, in orc_proto.proto.
constexpr uint64_t kFooter = 2;
constexpr uint64_t kStatistics = 7;
constexpr uint64_t kWriter = 9;
constexpr uint64_t kCalendar = 11;
constexpr uint64_t kProleptic = 2;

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

}  // namespace

OrcTail OrcTail::Of(arrow::adapters::orc::ORCFileReader& file) {
  const std::string bytes = file.GetSerializedFileTail();
  const std::string_view footer = FieldOf(bytes, kFooter);
  OrcTail tail;
  const int64_t calendar = NumberIn(footer, kCalendar);
  // Hive 3, whose library is the first to name itself, counts as Arrow does and does not say so.
  // Spark never did.
  const bool is_old = FieldsOf(footer, kWriter).empty() ||
                      bytes.find("org.apache.spark.version") != std::string::npos;
  tail.predates_calendars =
      calendar == 0 && file.GetWriterId() == arrow::adapters::orc::WriterId::kOrcJava;
  tail.hybrid_calendar = calendar == 0 ? is_old && tail.predates_calendars : calendar != kProleptic;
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

void DeclareForHive(std::string& tail, bool hybrid_days) {
  // Hive 2.1 fails on a writer's version above 4, and later readers allow one so low only to
  // Java's.

  constexpr uint64_t kWriterVersion = 6;
  constexpr uint64_t kHybrid = 1;
  // The file ends with the footer, the postscript and the postscript's length. The footer gets one
  // more chunk; its length is the postscript's first field.
  const std::string chunk = AsChunks(NumberField(kCalendar, hybrid_days ? kHybrid : kProleptic) +
                                     NumberField(kWriter, 0));
  const size_t start = tail.size() - 1 - static_cast<uint8_t>(tail.back());
  std::string_view rest = std::string_view(tail).substr(start + 1, tail.size() - start - 2);
  std::string postscript = NumberField(1, protobuf::TakeVarint(rest) + chunk.size());
  postscript += std::string(rest) + NumberField(kWriterVersion, 4) + BytesField(8000, "ORC");
  tail.replace(start, std::string::npos, chunk + postscript + static_cast<char>(postscript.size()));
}

}  // namespace zipchain
