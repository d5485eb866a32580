// The few operations on Arrow arrays that the rest is written in.
#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "values/types.h"

namespace zipchain {

using Array = std::shared_ptr<arrow::Array>;
using Batch = std::shared_ptr<arrow::RecordBatch>;
using Schema = std::shared_ptr<arrow::Schema>;

// A negative index gives NULL.
Array Take(const Array& array, std::span<const int32_t> indices);
Batch Take(const Batch& batch, std::span<const int32_t> indices);
std::vector<Array> Take(std::vector<Array> arrays, std::span<const int32_t> indices);
// Decodes dictionaries, unless there is only one batch.
Batch Concatenate(const std::vector<Batch>& batches);
Array Cast(const Array& array, const Type& type);
// The values of a dictionary array; any other as it is.
Array Decode(const Array& array);
Batch Decode(const Batch& batch);
// Replaces each array that is not nested, at any depth, by another of its length.
Array MapLeaves(const Array& array, const std::function<Array(const Array&)>& map);

Array FromTexts(const std::vector<std::string>& texts);
Array Nulls(const Type& type, int64_t length);
// With a bit set for each byte that is not 0.
std::shared_ptr<arrow::Buffer> BitmapOf(std::span<const uint8_t> flags);
Batch MakeBatch(const std::vector<std::string>& names, const std::vector<Array>& columns);

// Integers, dates and timestamps as plain numbers, in which `null` stands for NULL.
Array FromNumbers(std::vector<int64_t> numbers, const Type& type,
                  std::optional<int64_t> null = std::nullopt);
std::vector<int64_t> ToNumbers(const arrow::Array& array, int64_t null = 0);

}  // namespace zipchain
