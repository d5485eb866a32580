// An Arrow file made of its size and a way to read a range.
#pragma once

#include <arrow/type_fwd.h>

#include <functional>

#include "storage/file_tree.h"

namespace zipchain {

// Is only asked for ranges that are within the file and not empty. May throw.
using ReadRange = std::function<std::shared_ptr<arrow::Buffer>(int64_t offset, int64_t bytes)>;

InputBytes RangedFile(int64_t size, ReadRange read);

}  // namespace zipchain
