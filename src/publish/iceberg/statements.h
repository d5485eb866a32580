// The statements that show an engine an Iceberg table that is in no catalog.
#pragma once

#include "publish/sql.h"

namespace zipchain {

std::string IcebergSql(const SqlRequest& request);

}  // namespace zipchain
