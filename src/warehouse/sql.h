// SQL for the engines that read a table, or that keep one of their own.
#pragma once

#include "table/log.h"
#include "warehouse/shape.h"
#include "warehouse/sql_dialect.h"

namespace zipchain {

std::string GenerateSql(const Store& store, const SqlOptions& options);

// `options` has its name filled in.
std::string ViewSql(const Store& store, const State& state, const SqlDialect& sql,
                    const SqlOptions& options);
std::string JobSql(const Definition& definition, const Shape& shape, const SqlDialect& sql,
                   const SqlOptions& options);

}  // namespace zipchain
