// What --source-types tells of a dump: the types of new columns, and two spellings that no type of
// ours reads as they stand.
#pragma once

#include "input/input_file.h"

namespace zipchain {

// MySQL's bit(n), which comes as its bytes, becomes a number, and PostgreSQL's money loses its $.
void ApplySourceTypes(InputFile& file, const Input& input, const TableHints& hints);

}  // namespace zipchain
