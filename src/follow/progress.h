// How far follow has come beyond a table's last load. A quiet table makes no commits, yet its
// source must be told that the log may go, and a restart must know that nothing was lost with it.
#pragma once

#include "table/log/log.h"

namespace zipchain {

inline constexpr const char* kFollowFolder = "follow";

struct FollowProgress {
  std::string source;  // the URI without its password; empty if the table is not followed
  std::string slot;    // of PostgreSQL
  LoadId load = 0;     // the last load of follow, and its position
  SourcePosition base;
  SourcePosition position;                // the log has nothing for the table in between
  std::optional<Instant> complete_until;  // in UTC; the table has every change before it

  // It says nothing of a table that was put back, or whose last load was dropped.
  bool GoesOnFrom(const std::optional<Load>& last) const {
    return last && last->id == load && last->position == base;
  }
};

std::optional<Load> LastFollowedLoad(FileTree& storage, const TableState& state);

// A file that is missing or damaged is an empty one.
FollowProgress ReadProgress(FileTree& storage);
// It is durable when this returns. The caller must hold the lease of kFollowFolder.
void WriteProgress(FileTree& storage, const FollowProgress& progress);

}  // namespace zipchain
