// What follow keeps on a PostgreSQL server: a replication slot, and a publication of the same name
// that lists only the followed tables.
#pragma once

#include "follow/follower.h"
#include "input/servers/postgres.h"

namespace zipchain {

using Lsn = uint64_t;

// Such as 16/B374D848. An empty text is 0.
Lsn ParseLsn(std::string_view text);
std::string FormatLsn(Lsn lsn);

class Slot {
 public:
  struct State {
    bool exists = false;
    bool is_usable = false;  // whether it has its publication, and all the log that it needs
    std::string user;        // the process that reads it, if any
    Lsn confirmed = 0;
  };

  // That of a table which has one already, or else a name that follows from the first table.
  static std::string NameFor(std::span<Follower* const> tables);

  Slot(const Context& context, SqlClient& client, std::string name);

  const std::string& name() const { return name_; }
  State Look() const;
  // Waits a little for the server to notice that the last reader has gone.
  State AwaitFree() const;
  // Gives the name of each table of the publication, by its oid.
  std::map<std::string, std::string> Tables() const;

  // Makes what is missing, so that the slot has the changes of these tables from now on.
  void Create(SqlClient& replication, const std::vector<ServerTable>& tables) const;
  void Unpublish(const std::string& table) const;
  void Drop() const;

 private:
  const Context& context_;
  SqlClient& client_;
  std::string name_;
};

// Takes the table out of its publication. Gives the name of its slot, if it was the last and that
// has been dropped.
std::vector<std::string> LeaveSlot(const Context& context, Follower& table);

// Gives how much log the server keeps for the slot.
int64_t BytesHeldBy(const Context& context, const std::string& source, const std::string& slot);

}  // namespace zipchain
