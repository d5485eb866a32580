#include "hashing/hashing.h"

#include <arrow/array.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/bitmaps.h"
#include "base/error.h"
#include "base/vectorized.h"

namespace zipchain {
namespace {

using Id = arrow::Type;

// Keep apart the kinds of value that could share their bits.
constexpr uint64_t kFractionTag = 1001;
constexpr uint64_t kDecimalTag = 1002;
constexpr uint64_t kNanosecondTag = 1003;
constexpr uint64_t kNestedTag = 1004;

inline uint64_t HashInteger(int64_t value, uint64_t seed) {
  return Mix(static_cast<uint64_t>(value) ^ seed);
}

template <typename T>
ZIPCHAIN_VECTORIZED void AddIntegers(const T* values, int64_t count, uint64_t factor, uint64_t seed,
                                     uint64_t* __restrict sums) {
  for (int64_t i = 0; i < count; ++i) {
    sums[i] += HashInteger(static_cast<int64_t>(static_cast<uint64_t>(values[i]) * factor), seed);
  }
}

uint64_t HashDouble(double value, uint64_t seed) {
  if (std::abs(value) < 0x1p63 && static_cast<double>(static_cast<int64_t>(value)) == value) {
    return HashInteger(static_cast<int64_t>(value), seed);
  }
  const uint64_t bits = std::isnan(value) ? 0x7ff8000000000000 : std::bit_cast<uint64_t>(value);
  return Combine(seed + kFractionTag, bits);
}

template <typename T>
uint64_t HashDecimal(T digits, int scale, uint64_t seed) {
  for (; scale > 0 && digits % 10 == 0; --scale) digits /= 10;
  const auto low = static_cast<int64_t>(digits);
  if (scale == 0 && low == digits) return HashInteger(low, seed);
  const auto high = static_cast<uint64_t>(static_cast<Int128>(digits) >> 64);
  return Mix(Combine(seed + kDecimalTag + scale, high) ^ static_cast<uint64_t>(low));
}

uint64_t HashDigits(Int128 digits, int scale, uint64_t seed) {
  const auto narrow = static_cast<int64_t>(digits);  // divides many times faster
  return narrow == digits ? HashDecimal(narrow, scale, seed) : HashDecimal(digits, scale, seed);
}

uint64_t HashNanoseconds(int64_t value, uint64_t seed) {
  return value % 1000 == 0 ? HashInteger(value / 1000, seed)
                           : Combine(seed + kNanosecondTag, value);
}

class ColumnHasher {
 public:
  ColumnHasher(const arrow::Array& array, uint64_t seed, std::span<uint64_t> sums)
      : array_(array), seed_(seed), sums_(sums) {}

  void Run() const {
    switch (array_.type_id()) {
      case Id::BOOL:
        return Booleans();
      case Id::INT8:
        return Values<int8_t>(HashInteger);
      case Id::INT16:
        return Values<int16_t>(HashInteger);
      case Id::INT32:
      case Id::DATE32:
        return Stretches(
            [&, factor = array_.type_id() == Id::INT32 ? 1 : kDay](int64_t at, int64_t n) {
              AddIntegers(Data<int32_t>() + at, n, factor, seed_, &sums_[at]);
            });
      case Id::TIMESTAMP:
        if (static_cast<const arrow::TimestampType&>(*array_.type()).unit() ==
            arrow::TimeUnit::NANO) {
          return Values<int64_t>(HashNanoseconds);
        }
        [[fallthrough]];
      case Id::INT64:
        return Stretches([&](int64_t at, int64_t n) {
          AddIntegers(Data<int64_t>() + at, n, 1, seed_, &sums_[at]);
        });
      case Id::FLOAT:
        return Values<float>(HashDouble);
      case Id::DOUBLE:
        return Values<double>(HashDouble);
      case Id::DECIMAL128:
        return Decimals();
      case Id::STRING:
      case Id::BINARY:
        return Each(
            [&data = static_cast<const arrow::BinaryArray&>(array_), seed = seed_](int64_t i) {
              const std::string_view bytes = data.GetView(i);
              return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
            });
      case Id::DICTIONARY:
        return Dictionary();
      case Id::LIST:
      case Id::MAP:
        return Lists();
      case Id::STRUCT:
        return Structs();
      default:
        Fail("cannot hash the type ", array_.type()->ToString());
    }
  }

 private:
  template <typename T>
  const T* Data() const {
    return array_.data()->GetValues<T>(1);
  }

  template <typename Body>
  void Stretches(const Body& body) const {
    ForEachSetRun(array_.null_count() == 0 ? nullptr : array_.null_bitmap_data(), array_.offset(),
                  array_.length(), body);
  }

  template <typename Hash>
  void Each(const Hash& hash) const {
    Stretches([&hash, sums = sums_.data()](int64_t at, int64_t count) {
      for (int64_t i = at; i < at + count; ++i) sums[i] += hash(i);
    });
  }

  template <typename T, typename Hash>
  void Values(const Hash& hash) const {
    Each([&hash, values = Data<T>(), seed = seed_](int64_t i) { return hash(values[i], seed); });
  }

  void Booleans() const {
    const std::array<uint64_t, 2> hashes = {HashInteger(0, seed_), HashInteger(1, seed_)};
    const auto& flags = static_cast<const arrow::BooleanArray&>(array_);
    Each([&](int64_t i) { return hashes[static_cast<size_t>(flags.Value(i))]; });
  }

