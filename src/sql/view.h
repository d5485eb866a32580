// The history as a view over the table's own Parquet files.
#pragma once

#include "sql/dialect.h"
#include "table/log/log.h"

namespace zipchain {

// `options` has its name filled in.
std::string ViewSql(const TableHandle& table, const TableState& state, const SqlDialect& sql,
                    const SqlOptions& options);

}  // namespace zipchain
