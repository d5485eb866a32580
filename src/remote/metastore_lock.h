// Hive's exclusive lock on a table.
//
// Iceberg's Java writers take it around a commit, and then send no condition with their change. So
// without it, one that has read the table before a publish could overwrite that publish. It also
// keeps two publishes apart on the metastores that ignore the condition, 2.1 and 3.x.
#pragma once

#include <optional>

#include "remote/thrift_service.h"

namespace zipchain {

class MetastoreLock {
 public:
  // Waits for the lock. A metastore that is not set up for locks gives none to anyone, and then
  // this holds none.
  MetastoreLock(ThriftService& metastore, Thrift database, Thrift table);
  MetastoreLock(const MetastoreLock&) = delete;
  MetastoreLock& operator=(const MetastoreLock&) = delete;
  ~MetastoreLock();

  // Tells the metastore that the holder is alive. Throws if the lock has been taken away.
  void Confirm();

 private:
  bool Request();
  void Await();
  bool IsAcquired();
  std::vector<Thrift> LocksOnTable();
  void ReleaseAbandoned();
  void Release(int64_t id);

  ThriftService& metastore_;
  Thrift database_;
  Thrift table_;
  std::string agent_;  // tells this request from all others, should its reply be lost
  std::optional<int64_t> id_;
};

}  // namespace zipchain
