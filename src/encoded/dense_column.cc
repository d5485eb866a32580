#include "encoded/dense_column.h"

#include <arrow/array.h>

#include <algorithm>
#include <bit>

#include "base/bitmaps.h"
#include "base/error.h"
#include "hashing/hashing.h"

namespace zipchain {
namespace {

template <typename Visit>
void ForEachValid(const arrow::Array& array, const Visit& visit) {
  const int64_t length = array.length();
  if (array.null_count() == 0) {
    for (int64_t row = 0; row < length; ++row) visit(row);
    return;
  }
  ForEachSetRun(array.null_bitmap_data(), array.offset(), length,
                [&](int64_t first, int64_t count) {
                  for (int64_t row = first; row < first + count; ++row) visit(row);
                });
}

int64_t* Gather(const arrow::Array& array, int64_t* out) {
  const auto widen = [&]<typename Stored>(Stored /*type*/, int64_t stride) {
    const Stored* from = array.data()->GetValues<Stored>(1, array.offset() * stride);
    ForEachValid(array, [&](int64_t row) { *out++ = int64_t{from[row * stride]}; });
    return out;
  };
  switch (array.type()->bit_width()) {
    case 1:
      ForEachValid(array, [&, bits = array.data()->buffers[1]->data(),
                           offset = array.offset()](int64_t row) {
        *out++ = int64_t{arrow::bit_util::GetBit(bits, offset + row)};
      });
      return out;
    case 8:
      return widen(int8_t{}, 1);
    case 16:
      return widen(int16_t{}, 1);
    case 32:
      return widen(int32_t{}, 1);
    case 64:
      return widen(int64_t{}, 1);
    default:
      return widen(int64_t{}, 2);  // the low half of a decimal
  }
}

std::string_view* Gather(const arrow::Array& array, std::string_view* out) {
  const auto& texts = static_cast<const arrow::BinaryArray&>(array);
  const int32_t* starts = texts.raw_value_offsets();
  const auto* bytes = reinterpret_cast<const char*>(texts.raw_data());
  ForEachValid(array, [&](int64_t row) {
    *out++ = {bytes + starts[row], static_cast<size_t>(starts[row + 1] - starts[row])};
  });
  return out;
}

// Numbers the distinct values in the order in which it meets them.
template <typename T>
class Numbering {
 public:
  explicit Numbering(std::vector<T>& distinct)
      : distinct_(distinct), slots_(size_t{1} << (64 - shift_)) {}

  uint32_t Of(T value) {
    const uint64_t key = KeyOf(value);
    const size_t mask = slots_.size() - 1;
    for (size_t at = HomeOf(key);; at = (at + 1) & mask) {
      const Slot slot = slots_[at];
      if (slot.number == 0) return Add(at, key, value);
      if (slot.key == key && (IsOwnKey(value) || distinct_[slot.number - 1] == value))
        return slot.number - 1;
    }
  }

 private:
  struct Slot {
    uint64_t key = 0;
    uint32_t number = 0;  // from 1
  };

  static bool IsOwnKey(int64_t /*number*/) { return true; }
  static bool IsOwnKey(std::string_view text) { return text.size() < 8; }
  static uint64_t KeyOf(int64_t number) { return number; }
  // The highest byte is a short text's length, and that of no other.
  static uint64_t KeyOf(std::string_view text) {
    const size_t size = text.size();
    if (!IsOwnKey(text)) return HashBytes(text) | (uint64_t{1} << 63);
    if (size == 0) return 0;
    const auto byte = [&](size_t at) { return uint64_t{static_cast<uint8_t>(text[at])}; };
    const uint64_t bytes =
        size < 4 ? byte(0) | (byte(size / 2) << 8) | (byte(size - 1) << 16)
                 : LoadAs<uint32_t>(text.data()) |
                       (uint64_t{LoadAs<uint32_t>(&text[size - 4])} << (8 * (size - 4)));
    return bytes | (uint64_t{size} << 56);
  }
  size_t HomeOf(uint64_t key) const { return ((key ^ (key >> 29)) * 0x9e3779b97f4a7c15) >> shift_; }

