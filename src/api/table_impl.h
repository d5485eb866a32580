// What a public Table is, for the files that implement the interface.
#pragma once

#include "table/log/log.h"
#include "zipchain/table.h"

namespace zipchain {

struct Table::Impl : TableHandle {};

}  // namespace zipchain
