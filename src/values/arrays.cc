#include "values/arrays.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/util/bitmap_generate.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "base/error.h"

namespace zipchain {
namespace {

template <typename T, typename IsNull>
std::shared_ptr<arrow::Buffer> Validity(std::span<const T> values, const IsNull& is_null) {
  if (std::ranges::none_of(values, is_null)) return nullptr;
  auto bitmap = Unwrap(arrow::AllocateEmptyBitmap(std::ssize(values)));
  arrow::internal::GenerateBitsUnrolled(
      bitmap->mutable_data(), 0, std::ssize(values),
      [&, i = size_t{0}]() mutable { return !is_null(values[i++]); });
  return bitmap;
}

arrow::Datum Select(const arrow::Datum& values, int64_t length, std::span<const int32_t> indices) {
  const bool ascending = std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end();
  // A filter copies stretches of neighbours at once, which pays when it keeps nearly all.
  if (ascending && std::ssize(indices) * 10 > length * 8 && indices[0] >= 0) {
    if (std::ssize(indices) == length) return values;
    const auto kept = Unwrap(arrow::AllocateEmptyBitmap(length));
    for (const int32_t index : indices) arrow::bit_util::SetBit(kept->mutable_data(), index);
    return Unwrap(arrow::compute::Filter(values, arrow::BooleanArray(length, kept)));
  }
  const arrow::Int32Array positions(std::ssize(indices),
                                    arrow::Buffer::Wrap(indices.data(), indices.size()),
                                    Validity(indices, [](int32_t index) { return index < 0; }));
  return Unwrap(
      arrow::compute::Take(values, positions, arrow::compute::TakeOptions::NoBoundsCheck()));
}

}  // namespace

Array Take(const Array& array, std::span<const int32_t> indices) {
  return Select(array, array->length(), indices).make_array();
}

Batch Take(const Batch& batch, std::span<const int32_t> indices) {
  if (batch->num_columns() == 0) {
    return arrow::RecordBatch::Make(batch->schema(), std::ssize(indices), std::vector<Array>());
  }
  if (batch->num_columns() == 1 || std::ssize(indices) * 10 <= batch->num_rows() * 8) {
    return Select(batch, batch->num_rows(), indices).record_batch();
  }
  std::vector<Array> columns;
  for (const Array& column : batch->columns()) columns.push_back(Take(column, indices));
  return arrow::RecordBatch::Make(batch->schema(), std::ssize(indices), std::move(columns));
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
  for (Array& array : arrays) array = Take(array, indices);
  return arrays;
}

Array MapLeaves(const Array& array, const std::function<Array(const Array&)>& map) {
  if (array->num_fields() == 0) return map(array);
  const auto data = array->data()->Copy();
  for (auto& child : data->child_data) child = MapLeaves(arrow::MakeArray(child), map)->data();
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
  return Unwrap(arrow::compute::Take(*entries, *encoded.indices()));
}

Array Nulls(const Type& type, int64_t length) {
  return Unwrap(arrow::MakeArrayOfNull(type, length));
}

Batch MakeBatch(const std::vector<std::string>& names, const std::vector<Array>& columns) {
  arrow::FieldVector fields;
  for (size_t i = 0; i < names.size(); ++i) {
    fields.push_back(arrow::field(names[i], columns[i]->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), columns.at(0)->length(), columns);
}

int64_t BytesOf(const arrow::RecordBatch& batch) {
  return Unwrap(arrow::util::ReferencedBufferSize(batch));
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
  if (array.type()->bit_width() == 64) {
    std::copy_n(array.data()->GetValues<int64_t>(1), array.length(), numbers.begin());
  } else {
    std::copy_n(array.data()->GetValues<int32_t>(1), array.length(), numbers.begin());
  }
  if (array.null_count() == 0) return numbers;
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i)) numbers[i] = null;
  }
  return numbers;
}

}  // namespace zipchain
