#include "values/calendar.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <chrono>

#include "history/time.h"

namespace zipchain {
namespace {

constexpr uint64_t kCalendar = 11;  // a field of the footer
constexpr uint64_t kProleptic = 2;
constexpr int64_t kFirstGregorianDay = -141'427;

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

// A field of a protocol buffer, of the two kinds that ORC's footer has. Arrow does not expose it.
std::string_view FieldOf(std::string_view message, uint64_t number) {
  while (!message.empty()) {
    const uint64_t tag = TakeVarint(message);
    std::string_view value = message;
    const uint64_t length = TakeVarint(message);
    if ((tag & 7) == 2) {
      value = message.substr(0, length);
      message.remove_prefix(value.size());
    }
    if (tag >> 3 == number) return value;
  }
  return {};
}

int64_t Relabel(int64_t day) {
  if (day >= kFirstGregorianDay) return day;
  constexpr int64_t kMarchOfYear0 = -719'470;  // its first day, in the Julian calendar
  constexpr int64_t kLeapCycle = 1461;
  const int64_t year = FloorDivide((4 * (day - kMarchOfYear0)) + 3, kLeapCycle);
  const int64_t since_march = day - kMarchOfYear0 - FloorDivide(kLeapCycle * year, 4);
  const std::chrono::sys_days march = std::chrono::year(static_cast<int>(year)) / 3 / 1;
  return march.time_since_epoch().count() + since_march;
}

}  // namespace

bool HasHybridCalendar(arrow::adapters::orc::ORCFileReader& file) {
  constexpr uint64_t kFooter = 2;
  const std::string tail = file.GetSerializedFileTail();
  std::string_view calendar = FieldOf(FieldOf(tail, kFooter), kCalendar);
  if (calendar.empty()) return file.GetWriterId() == arrow::adapters::orc::WriterId::kOrcJava;
  return TakeVarint(calendar) != kProleptic;
}

bool HasHybridCalendar(const parquet::FileMetaData& file) {
  const auto& notes = file.key_value_metadata();
  return notes && (notes->Get(kHiveProleptic).ValueOr("") == "false" ||
                   notes->Contains("org.apache.spark.legacyDateTime"));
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

Batch FromHybridCalendar(const Batch& rows) {
  if (!rows) return rows;
  std::vector<Array> columns;
  for (const Array& column : rows->columns()) {
    columns.push_back(MapLeaves(column, [](const Array& leaf) {
      if (leaf->type_id() != arrow::Type::DATE32) return leaf;
      std::vector<int64_t> days = ToNumbers(*leaf, INT64_MAX);
      std::ranges::transform(days, days.begin(), Relabel);
      return FromNumbers(std::move(days), leaf->type(), INT64_MAX);
    }));
  }
  return arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(columns));
}

}  // namespace zipchain
