#include "follow/slot.h"

#include <thread>

#include "base/error.h"

namespace zipchain {
namespace {

// A name comes from a stored file, and goes into commands in which it cannot be quoted.
const std::string& CheckedSlotName(const std::string& name) {
  if (!name.starts_with("zipchain_") ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    Fail("the table names the slot ", Quoted(name), ", which zipchain has not made");
  return name;
}

std::string SlotNamedAfter(const Follower& table) {
  return "zipchain_" + Hex(table.state().definition.seed);
}

}  // namespace

Lsn ParseLsn(std::string_view text) {
  std::array<uint32_t, 2> halves{};
  const char* slash = std::from_chars(text.begin(), text.end(), halves[0], 16).ptr;
  if (slash != text.end()) std::from_chars(slash + 1, text.end(), halves[1], 16);
  return (Lsn{halves[0]} << 32) | halves[1];
}

std::string FormatLsn(Lsn lsn) {
  return Cat(std::hex, std::uppercase, lsn >> 32, "/", lsn & UINT32_MAX);
}

std::string Slot::NameFor(std::span<Follower* const> tables) {
  for (const Follower* table : tables) {
    for (const std::string& name : {table->progress().slot, TextIn(table->position(), "slot")}) {
      if (!name.empty()) return name;
    }
  }
  return SlotNamedAfter(*tables[0]);
}

Slot::Slot(const Context& context, SqlClient& client, std::string name)
    : context_(context), client_(client), name_(std::move(name)) {
  CheckedSlotName(name_);
}

Slot::State Slot::Look() const {
  const TextRows rows = client_.Query(Cat(R"(
      SELECT active_pid, confirmed_flush_lsn, restart_lsn IS NOT NULL AND wal_status <> 'lost'
        AND EXISTS (SELECT FROM pg_publication WHERE pubname = slot_name)
      FROM pg_replication_slots WHERE database = current_database() AND slot_name = ')",
                                          name_, "'"));
  if (rows.empty()) return {};
  return {true, rows[0][2] == "t", rows[0][0], ParseLsn(rows[0][1])};
}

Slot::State Slot::AwaitFree() const {
  constexpr int kMostLooks = 100;
  for (int looks = 1;; ++looks) {
    State state = Look();
    if (state.user.empty()) return state;
    if (looks == kMostLooks)
      Disconnected("the slot ", name_, " is in use by the server's process ", state.user,
                   ", as for a follow of another table or of a copy of this one");
    context_.CheckInterrupt();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

std::map<std::string, std::string> Slot::Tables() const {
  std::map<std::string, std::string> tables;
  for (const auto& row : client_.Query(Cat(R"(
      SELECT prrelid, prrelid::regclass FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
      WHERE pubname = ')",
                                           name_, "'")))
    tables[row[0]] = row[1];
  return tables;
}

// The publication must be older than every change that the slot sends.
void Slot::Create(SqlClient& replication, const std::vector<ServerTable>& tables) const {
  const std::map<std::string, std::string> listed = Tables();
  std::vector<std::string> missing;
  for (const ServerTable& table : tables) {
    if (!listed.contains(table.oid)) missing.push_back(table.from);
  }
  SortUnique(missing);
  if (!missing.empty()) {
    const bool exists =
        !client_.Query(Cat("SELECT 1 FROM pg_publication WHERE pubname = '", name_, "'")).empty();
    const std::string statement =
        exists ? Cat("ALTER PUBLICATION ", name_, " ADD TABLE ", Join(missing))
               : Cat("CREATE PUBLICATION ", name_, " FOR TABLE ", Join(missing),
                     " WITH (publish_via_partition_root = true)");
    const arrow::Status status = Guard([&] { client_.Query(statement); });
    if (!status.ok() && KindOf(status) == ErrorKind::kRefused)
      Refuse(status.message(), "; let the tables' owner run: ", EscapeControls(statement));
    Check(status);
  }
  if (!Look().exists)
    replication.Query(
        Cat("CREATE_REPLICATION_SLOT ", name_, " LOGICAL pgoutput NOEXPORT_SNAPSHOT"));
}

void Slot::Unpublish(const std::string& table) const {
  client_.Query(Cat("ALTER PUBLICATION ", name_, " DROP TABLE ", table));
}

void Slot::Drop() const {
  if (AwaitFree().exists) client_.Query(Cat("SELECT pg_drop_replication_slot('", name_, "')"));
  // One that its tables' owner has made is not ours to drop, and holds nothing back.
  if (!client_
           .Query(Cat(
               "SELECT 1 FROM pg_publication WHERE pg_has_role(pubowner, 'USAGE') AND pubname = '",
               name_, "'"))
           .empty())
    client_.Query(Cat("DROP PUBLICATION ", name_));
}

std::vector<std::string> LeaveSlot(const Context& context, Follower& table) {
  table.Refresh([] { return "UTC"; });
  const FollowOptions& options = table.task().options;
  const std::string source = options.source.empty() ? table.progress().source : options.source;
  std::vector<std::string> dropped;
  if (ServerKindOf(source) == ServerKind::kPostgres) {
    const auto client = ConnectToPostgres(context, ServerUri::Parse(source), /*replicates=*/false);
    const Slot slot(context, *client, Slot::NameFor(std::array{&table}));
    std::map<std::string, std::string> others = slot.Tables();
    const std::string oid = TextIn(table.position(), "relation");
    const auto own = others.extract(oid);
    // A table with no load yet does not know its oid. It is among those of a slot that is named
    // after it, but may have failed to join another's.
    const bool is_among_them = oid.empty() && slot.name() == SlotNamedAfter(table);
    if (others.size() > size_t{is_among_them}) {
      if (own) slot.Unpublish(own.mapped());
    } else {
      if (slot.Look().exists) dropped.push_back(slot.name());
      slot.Drop();
    }
  }
  table.NoteStop();
  return dropped;
}

int64_t BytesHeldBy(const Context& context, const std::string& source, const std::string& slot) {
  const TextRows rows =
      ConnectToPostgres(context, ServerUri::Parse(source), /*replicates=*/false)
          ->Query(
              Cat("SELECT (pg_current_wal_lsn() - restart_lsn)::bigint FROM pg_replication_slots "
                  "WHERE slot_name = '",
                  CheckedSlotName(slot), "'"));
  if (rows.empty() || rows[0][0].empty()) Refuse("the server has dropped the slot, or its log");
  return ParseInteger(rows[0][0]).value_or(0);
}

}  // namespace zipchain
