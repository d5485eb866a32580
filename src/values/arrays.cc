#include "values/arrays.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <cstring>

#include "base/bitmaps.h"
#include "base/error.h"

namespace zipchain {
namespace {

template <typename T, typename IsNull>
std::shared_ptr<arrow::Buffer> Validity(std::span<const T> values, const IsNull& is_null) {
  if (std::ranges::none_of(values, is_null)) return nullptr;
  auto bitmap = Unwrap(arrow::AllocateEmptyBitmap(std::ssize(values)));
  FillBits(bitmap->mutable_data(), std::ssize(values),
           [&](int64_t i) { return !is_null(values[i]); });
  return bitmap;
}

Type WithoutViews(const Type& type) {
  if (type->id() == arrow::Type::STRING_VIEW) return arrow::utf8();
  if (type->id() == arrow::Type::BINARY_VIEW) return arrow::binary();
  if (type->num_fields() == 0 || arrow::is_union(type->id())) return type;
  arrow::DataTypeVector children = ChildTypes(*type);
  std::ranges::transform(children, children.begin(), WithoutViews);
  if (children == ChildTypes(*type)) return type;
  const bool is_list = type->id() != arrow::Type::MAP && arrow::is_list_like(type->id());
  return is_list ? arrow::large_list(children[0]) : WithChildren(type, children);
}

// Arrow calls memcpy for each text. Most are short, and a copy of fixed size is a few times faster.
Array TakeTexts(const arrow::BinaryArray& texts, std::span<const int32_t> indices) {
  constexpr int32_t kShort = 32;
  const int32_t* starts = texts.raw_value_offsets();
  const std::shared_ptr offsets = Unwrap(arrow::AllocateBuffer(4 * (std::ssize(indices) + 1)));
  auto* ends = offsets->mutable_data_as<int32_t>();
  int64_t total = *ends++ = 0;
  for (const int32_t i : indices) {
    total += i < 0 ? 0 : starts[i + 1] - starts[i];
    *ends++ = static_cast<int32_t>(total);
  }
  if (total > INT32_MAX) Fail("a batch of rows holds over 2 GB of text in one column");
  const std::shared_ptr bytes = Unwrap(arrow::AllocateBuffer(total + kShort));
  const uint8_t* from = texts.raw_data();
  const int32_t last_safe = starts[texts.length()] - kShort;
  uint8_t* to = bytes->mutable_data();
  for (const int32_t i : indices) {
    if (i < 0) continue;
    const int32_t size = starts[i + 1] - starts[i];
    if (size <= kShort && starts[i] <= last_safe) {
      std::memcpy(to, from + starts[i], kShort);
    } else {
      std::copy_n(from + starts[i], size, to);
    }
    to += size;
  }
  const auto is_null = [&, any = texts.null_count() > 0](int32_t i) {
    return i < 0 || (any && texts.IsNull(i));
  };
  return arrow::MakeArray(arrow::ArrayData::Make(
      texts.type(), std::ssize(indices),
      {Validity(indices, is_null), offsets, arrow::SliceBuffer(bytes, 0, total)}));
}

// Looks at the indices once, for any number of arrays.
class Taker {
 public:
  explicit Taker(std::span<const int32_t> indices) : indices_(indices) {
    int32_t falls = 0;
    int32_t signs = indices.empty() ? 0 : indices[0];
    for (size_t i = 1; i < indices.size(); ++i) {
      falls |= indices[i - 1] >= indices[i] ? 1 : 0;
      signs |= indices[i];
    }
    ascending_ = falls == 0 && signs >= 0;
    if (signs < 0) validity_ = Validity(indices, [](int32_t index) { return index < 0; });
  }

  Array From(const Array& array) {
    // Polars and Delta hand text over as views, from which Arrow cannot take.
    if (const Type plain = WithoutViews(array->type()); plain != array->type())
      return From(Cast(array, plain));
    const int64_t length = array->length();
    // A filter copies stretches of neighbours at once, which pays when it keeps nearly all.
    if (ascending_ && std::ssize(indices_) * 10 > length * 8) {
      if (std::ssize(indices_) == length) return array;
      return Unwrap(arrow::compute::Filter(array, KeptOf(length))).make_array();
    }
    if (array->type_id() == arrow::Type::STRING && length > 0)
      return TakeTexts(static_cast<const arrow::StringArray&>(*array), indices_);
    const arrow::Int32Array positions(
        std::ssize(indices_), arrow::Buffer::Wrap(indices_.data(), indices_.size()), validity_);
    return Unwrap(
        arrow::compute::Take(*array, positions, arrow::compute::TakeOptions::NoBoundsCheck()));
  }

 private:
  const Array& KeptOf(int64_t length) {
    if (kept_ && kept_->length() == length) return kept_;
    const auto bits = Unwrap(arrow::AllocateEmptyBitmap(length));
    for (const int32_t index : indices_) arrow::bit_util::SetBit(bits->mutable_data(), index);
    return kept_ = std::make_shared<arrow::BooleanArray>(length, bits);
  }

