// What --source-types tells of a dump: the types of new columns, and the spellings that no type of
// ours reads as the feed's.
#pragma once

#include "input/input_unit.h"
#include "input/source_types.h"

namespace zipchain {

// MySQL's bit(n), which comes as its bytes, becomes a number, and PostgreSQL's money loses its $.
// A numeric of any scale loses the zeros at its end.
void ApplySourceTypes(InputUnit& file, const std::map<std::string, SourceType>& types,
                      const TableHints& hints, bool of_mysql);

}  // namespace zipchain
