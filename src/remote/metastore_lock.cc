#include "remote/metastore_lock.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "base/context.h"
#include "remote/socket.h"

namespace zipchain {
namespace {

// The numbers of fields and of enums' values in hive_metastore.thrift.
constexpr int32_t kExclusiveLock = 3;
constexpr int32_t kTableLevel = 2;
constexpr int32_t kOutsideTransaction = 6;
constexpr int64_t kAcquired = 1;
constexpr int16_t kLockId = 1;
constexpr int16_t kLockState = 2;
constexpr int16_t kLockHeartbeat = 8;
constexpr int16_t kLockAgent = 13;

constexpr std::string_view kAgentPrefix = "zipchain-";
// As long as Iceberg's own writers wait.
constexpr std::chrono::minutes kLongestLockWait(3);
// A live publish gives a heartbeat before each call, and gives up on a call after this long.
constexpr int64_t kAbandonedAfterMs = 60'000;

Thrift LockArgument(int64_t id) {
  return Thrift::Struct({{1, Thrift::Struct({{kLockId, Thrift::Int64(id)}})}});
}

}  // namespace

MetastoreLock::MetastoreLock(ThriftService& metastore, Thrift database, Thrift table)
    : metastore_(metastore),
      database_(std::move(database)),
      table_(std::move(table)),
      agent_(Cat(kAgentPrefix, Hex(RandomBits()))) {
  try {
    if (!Request()) Await();
  } catch (const std::exception&) {
    if (id_) BestEffort([&] { Release(*id_); });
    throw;
  }
}

MetastoreLock::~MetastoreLock() {
  if (id_) BestEffort([&] { Release(*id_); });
}

// Gives whether there is nothing to wait for.
bool MetastoreLock::Request() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string& user = metastore_.user();
  const Thrift component = Thrift::Struct({{1, Thrift::Int32(kExclusiveLock)},
                                           {2, Thrift::Int32(kTableLevel)},
                                           {3, database_},
                                           {4, table_},
                                           {6, Thrift::Int32(kOutsideTransaction)}});
  const Thrift request = Thrift::Struct({{1, Thrift::Structs({component})},
                                         {3, Thrift::String(user.empty() ? "zipchain" : user)},
                                         {4, Thrift::String(host.data())},
                                         {5, Thrift::String(agent_)}});
  const auto reply = Guard([&] { return metastore_.Call("lock", Thrift::Struct({{1, request}})); });
  if (reply.ok() && (*reply)[0]) {
    id_ = (*reply)[0][kLockId].ToNumber();
    return (*reply)[0][kLockState].ToNumber() == kAcquired;
  }
  try {
    for (const Thrift& lock : LocksOnTable()) {
      if (lock[kLockAgent].bytes == agent_) id_ = lock[kLockId].ToNumber();
    }
  } catch (const TimedOut&) {
    throw;
  } catch (const Error&) {
    // A metastore that cannot keep locks answers both calls with an exception, or by hanging up.
    return true;
  }
  if (id_) return false;
  Fail("the metastore at ", metastore_.address(), " gives no lock on the table",
       reply.ok() ? "" : ": " + reply.status().message());
}

void MetastoreLock::Await() {
  const auto began = std::chrono::steady_clock::now();
  for (int tries = 0; !IsAcquired(); ++tries) {
    if (std::chrono::steady_clock::now() - began > kLongestLockWait) {
      Fail("another writer has held Hive's lock on ", Quoted(database_.bytes + "." + table_.bytes),
           " for ", kLongestLockWait.count(), " minutes; see SHOW LOCKS, and publish again");
    }
    ReleaseAbandoned();
    std::this_thread::sleep_for(std::chrono::milliseconds(50 << std::min(tries, 5)));
  }
}

bool MetastoreLock::IsAcquired() {
  const Thrift reply = metastore_.Call("check_lock", LockArgument(id_.value_or(0)));
  if (!reply[0]) Fail("the metastore at ", metastore_.address(), " has taken back its lock");
  return reply[0][kLockState].ToNumber() == kAcquired;
}

void MetastoreLock::Confirm() {
  if (id_) Await();
}

std::vector<Thrift> MetastoreLock::LocksOnTable() {
  const Thrift request = Thrift::Struct({{1, database_}, {2, table_}});
  return metastore_.Call("show_locks", Thrift::Struct({{1, request}}))[0][1].items;
}

// Many metastores never time a lock out, so that of a killed publish would stay for good. The
// heartbeat of this request is the metastore's time now.
void MetastoreLock::ReleaseAbandoned() {
  const std::vector<Thrift> locks = LocksOnTable();
  int64_t now = 0;
  for (const Thrift& lock : locks) now = std::max(now, lock[kLockHeartbeat].ToNumber());
  for (const Thrift& lock : locks) {
    if (lock[kLockAgent].bytes.starts_with(kAgentPrefix) &&
        now - lock[kLockHeartbeat].ToNumber() > kAbandonedAfterMs)
      Release(lock[kLockId].ToNumber());
  }
}

void MetastoreLock::Release(int64_t id) { metastore_.Call("unlock", LockArgument(id)); }

}  // namespace zipchain