  [[gnu::noinline]] uint32_t Add(size_t at, uint64_t key, T value) {
    distinct_.push_back(value);
    slots_[at] = {key, static_cast<uint32_t>(distinct_.size())};
    // A miss of the first slot is a wrong guess of the processor's, so small tables stay sparse.
    if (distinct_.size() * (slots_.size() < 1 << 12 ? 16 : 3) > slots_.size()) {
      --shift_;
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.number == 0) continue;
        for (at = HomeOf(slot.key); slots_[at].number != 0;) at = (at + 1) & (slots_.size() - 1);
        slots_[at] = slot;
      }
    }
    return static_cast<uint32_t>(distinct_.size() - 1);
  }

  std::vector<T>& distinct_;
  int shift_ = 54;
  std::vector<Slot> slots_;
};

// Only the entries that are used get a number, so no value of a row that was left out is written.
template <typename T>
uint32_t* Renumber(const arrow::DictionaryArray& encoded, Numbering<T>& numbering, uint32_t* out) {
  const Room<T> values(encoded.dictionary()->length());
  Gather(*encoded.dictionary(), values.data());
  std::vector<uint32_t> numbers(encoded.dictionary()->length(), UINT32_MAX);
  const auto* indices = encoded.data()->GetValues<int32_t>(1);
  ForEachValid(encoded, [&](int64_t row) {
    uint32_t& number = numbers.at(indices[row]);
    if (number == UINT32_MAX) number = numbering.Of(values.data()[indices[row]]);
    *out++ = number;
  });
  return out;
}

Bytes ValidityOfAll(const std::vector<Array>& parts, int64_t rows) {
  Bytes all = Unwrap(arrow::AllocateEmptyBitmap(rows));
  for (int64_t at = 0; const Array& part : parts) {
    if (part->null_count() == 0) {
      arrow::bit_util::SetBitsTo(all->mutable_data(), at, part->length(), true);
    } else {
      CopyBits(part->null_bitmap_data(), part->offset(), part->length(), all->mutable_data(), at);
    }
    at += part->length();
  }
  return all;
}

}  // namespace

template <typename T>
DenseColumn<T>::DenseColumn(const std::vector<Array>& parts, bool may_use_dictionary) {
  const auto is_encoded = [](const Array& part) {
    return part->type_id() == arrow::Type::DICTIONARY;
  };
  for (const Array& part : parts) {
    rows += part->length();
    count += part->length() - part->null_count();
  }
  if (count < rows) validity = ValidityOfAll(parts, rows);
  plain_ = Room<T>(count);
  T* end = plain_.data();
  for (const Array& part : parts) {
    if (!is_encoded(part) && part->length() > 0) end = Gather(*part, end);
  }
  values = {plain_.data(), end};

  Numbering<T> numbering(distinct_);
  if (std::ssize(values) == count) {
    constexpr int64_t kSampled = 1024;
    if (!may_use_dictionary) return;
    for (const T& value : values.first(std::min(count, kSampled))) numbering.Of(value);
    if (std::ssize(distinct_) * 4 >= std::min(count, kSampled) * 3) return;
  }
  entries = Room<uint32_t>(count);
  uint32_t* out = entries.data();
  for (const T* from = plain_.data(); const Array& part : parts) {
    if (is_encoded(part)) {
      out = Renumber(static_cast<const arrow::DictionaryArray&>(*part), numbering, out);
      continue;
    }
    for (int64_t left = part->length() - part->null_count(); left > 0; --left)
      *out++ = numbering.Of(*from++);
  }
  values = distinct_;
}

template struct DenseColumn<int64_t>;
template struct DenseColumn<std::string_view>;

bool HasDenseForm(const arrow::DataType& type) {
  constexpr int kDigitsOfInt64 = 18;
  switch (type.id()) {
    case arrow::Type::DECIMAL128:
      return static_cast<const arrow::DecimalType&>(type).precision() <= kDigitsOfInt64;
    case arrow::Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).unit() != arrow::TimeUnit::SECOND;
    case arrow::Type::BOOL:
    case arrow::Type::FLOAT:
    case arrow::Type::DOUBLE:
    case arrow::Type::DATE32:
      return true;
    default:
      return arrow::is_signed_integer(type.id()) || arrow::is_binary_like(type.id());
  }
}

}  // namespace zipchain
