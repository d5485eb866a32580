// Whether a table of PostgreSQL can be followed, and what its log does not tell of it.
#pragma once

#include "follow/follower.h"
#include "input/servers/postgres.h"

namespace zipchain {

struct SourceFacts {
  // It changes with whatever can change rows and leave no trace in the log: a new column's default,
  // a rewrite, a partition that is attached or dropped, and a publication that was altered.
  std::string layout;
  bool has_whole_images = false;  // whether the log has all of each row before its change
};

// Refuses a table whose changes the log would not give in full, and one whose publication would
// make the application's own updates fail. It changes nothing.
void RequireFollowable(Postgres& server, const ServerTable& source, const Follower& table);

// Refuses a publication that leaves some of the table's changes out.
SourceFacts FactsOf(Postgres& server, const ServerTable& source, const Follower& table,
                    const std::string& publication);

}  // namespace zipchain
