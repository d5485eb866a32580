// What run and status say of a table beside its loads.
#pragma once

#include "warehouse/warehouse_file.h"

namespace zipchain {

// `date` fills the placeholders of the folders, which are looked at only if it is given.
TableHealth HealthOf(const TableHandle& table, const WarehouseTable& listed,
                     std::optional<Instant> date);

}  // namespace zipchain
