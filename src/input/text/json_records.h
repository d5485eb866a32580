// Cuts a JSON file into the texts of its rows: its lines, or the items of an array, which may be
// the whole document or lie within it. Only a block is in memory at a time.
#pragma once

#include "input/text/record_stream.h"

namespace zipchain {

// Whether a text begins as JSON rows do, and as no header does.
bool StartsAsJson(std::string_view head);

Records JsonRecordsOf(const FileBytes& file, const Input& input);

}  // namespace zipchain