  void Decimals() const {
    const auto& numbers = static_cast<const arrow::Decimal128Array&>(array_);
    const int scale = static_cast<const arrow::DecimalType&>(*array_.type()).scale();
    Each([&](int64_t i) {
      Int128 digits = 0;
      std::memcpy(&digits, numbers.GetValue(i), sizeof digits);
      return HashDigits(digits, scale, seed_);
    });
  }

  void Dictionary() const {
    const auto& encoded = static_cast<const arrow::DictionaryArray&>(array_);
    std::vector<uint64_t> entries(encoded.dictionary()->length());
    AddHashes(*encoded.dictionary(), seed_, entries);
    const Array indices = Cast(encoded.indices(), arrow::int32());
    Each([of = entries.data(), index = indices->data()->GetValues<int32_t>(1)](int64_t i) {
      return of[index[i]];
    });
  }

  void Lists() const {
    const auto& list = static_cast<const arrow::ListArray&>(array_);
    const int64_t first = list.value_offset(0);
    std::vector<uint64_t> items(list.value_offset(list.length()) - first);
    const Array values = list.values()->Slice(first, std::ssize(items));
    const bool is_map = array_.type_id() == Id::MAP;
    if (is_map) {
      const auto& pairs = static_cast<const arrow::StructArray&>(*values);
      AddHashes(*pairs.field(0), Combine(seed_, 1), items);
      AddHashes(*pairs.field(1), Combine(seed_, 2), items);
    } else {
      AddHashes(*values, Combine(seed_, 0), items);
    }
    Each([&](int64_t i) {
      uint64_t hash = 0;
      for (int64_t at = list.value_offset(i); at < list.value_offset(i + 1); ++at) {
        hash = is_map ? hash + Mix(items[at - first]) : Combine(hash, items[at - first]);
      }
      return Combine(seed_ + kNestedTag, hash);
    });
  }

  void Structs() const {
    const auto& record = static_cast<const arrow::StructArray&>(array_);
    std::vector<uint64_t> fields(record.length());
    for (int i = 0; i < record.num_fields(); ++i) {
      AddHashes(*record.field(i), HashBytes(Lower(record.type()->field(i)->name()), seed_), fields);
    }
    Each([&](int64_t i) { return Combine(seed_ + kNestedTag, fields[i]); });
  }

  const arrow::Array& array_;
  uint64_t seed_;
  std::span<uint64_t> sums_;
};

}  // namespace

uint64_t HashBytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void AddHashes(const arrow::Array& array, uint64_t seed, std::span<uint64_t> sums) {
  if (array.length() > 0) ColumnHasher(array, seed, sums).Run();
}

void AddHashes(const arrow::DataType& type, const PlainValues& values, uint64_t seed,
               uint64_t* sums) {
  const auto add = [&](const auto* list, const auto& hash) {
    for (int64_t i = 0, count = values.count; i < count; ++i) sums[i] += hash(list[i]);
  };
  const Id::type id = type.id();
  if (arrow::is_binary_like(id)) {
    return add(values.texts, [seed](std::string_view text) {
      return XXH3_64bits_withSeed(text.data(), text.size(), seed);
    });
  }
  if (id == Id::DECIMAL128) {
    return add(values.decimals,
               [seed, scale = static_cast<const arrow::DecimalType&>(type).scale()](Int128 digits) {
                 return HashDigits(digits, scale, seed);
               });
  }
  if (arrow::is_floating(id)) {
    return add(values.numbers,
               [seed](int64_t bits) { return HashDouble(std::bit_cast<double>(bits), seed); });
  }
  const auto unit = id == Id::TIMESTAMP ? static_cast<const arrow::TimestampType&>(type).unit()
                                        : arrow::TimeUnit::MICRO;
  if (unit == arrow::TimeUnit::NANO)
    return add(values.numbers, [seed](int64_t time) { return HashNanoseconds(time, seed); });
  const int64_t factor = id == Id::DATE32 ? kDay : unit == arrow::TimeUnit::MILLI ? 1000 : 1;
  AddIntegers(values.numbers, values.count, factor, seed, sums);
}

std::vector<uint64_t> HashesOf(const arrow::Array& array, uint64_t seed) {
  std::vector<uint64_t> hashes(array.length());
  AddHashes(array, seed, hashes);
  return hashes;
}

bool HashesAlike(const arrow::DataType& from, const arrow::DataType& to) {
  const auto is_exact = [](Id::type id) {
    return arrow::is_signed_integer(id) || id == Id::DECIMAL128;
  };
  if (is_exact(from.id())) return is_exact(to.id());
  if (from.id() == Id::BINARY) return arrow::is_binary_like(to.id());
  return from.id() == to.id() && IsZoned(from) == IsZoned(to);
}

std::vector<KeyHash> HashKeys(const std::vector<Array>& parts, uint64_t table_seed) {
  std::vector<uint64_t> high(parts.at(0)->length());
  std::vector<uint64_t> low(high.size());
  for (size_t part = 0; part < parts.size(); ++part) {
    AddHashes(*parts[part], Combine(~table_seed, 2 * part), high);
    AddHashes(*parts[part], Combine(~table_seed, (2 * part) + 1), low);
  }
  std::vector<KeyHash> keys(high.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = {high[i], static_cast<uint32_t>(low[i])};
  return keys;
}

}  // namespace zipchain
