// Seeded columns in the shapes that make encoders choose each of their forms.
#pragma once

#include <random>

#include "storage/file_tree.h"
#include "values/arrays.h"

namespace zipchain::test {

using Random = std::mt19937_64;

// Every kind of flat type that a table stores.
const std::vector<Type>& FlatTypes();

// Stretches of constants, steps, few values, outliers and noise, with stretches of NULLs. Dates and
// times are those that ORC can hold.
Array RandomArray(const Type& type, int64_t rows, Random& random);
Batch RandomBatch(const std::vector<Type>& types, int64_t rows, Random& random);

// Some of [0, rows), ascending and with repeats.
std::vector<int32_t> RandomPicks(int64_t rows, Random& random);

// Written by Arrow, with random encodings, page sizes and versions.
std::string RandomParquet(const Batch& rows, Random& random, bool compressed);
std::string RandomOrc(const Batch& rows, Random& random, bool compressed);

InputBytes BytesAsFile(std::string bytes);

}  // namespace zipchain::test
