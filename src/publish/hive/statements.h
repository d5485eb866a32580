// SQL for a folder in Hive's layout: its DDL, its partitions, and a job that keeps one without us.
#pragma once

#include "publish/sql.h"

namespace zipchain {

std::string HiveSql(const SqlRequest& request);

std::string PartitionColumn(const FolderShape& shape, const SqlDialect& sql);
std::string JobSql(const TableDefinition& definition, const FolderShape& shape,
                   const SqlDialect& sql, const SqlOptions& options);

}  // namespace zipchain
