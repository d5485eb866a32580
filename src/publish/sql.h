// SQL for the engines that read a table, or that keep one of their own.
#pragma once

#include "publish/record.h"
#include "sql/dialect.h"
#include "table/log/log.h"

namespace zipchain {

enum class SqlKind : uint8_t { kDdl, kPartitions, kView, kJob };
inline const Words<SqlKind> kSqlKindWords = {"ddl", "partitions", "view", "job"};

// What a Target writes SQL from. The kind is never kView, which needs no published folder.
struct SqlRequest {
  SqlKind kind;
  SqlDialect dialect;
  SqlOptions options;  // with its name filled in, and no folder where zipchain cannot reach it
  TableDefinition definition;
  FolderShape shape;
  std::optional<FolderRecord> record;  // if the folder has been published and can be reached
};

std::string GenerateSql(const TableHandle& table, const SqlOptions& options);

}  // namespace zipchain
