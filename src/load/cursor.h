// Which rows of a database have changed since the last load, by a column that only grows.
#pragma once

#include "input/servers/database.h"
#include "table/log/state.h"

namespace zipchain {

struct CursorRead {
  std::string condition;    // in the server's SQL, or empty for all rows
  SourcePosition position;  // with the watermark for the next load
};

bool IsOfCursor(const Load& load);

// The database's read has begun at `now`, in UTC. `last` is the last load's position, or empty.
CursorRead PlanCursor(Database& database, const ServerTable& table, const CursorOptions& options,
                      const SourcePosition& last, Instant now);

}  // namespace zipchain
