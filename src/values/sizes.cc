#include "values/sizes.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "base/error.h"

namespace zipchain {
namespace {

using Id = arrow::Type;

int64_t DecodedBytesOf(const arrow::DictionaryArray& encoded) {
  const arrow::Array& entries = *encoded.dictionary();
  if (entries.length() == 0) return 0;
  // Where all entries are short together, any choice of them is.
  constexpr int64_t kShort = 1024;
  const int64_t all = BytesOf(entries);
  if (all <= kShort || arrow::is_fixed_width(entries.type_id()))
    return encoded.length() * all / entries.length();
  std::vector<int64_t> sizes = BytesOfRows(*MakeBatch({""}, {encoded.dictionary()}));
  constexpr int64_t kShortEntry = 128;
  if (std::ranges::max(sizes) <= kShortEntry) return encoded.length() * all / entries.length();
  int64_t bytes = 0;
  for (int64_t i = 0; i < encoded.length(); ++i)
    bytes += encoded.IsNull(i) ? 4 : sizes.at(encoded.GetValueIndex(i));
  return bytes;
}

}  // namespace

int64_t BytesOf(const arrow::Array& array) {
  if (array.length() == 0) return 0;
  switch (array.type_id()) {
    case Id::DICTIONARY:
      return DecodedBytesOf(static_cast<const arrow::DictionaryArray&>(array));
    case Id::STRING:
    case Id::BINARY:
      return (4 * array.length()) +
             static_cast<const arrow::BinaryArray&>(array).total_values_length();
    case Id::STRING_VIEW:
    case Id::BINARY_VIEW: {
      int64_t bytes = 0;
      for (const auto value : static_cast<const arrow::BinaryViewArray&>(array))
        bytes += 4 + std::ssize(value.value_or(""));
      return bytes;
    }
    case Id::LIST:
    case Id::MAP: {
      const auto& list = static_cast<const arrow::ListArray&>(array);
      return (4 * list.length()) +
             BytesOf(*list.values()->Slice(
                 list.value_offset(0), list.value_offset(list.length()) - list.value_offset(0)));
    }
    case Id::STRUCT: {
      int64_t bytes = 0;
      for (const Array& field : static_cast<const arrow::StructArray&>(array).fields())
        bytes += BytesOf(*field);
      return bytes;
    }
    default:
      if (arrow::is_fixed_width(array.type_id()))
        return (array.length() * array.type()->bit_width() + 7) / 8;
      return arrow::util::ReferencedBufferSize(array).ValueOr(0);
  }
}

int64_t BytesOf(const arrow::RecordBatch& batch) {
  int64_t bytes = 0;
  for (const Array& column : batch.columns()) bytes += BytesOf(*column);
  return bytes;
}

std::vector<int64_t> BytesOfRows(const arrow::RecordBatch& batch) {
  std::vector<int64_t> sizes(batch.num_rows());
  for (const Array& column : batch.columns()) {
    const auto add = [&](const auto& size_of) {
      for (int64_t i = 0; i < batch.num_rows(); ++i) sizes[i] += size_of(i);
    };
    if (const auto* texts = dynamic_cast<const arrow::BinaryArray*>(column.get())) {
      add([&](int64_t i) { return 4 + texts->value_length(i); });
    } else if (const auto* encoded = dynamic_cast<const arrow::DictionaryArray*>(column.get())) {
      const std::vector<int64_t> entries = BytesOfRows(*MakeBatch({""}, {encoded->dictionary()}));
      add([&](int64_t i) {
        return encoded->IsNull(i) ? 4 : entries.at(encoded->GetValueIndex(i));
      });
    } else if (arrow::is_fixed_width(column->type_id())) {
      add([width = (column->type()->bit_width() + 7) / 8](int64_t /*row*/) { return width; });
    } else {
      add([&](int64_t i) { return BytesOf(*column->Slice(i, 1)); });
    }
  }
  return sizes;
}

Batch FirstBytes(const Batch& batch, int64_t bytes) {
  // Readers aim at the bound by estimates, and a batch a little over it is not worth two.
  Batch first = batch;
  for (int64_t size = BytesOf(*first); size > bytes + (bytes / 2) && first->num_rows() > 1;
       size = BytesOf(*first)) {
    first = first->Slice(0, std::max<int64_t>(first->num_rows() / ((size + bytes - 1) / bytes), 1));
  }
  return first;
}

}  // namespace zipchain
