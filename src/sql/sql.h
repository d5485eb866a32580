// SQL for the engines that read a table, or that keep one of their own.
#pragma once

#include "publish/record.h"
#include "sql/dialect.h"
#include "table/log/log.h"

namespace zipchain {

std::string GenerateSql(const TableHandle& table, const SqlOptions& options);

// `options` has its name filled in.
std::string ViewSql(const TableHandle& table, const TableState& state, const SqlDialect& sql,
                    const SqlOptions& options);
std::string PartitionColumn(const FolderShape& shape, const SqlDialect& sql);
std::string JobSql(const TableDefinition& definition, const FolderShape& shape,
                   const SqlDialect& sql, const SqlOptions& options);

// The kinds ddl and partitions, for an Iceberg folder. `record` is empty before its first publish,
// and `options.folder` where zipchain cannot reach it.
std::string IcebergSql(const FolderRecord& record, const SqlDialect& sql,
                       const SqlOptions& options);

}  // namespace zipchain
