#include "encoded/orc_column.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/compression.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "encoded/calendar.h"
#include "encoded/cursor.h"
#include "encoded/protobuf.h"

namespace zipchain {
namespace {

using protobuf::FieldOf;
using protobuf::FieldsOf;
using protobuf::NumberIn;

// From orc_proto.proto, as are the numbers of fields below.
enum OrcStreamKind : uint8_t { kPresent, kData, kLength, kDictionaryData, kSecondary = 5 };
enum OrcEncoding : uint8_t { kDirect, kDictionary, kDirectV2, kDictionaryV2 };
enum OrcKind : uint8_t {
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kString,
  kBinary,
  kTimestamp,
  kStruct = 12,
  kDecimal = 14,
  kDate,
  kVarchar,
  kTimestampInstant = 18
};

// Null for a file that is not compressed, and nothing for a way that Arrow has no codec for.
std::optional<std::shared_ptr<arrow::util::Codec>> CodecOf(int64_t kind) {
  using arrow::util::Codec;
  arrow::util::GZipCodecOptions deflate;
  deflate.gzip_format = arrow::util::GZipFormat::DEFLATE;
  switch (kind) {
    case 0:
      return nullptr;
    case 1:
      return Unwrap(Codec::Create(arrow::Compression::GZIP, deflate));
    case 2:
      return Unwrap(Codec::Create(arrow::Compression::SNAPPY));
    case 4:
      return Unwrap(Codec::Create(arrow::Compression::LZ4));
    case 5:
      return Unwrap(Codec::Create(arrow::Compression::ZSTD));
    default:
      return std::nullopt;
  }
}

Type TypeOfOrc(std::string_view type, int64_t encoding) {
  const int64_t kind = NumberIn(type, 1);
  if (kind == kBoolean) return arrow::boolean();
  if (kind == kByte) return arrow::int64();
  if (kind == kFloat) return arrow::float32();
  if (kind == kDouble) return arrow::float64();
  if ((kind == kString || kind == kVarchar) && (encoding == kDirectV2 || encoding == kDictionaryV2))
    return arrow::utf8();
  if (encoding != kDirectV2) return nullptr;
  if (kind == kShort || kind == kInt || kind == kLong) return arrow::int64();
  if (kind == kBinary) return arrow::binary();
  if (kind == kDate) return arrow::date32();
  if (kind == kTimestamp || kind == kTimestampInstant)
    return arrow::timestamp(arrow::TimeUnit::NANO, kind == kTimestamp ? "" : "UTC");
  const int64_t precision = NumberIn(type, 5);
  const int64_t scale = NumberIn(type, 6);
  if (kind != kDecimal || precision < 1 || precision > kMostDigits || scale > precision)
    return nullptr;
  return arrow::decimal128(static_cast<int>(precision), static_cast<int>(scale));
}

// The columns of the root's fields, which may be packed into one occurrence.
std::vector<uint64_t> SubtypesOf(std::string_view root, size_t count) {
  std::vector<uint64_t> columns;
  const std::vector<std::string_view> lists = FieldsOf(root, 2);
  for (std::string_view list : lists) {
    for (size_t i = 0; i < count / lists.size() && !list.empty(); ++i)
      columns.push_back(protobuf::TakeVarint(list));
  }
  return columns;
}

uint64_t SumOfLengths(std::span<const int64_t> lengths) {
  uint64_t sum = 0;
  uint64_t bits = 0;
  for (const uint64_t length : lengths) {
    sum += length;
    bits |= length;
  }
  if (bits > INT32_MAX) Malformed("a text has a length that cannot be");
  return sum;
}

void ReadTexts(OrcStream& data, std::span<const int64_t> lengths, std::string_view* out) {
  const auto* at = reinterpret_cast<const char*>(data.Take(SumOfLengths(lengths)));
  for (const int64_t length : lengths)
    *out++ = {std::exchange(at, at + length), static_cast<size_t>(length)};
}

// Has no name if there is no such zone.
Zone WriterZone(std::string_view name) {
  return Guard([&] { return Zone(std::string(name)); }).ValueOr(Zone());
}

// Whether a column's statistics show that its times are all after the zone gave up local mean time,
// which ORC's library counts in a way of its own.
bool IsAfterMeanTime(std::string_view statistics, const Zone& zone) {
  const std::string_view of_times = FieldOf(statistics, 9);
  std::string_view least = FieldOf(of_times, 3);
  if (least.empty()) least = FieldOf(of_times, 1);
  if (least.empty()) return false;
  constexpr Instant kFirst = StartOfYear(1600);
  const auto milliseconds = static_cast<int64_t>(FromZigZag(protobuf::TakeVarint(least)));
  const Instant before = (std::clamp(milliseconds, kFirst / 1000, -kFirst / 1000) * 1000) - kDay;
  return zone.WallClock(before) - before != zone.WallClock(kFirst) - kFirst;
}

// A timestamp is its seconds since 2015 began in the writer's zone, and its nanoseconds. What is
// read is the time that the writer's clocks showed.
class OrcTimes {
 public:
  explicit OrcTimes(const EncodedStripe::Field& field)
      : name_(field.name), zone_(field.zone), is_fixed_(zone_.is_fixed()) {
    // Without a change of the clocks, their time is the same whatever the offset.
    epoch_ = (is_fixed_ ? kYear2015 : (2 * kYear2015) - zone_.WallClock(kYear2015)) / kSecond;
  }