  std::span<const int32_t> indices_;
  bool ascending_ = false;
  std::shared_ptr<arrow::Buffer> validity_;
  Array kept_;
};

}  // namespace

Array Take(const Array& array, std::span<const int32_t> indices) {
  return Taker(indices).From(array);
}

Batch Take(const Batch& batch, std::span<const int32_t> indices) {
  return arrow::RecordBatch::Make(batch->schema(), std::ssize(indices),
                                  Take(batch->columns(), indices));
}

Batch Concatenate(const std::vector<Batch>& batches) {
  if (batches.size() == 1) return batches[0];
  std::vector<Array> columns;
  for (int i = 0; i < batches.at(0)->num_columns(); ++i) {
    std::vector<Array> parts;
    parts.reserve(batches.size());
    for (const Batch& batch : batches) parts.push_back(Decode(batch->column(i)));
    columns.push_back(Unwrap(arrow::Concatenate(parts)));
  }
  return MakeBatch(batches[0]->schema()->field_names(), columns);
}

Batch Decode(const Batch& batch) {
  std::vector<Array> columns;
  for (const Array& column : batch->columns()) columns.push_back(Decode(column));
  return MakeBatch(batch->schema()->field_names(), columns);
}

std::vector<Array> Take(std::vector<Array> arrays, std::span<const int32_t> indices) {
  Taker taker(indices);
  for (Array& array : arrays) array = taker.From(array);
  return arrays;
}

Array MapLeaves(const Array& array, const std::function<Array(const Array&)>& map) {
  if (array->num_fields() == 0) return map(array);
  const auto data = array->data()->Copy();
  for (auto& child : data->child_data) child = MapLeaves(arrow::MakeArray(child), map)->data();
  const auto has_type = [](const auto& child, const auto& field) {
    return child->type->Equals(*field->type());
  };
  if (std::ranges::equal(data->child_data, data->type->fields(), has_type))
    return arrow::MakeArray(data);
  arrow::DataTypeVector children;
  for (const auto& child : data->child_data) children.push_back(child->type);
  data->type = WithChildren(
      data->type, data->type->id() == arrow::Type::MAP ? ChildTypes(*children[0]) : children);
  return arrow::MakeArray(data);
}

Array FromTexts(const std::vector<std::string>& texts) {
  arrow::StringBuilder builder;
  Check(builder.AppendValues(texts));
  return Unwrap(builder.Finish());
}

Array Cast(const Array& array, const Type& type) {
  return array->type()->Equals(*type) ? array : Unwrap(arrow::compute::Cast(*array, type));
}

Array Decode(const Array& array) {
  if (array->type_id() != arrow::Type::DICTIONARY) return array;
  const auto& encoded = static_cast<const arrow::DictionaryArray&>(*array);
  Array entries = encoded.dictionary();
  // Polars' categories are views, from which Arrow cannot take.
  if (entries->type_id() == arrow::Type::STRING_VIEW) entries = Cast(entries, arrow::utf8());
  if (encoded.null_count() > 0 || encoded.indices()->type_id() != arrow::Type::INT32)
    return Unwrap(arrow::compute::Take(*entries, *encoded.indices()));
  const std::span indices(encoded.indices()->data()->GetValues<int32_t>(1), array->length());
  uint32_t greatest = 0;
  for (const int32_t index : indices) greatest = std::max(greatest, static_cast<uint32_t>(index));
  if (!indices.empty() && greatest >= entries->length()) Fail("an index is beyond its dictionary");
  return Take(entries, indices);
}

Array Nulls(const Type& type, int64_t length) {
  return Unwrap(arrow::MakeArrayOfNull(type, length));
}

std::shared_ptr<arrow::Buffer> BitmapOf(std::span<const uint8_t> flags) {
  auto bitmap = Unwrap(arrow::AllocateEmptyBitmap(std::ssize(flags)));
  FillBits(bitmap->mutable_data(), std::ssize(flags), [&](int64_t i) { return flags[i] != 0; });
  return bitmap;
}

Batch MakeBatch(const std::vector<std::string>& names, const std::vector<Array>& columns) {
  arrow::FieldVector fields;
  for (size_t i = 0; i < names.size(); ++i) {
    fields.push_back(arrow::field(names[i], columns[i]->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), columns.at(0)->length(), columns);
}

Array FromNumbers(std::vector<int64_t> numbers, const Type& type, std::optional<int64_t> null) {
  const int64_t length = std::ssize(numbers);
  auto validity = Validity<int64_t>(numbers, [null](int64_t number) { return number == null; });
  auto values =
      type->bit_width() == 64
          ? arrow::Buffer::FromVector(std::move(numbers))
          : arrow::Buffer::FromVector(std::vector<int32_t>(numbers.begin(), numbers.end()));
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, length, {std::move(validity), std::move(values)}));
}

std::vector<int64_t> ToNumbers(const arrow::Array& array, int64_t null) {
  std::vector<int64_t> numbers(array.length());
  const auto copy = [&]<typename T>(T /*width*/) {
    std::copy_n(array.data()->GetValues<T>(1), array.length(), numbers.begin());
  };
  switch (array.type()->bit_width()) {
    case 64:
      copy(int64_t{});
      break;
    case 32:
      copy(int32_t{});
      break;
    case 16:
      copy(int16_t{});
      break;
    case 8:
      copy(int8_t{});
      break;
    default:
      Fail("internal error: ", array.type()->ToString(), " is no plain number");
  }
  if (array.null_count() == 0) return numbers;
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i)) numbers[i] = null;
  }
  return numbers;
}

}  // namespace zipchain
