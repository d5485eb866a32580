#include "table/page_picker.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/encoding.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <cstring>

#include "base/check.h"
#include "base/error.h"

namespace zipchain {
namespace {

using Encoding = parquet::Encoding;
using Physical = parquet::Type;

template <typename T>
T ValueAt(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Parquet's mix of repeated and bit-packed numbers, read forwards at chosen indices.
class PackedRuns {
 public:
  PackedRuns(std::span<const uint8_t> bytes, int width) : rest_(bytes), width_(width) {}

  uint32_t At(int64_t index) {
    while (index >= end_) NextRun();
    if (packed_.empty()) return repeated_;
    const int64_t bit = (index - first_) * width_;
    uint64_t word = 0;
    std::memcpy(&word, &packed_[bit / 8], std::min(sizeof word, packed_.size() - (bit / 8)));
    return (word >> (bit % 8)) & ((uint64_t{1} << width_) - 1);
  }

  // Of numbers of one bit: how many are set before `index`.
  int64_t OnesBefore(int64_t index) {
    while (true) {
      const int64_t until = std::min(index, end_);
      ones_ += packed_.empty() ? repeated_ * (until - counted_)
                               : arrow::internal::CountSetBits(packed_.data(), counted_ - first_,
                                                               until - counted_);
      counted_ = until;
      if (index < end_) return ones_;
      NextRun();
    }
  }

 private:
  void NextRun() {
    uint64_t header = 0;
    for (int shift = 0;; shift += 7) {
      const uint8_t byte = Take(1)[0];
      header |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    const bool is_packed = (header & 1) != 0;
    const auto count = static_cast<int64_t>(header >> 1);
    first_ = end_;
    end_ += is_packed ? 8 * count : count;
    packed_ = is_packed ? Take(count * width_) : std::span<const uint8_t>();
    repeated_ = 0;
    for (int shift = 0; !is_packed && shift < width_; shift += 8)
      repeated_ |= uint32_t{Take(1)[0]} << shift;
  }

  std::span<const uint8_t> Take(size_t bytes) {
    Invariant(bytes <= rest_.size(), "a page holds the runs that it declares");
    return std::exchange(rest_, rest_.subspan(bytes)).first(bytes);
  }

  std::span<const uint8_t> rest_;
  int width_;
  int64_t first_ = 0;  // the indices of the run at hand
  int64_t end_ = 0;
  std::span<const uint8_t> packed_;
  uint32_t repeated_ = 0;
  int64_t counted_ = 0;
  int64_t ones_ = 0;
};

// Plain values of `width` bytes, or with no width each after its length, read forwards.
class PlainValues {
 public:
  PlainValues(const uint8_t* bytes, int width) : at_(bytes), width_(width) {}

  std::string_view At(int64_t index) {
    if (width_ > 0)
      return {reinterpret_cast<const char*>(at_ + (index * width_)), static_cast<size_t>(width_)};
    for (; index_ < index; ++index_) at_ += 4 + ValueAt<uint32_t>(at_);
    return {reinterpret_cast<const char*>(at_ + 4), ValueAt<uint32_t>(at_)};
  }

 private:
  const uint8_t* at_;
  int width_;
  int64_t index_ = 0;
};

// Gathers each value as its plain bytes.
class Picker {
 public:
  Picker(const parquet::ColumnDescriptor& column, std::span<const int32_t> places)
      : column_(column),
        places_(places),
        width_(column.physical_type() == Physical::BYTE_ARRAY
                   ? 0
                   : parquet::GetTypeByteSize(column.physical_type())) {}

  std::shared_ptr<arrow::BinaryArray> Pick(parquet::PageReader& pages) {
    pages.set_data_page_filter([this](const parquet::DataPageStats& page) {
      first_ = std::exchange(end_, end_ + page.num_values);
      return places_[0] >= end_;
    });
    while (!places_.empty()) {
      const std::shared_ptr<parquet::Page> page = pages.NextPage();
      Invariant(page != nullptr, "a column has pages for all its rows");
      if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
        KeepDictionary(static_cast<const parquet::DictionaryPage&>(*page));
      } else {
        PickFrom(static_cast<const parquet::DataPage&>(*page));
      }
    }
    return std::static_pointer_cast<arrow::BinaryArray>(Unwrap(out_.Finish()));
  }

 private:
  void KeepDictionary(const parquet::DictionaryPage& page) {
    dictionary_bytes_.assign(page.data(), page.data() + page.size());
    PlainValues values(dictionary_bytes_.data(), width_);
    dictionary_.resize(page.num_values());
    for (int32_t i = 0; i < page.num_values(); ++i) dictionary_[i] = values.At(i);
  }

  void PickFrom(const parquet::DataPage& page) {
    std::span<const uint8_t> bytes(page.data(), page.size());
    std::optional<PackedRuns> present;
    if (column_.max_definition_level() > 0) {
      // A page of version 2 has the length of these in its header, and one of version 1 before
      // them.
      const bool in_header = page.type() == parquet::PageType::DATA_PAGE_V2;
      const size_t length =
          in_header ? static_cast<const parquet::DataPageV2&>(page).definition_levels_byte_length()
                    : ValueAt<uint32_t>(bytes.data());
      bytes = bytes.subspan(in_header ? 0 : 4);
      present.emplace(bytes.first(length), 1);
      bytes = bytes.subspan(length);
    }
    std::vector<int64_t> indices;  // among the page's values, or -1 for NULL
    for (; !places_.empty() && places_[0] < end_; places_ = places_.subspan(1)) {
      const int64_t row = places_[0] - first_;
      const int64_t index = present ? present->OnesBefore(row) : row;
      indices.push_back(!present || present->At(row) != 0 ? index : -1);
    }
    const int64_t count = std::ranges::max(indices) + 1;
    const auto append = [&](const auto& value_at) {
      for (const int64_t index : indices)
        Check(index < 0 ? out_.AppendNull() : out_.Append(value_at(index)));
    };
    if (count > 0 && (page.encoding() == Encoding::RLE_DICTIONARY ||
                      page.encoding() == Encoding::PLAIN_DICTIONARY)) {
      PackedRuns entries(bytes.subspan(1), bytes[0]);
      return append([&](int64_t index) { return dictionary_.at(entries.At(index)); });
    }
    if (count > 0 && column_.physical_type() == Physical::BOOLEAN) {
      const bool is_plain = page.encoding() == Encoding::PLAIN;
      PackedRuns runs(bytes.subspan(is_plain ? 0 : 4), 1);
      return append([&](int64_t index) {
        const bool flag =
            is_plain ? arrow::bit_util::GetBit(bytes.data(), index) : runs.At(index) != 0;
        return std::string_view(flag ? "\1" : "\0", 1);
      });
    }
    const uint8_t* plain = bytes.data();
    if (count > 0 && page.encoding() != Encoding::PLAIN) {
      plain = width_ == 4 ? Decoded<parquet::Int32Type>(page, bytes, count)
                          : Decoded<parquet::Int64Type>(page, bytes, count);
    }
    PlainValues values(plain, width_);
    append([&](int64_t index) { return values.At(index); });
  }

  template <typename Numbers>
  const uint8_t* Decoded(const parquet::DataPage& page, std::span<const uint8_t> bytes,
                         int64_t count) {
    Invariant(page.encoding() == Encoding::DELTA_BINARY_PACKED,
              "a page is plain, of a dictionary or of deltas");
    thread_local std::vector<typename Numbers::c_type> numbers;
    numbers.resize(std::max<size_t>(numbers.size(), count));
    const auto decoder = parquet::MakeTypedDecoder<Numbers>(page.encoding(), &column_);
    decoder->SetData(page.num_values(), bytes.data(), static_cast<int>(bytes.size()));
    Invariant(decoder->Decode(numbers.data(), static_cast<int>(count)) == count,
              "a page holds its values");
    return reinterpret_cast<const uint8_t*>(numbers.data());
  }

  const parquet::ColumnDescriptor& column_;
  std::span<const int32_t> places_;
  int width_;
  int64_t first_ = 0;  // the rows of the page at hand
  int64_t end_ = 0;
  std::vector<uint8_t> dictionary_bytes_;
  std::vector<std::string_view> dictionary_;
  arrow::BinaryBuilder out_;
};

// The stored type that holds the column's values, or null.
Type TypeOfLeaf(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& logical = *column.logical_type();
  const Physical::type physical = column.physical_type();
  if (!column.schema_node()->parent() || column.schema_node()->parent()->parent()) return nullptr;
  if (physical == Physical::BYTE_ARRAY)
    return logical.is_string() ? arrow::utf8() : arrow::binary();
  if (physical == Physical::BOOLEAN) return arrow::boolean();
  if (physical == Physical::FLOAT) return arrow::float32();
  if (physical == Physical::DOUBLE) return arrow::float64();
  if (physical != Physical::INT32 && physical != Physical::INT64) return nullptr;
  if (logical.is_decimal()) return arrow::decimal128(column.type_precision(), column.type_scale());
  if (logical.is_date()) return arrow::date32();
  if (!logical.is_timestamp()) return physical == Physical::INT32 ? arrow::int32() : arrow::int64();
  const auto& time = static_cast<const parquet::TimestampLogicalType&>(logical);
  return arrow::timestamp(time.time_unit() == parquet::LogicalType::TimeUnit::NANOS
                              ? arrow::TimeUnit::NANO
                              : arrow::TimeUnit::MICRO,
                          time.is_adjusted_to_utc() ? "UTC" : "");
}

// Little-endian values, which a decimal widens with their sign.
Array AsFixedWidth(const arrow::BinaryArray& plain, const Type& type) {
  const int width = type->byte_width();
  const std::shared_ptr buffer = Unwrap(arrow::AllocateBuffer(plain.length() * width));
  for (int64_t i = 0; i < plain.length(); ++i) {
    const std::string_view value = plain.GetView(i);
    uint8_t* at = buffer->mutable_data() + (i * width);
    std::memset(at, !value.empty() && (value.back() & 0x80) != 0 ? 0xff : 0, width);
    std::ranges::copy(value, at);
  }
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, plain.length(), {plain.null_bitmap(), buffer}, plain.null_count()));
}

}  // namespace

Array PickFromPages(parquet::RowGroupReader& group, int leaf, std::span<const int32_t> places) {
  const parquet::ColumnDescriptor& column = *group.metadata()->schema()->Column(leaf);
  const Type type = TypeOfLeaf(column);
  if (!type) return nullptr;
  const auto plain = Picker(column, places).Pick(*group.GetColumnPageReader(leaf));
  if (type->id() == arrow::Type::BOOL) return Cast(AsFixedWidth(*plain, arrow::uint8()), type);
  return arrow::is_fixed_width(*type) ? AsFixedWidth(*plain, type) : Unwrap(plain->View(type));
}

}  // namespace zipchain