  int64_t Of(int64_t seconds, uint64_t packed) const {
    // The lowest three bits say how many zeros were dropped.
    static constexpr std::array<uint64_t, 8> kScales = {
        1, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
    const auto nanoseconds =
        static_cast<int64_t>((static_cast<int64_t>(packed) >> 3) * kScales[packed & 7]);
    constexpr int64_t kFar = int64_t{1} << 36;
    seconds = std::clamp(seconds, -kFar, kFar) + epoch_;
    if (!is_fixed_) seconds = zone_.WallClock(seconds * kSecond) / kSecond;
    // Java's writer rounds the milliseconds of a time before 1970 towards zero.
    if (seconds < 0 && nanoseconds > 999'999) --seconds;
    const Int128 time = (Int128{seconds} * 1'000'000'000) + nanoseconds;
    if (time != static_cast<int64_t>(time))
      Fail("column ", Quoted(name_), ": ", kOrcTimesBeyondReach);
    return static_cast<int64_t>(time);
  }

 private:
  static constexpr Instant kYear2015 = StartOfYear(2015);

  std::string name_;
  Zone zone_;
  bool is_fixed_;
  int64_t epoch_ = 0;
};

class StripeCursor final : public ColumnCursor {
 public:
  StripeCursor(const EncodedStripe::Field& field, bool hybrid_days)
      : type_(field.type), id_(type_->id()), is_byte_(field.is_byte), hybrid_days_(hybrid_days) {
    const auto stream = [&](int64_t kind) {
      return field.streams.contains(kind) ? OrcStream(field.streams.at(kind)) : OrcStream();
    };
    if (field.streams.contains(kPresent)) present_.emplace(stream(kPresent), 1);
    if (id_ == arrow::Type::BOOL || is_byte_) {
      bytes_ = OrcByteRuns(stream(kData), is_byte_ ? 8 : 1);
    } else if (field.dictionary_size) {
      ReadDictionary(*field.dictionary_size, {stream(kLength), false}, stream(kDictionaryData));
      integers_ = OrcIntegerRuns(stream(kData), false);
    } else if (id_ == arrow::Type::INT64 || id_ == arrow::Type::DATE32) {
      integers_ = OrcIntegerRuns(stream(kData), true);
    } else if (id_ == arrow::Type::TIMESTAMP) {
      integers_ = OrcIntegerRuns(stream(kData), true);
      nanoseconds_ = OrcIntegerRuns(stream(kSecondary), false);
      times_ = std::make_shared<const OrcTimes>(field);
    } else {
      const bool is_decimal = id_ == arrow::Type::DECIMAL128;
      integers_ = OrcIntegerRuns(stream(is_decimal ? kSecondary : kLength), is_decimal);
      data_ = stream(kData);
    }
  }

  std::unique_ptr<ColumnCursor> Clone() const override {
    return std::make_unique<StripeCursor>(*this);
  }

  void Skip(int64_t rows) override {
    int64_t count = present_ ? present_->Skip(rows) : rows;
    if (id_ == arrow::Type::BOOL || is_byte_) {
      bytes_.Skip(count);
    } else if (arrow::is_floating(id_)) {
      data_.Skip(count * type_->byte_width());
    } else if (arrow::is_binary_like(id_) && !dictionary_) {
      for (std::array<int64_t, 512> room; count > 0; count -= std::ssize(room)) {
        const std::span lengths(room.data(), std::min(count, std::ssize(room)));
        integers_.Read(std::ssize(lengths), room.data());
        data_.Skip(SumOfLengths(lengths));
      }
    } else {
      integers_.Skip(count);
      if (times_) nanoseconds_.Skip(count);
      while (id_ == arrow::Type::DECIMAL128 && count > 0) count -= *data_.Take(1) < 0x80 ? 1 : 0;
    }
  }

  void Read(int most, ValueRun& run) override {
    run.count = run.rows = most;
    if (present_) {
      present_->Read(most, run.entries.data());
      run.PlaceByEntries();
    }
    const std::span numbers(run.numbers.data(), run.count);
    if (numbers.empty()) return;
    if (id_ == arrow::Type::BOOL || is_byte_) return ReadBytes(run);
    if (arrow::is_floating(id_)) return ReadFloats(numbers);
    integers_.Read(run.count, numbers.data());
    if (dictionary_) {
      std::ranges::transform(numbers, run.entries.begin(), [](uint64_t entry) {
        return static_cast<uint32_t>(entry) | (entry >> 32 != 0 ? UINT32_MAX : 0);
      });
      run.UseDictionary(dictionary_->entries.values());
    } else if (arrow::is_binary_like(id_)) {
      ReadTexts(data_, numbers, run.texts.data());
    } else if (id_ == arrow::Type::DECIMAL128) {
      std::ranges::transform(numbers, run.decimals.begin(),
                             std::bind_front(&StripeCursor::TakeDecimal, this));
    } else if (id_ == arrow::Type::DATE32) {
      for (int64_t& day : numbers) day = static_cast<int32_t>(day);
      WrittenTimes{hybrid_days_}.MendDays(numbers);
    } else if (times_) {
      std::array<int64_t, ValueRun::kMostRows> packed;
      nanoseconds_.Read(run.count, packed.data());
      for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = times_->Of(numbers[i], packed[i]);
    }
  }

 private:
  struct Dictionary {
    OrcStream bytes;  // which holds what the entries point to
    OwnedValues entries;
  };

  void ReadDictionary(int64_t size, OrcIntegerRuns lengths, OrcStream bytes) {
    // The list grows with what is really there, whatever the size claims.
    std::vector<int64_t> all;
    while (std::ssize(all) < size) {
      const int64_t count = std::min<int64_t>(size - std::ssize(all), ValueRun::kMostRows);
      all.resize(all.size() + count);
      lengths.Read(count, &all[all.size() - count]);
    }
    dictionary_ = std::make_shared<Dictionary>(Dictionary{std::move(bytes)});
    ReadTexts(dictionary_->bytes, all, dictionary_->entries.Allocate(*type_, size).texts);
  }

  void ReadBytes(ValueRun& run) {
    bytes_.Read(run.count, run.entries.data());
    if (!is_byte_) return run.UseBooleans();
    for (int i = 0; i < run.count; ++i) run.numbers[i] = (int64_t{run.entries[i]} ^ 0x80) - 0x80;
  }

  void ReadFloats(std::span<int64_t> out) {
    const uint8_t* from = data_.Take(out.size() * type_->byte_width());
    if (id_ == arrow::Type::DOUBLE)
      return static_cast<void>(std::memcpy(out.data(), from, out.size_bytes()));
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = std::bit_cast<int64_t>(double{LoadAs<float>(from + (i * sizeof(float)))});
  }

  // Hive drops the last zeros of each value, so each has a scale of its own.
  Int128 TakeDecimal(int64_t scale) {
    const auto zigzag = TakeVarint<UInt128>(data_);
    const UInt128 digits = (zigzag >> 1) ^ -(zigzag & 1);
    const int wanted = static_cast<const arrow::DecimalType&>(*type_).scale();
    if (scale == wanted) return static_cast<Int128>(digits);
    if (scale < wanted - kMostDigits || scale > wanted + kMostDigits)
      Malformed("a decimal has a scale that cannot be");
    const auto power = LoadAs<Int128>(
        arrow::Decimal128::GetScaleMultiplier(static_cast<int>(std::abs(wanted - scale)))
            .native_endian_bytes());
    return scale < wanted ? static_cast<Int128>(digits * power)
                          : static_cast<Int128>(digits) / power;
  }

  Type type_;
  arrow::Type::type id_;
  bool is_byte_;
  bool hybrid_days_;
  std::optional<OrcByteRuns> present_;
  OrcByteRuns bytes_;
  OrcIntegerRuns integers_;  // the values, their entries, their lengths, scales or seconds
  OrcIntegerRuns nanoseconds_;
  std::shared_ptr<const OrcTimes> times_;
  OrcStream data_;
  std::shared_ptr<Dictionary> dictionary_;
};

}  // namespace

EncodedStripe::EncodedStripe(std::shared_ptr<arrow::io::RandomAccessFile> file,
                             std::string_view tail, int64_t stripe, bool hybrid_days)
    : hybrid_days_(hybrid_days) {
  constexpr int64_t kLargestBlock = 1 << 23;
  const std::string_view postscript = FieldOf(tail, 1);
  const std::string_view footer = FieldOf(tail, 2);
  const std::string_view info = FieldsOf(footer, 3).at(stripe);
  const std::vector<std::string_view> types = FieldsOf(footer, 4);
  const auto codec = CodecOf(NumberIn(postscript, 2));
  const int64_t block = NumberIn(postscript, 3);
  if (!codec || (*codec && block == 0) || block > kLargestBlock ||
      NumberIn(types.at(0), 1) != kStruct)
    return;

  OrcStream::Source source{std::move(file), *codec, block, NumberIn(info, 1)};
  const int64_t end = source.offset + NumberIn(info, 2) + NumberIn(info, 3);
  const std::string own =
      OrcStream({source.file, *codec, block, end, NumberIn(info, 4)}).TakeRest();
  std::map<uint64_t, std::map<int64_t, OrcStream::Source>> streams;
  for (const std::string_view stream : FieldsOf(own, 1)) {
    source.offset += std::exchange(source.length, NumberIn(stream, 3));
    if (source.offset + source.length > end) Malformed("a stream goes beyond its stripe");
    streams[NumberIn(stream, 2)].emplace(NumberIn(stream, 1), source);
  }
  // Rows that are NULL as a whole have no place in their fields' streams.
  if (streams[0].contains(kPresent)) return;

  const std::vector<std::string_view> encodings = FieldsOf(own, 2);
  const std::vector<std::string_view> statistics = FieldsOf(footer, 7);
  const std::vector<std::string_view> names = FieldsOf(types[0], 3);
  for (const uint64_t column : SubtypesOf(types[0], names.size())) {
    const int64_t encoding = NumberIn(encodings.at(column), 1);
    Field& field = fields_.emplace_back(Field{.name = std::string(names.at(fields_.size())),
                                              .type = TypeOfOrc(types.at(column), encoding),
                                              .is_byte = NumberIn(types[column], 1) == kByte,
                                              .streams = std::move(streams[column])});
    if (NumberIn(types[column], 1) == kTimestamp) {
      // ORC's library says what a zone that is missing or unknown means.
      field.zone = WriterZone(FieldOf(own, 3));
      const bool is_plain =
          field.zone.is_fixed() ||
          (column < statistics.size() && IsAfterMeanTime(statistics[column], field.zone));
      if (!field.zone.is_named() || !is_plain) field.type = nullptr;
    }
    if (encoding != kDictionaryV2 || !field.type || field.type->id() != arrow::Type::STRING)
      continue;
    field.dictionary_size = NumberIn(encodings[column], 2);
    if (field.dictionary_size > NumberIn(info, 5)) field.type = nullptr;
  }
}

Type EncodedStripe::TypeOf(int field) const {
  return field < std::ssize(fields_) ? fields_[field].type : nullptr;
}

std::unique_ptr<EncodedColumn> EncodedStripe::Open(int field) const {
  return ColumnOf(fields_[field].type,
                  std::make_unique<StripeCursor>(fields_[field], hybrid_days_));
}

}  // namespace zipchain
