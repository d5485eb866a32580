// The messages of Maxwell, Canal and Debezium as rows, each with three more columns.
#pragma once

#include "input/text/json_input.h"

namespace zipchain {

inline constexpr const char* kBinlogDeleted = "_zc_deleted";  // "true" or NULL
inline constexpr const char* kBinlogTime = "_zc_time";        // in UTC; NULL if it is not known
inline constexpr const char* kBinlogPosition =
    "_zc_position";  // text that sorts as the binlog does

bool IsBinlog(std::string_view format);

// One decoder serves all the files of a feed, and checks that they are of one table.
LineDecoder BinlogDecoder(const Input& input, const TableHints& hints);

}  // namespace zipchain
