// The bytes of a text file, whatever it is compressed with. Refuses what is no text, by its name.
#pragma once

#include "input/input_unit.h"

namespace zipchain {

// Gives about so many bytes, and none only at the end.
using ByteSource = std::function<std::shared_ptr<arrow::Buffer>(int64_t bytes)>;

ByteSource OpenUncompressed(const std::string& name, const InputBytes& file);

}  // namespace zipchain
