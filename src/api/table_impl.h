#pragma once

#include "table/log.h"
#include "zipchain/table.h"

namespace zipchain {

struct Table::Impl : TableHandle {};

}  // namespace zipchain
