// A load whose input is spread over many processes, such as Spark's executors.
//
// The driver begins it and sends it, serialized, to the workers of each step. Each worker returns a
// short report, which the driver adds. Key hashes pass between steps as files in the table's
// folder, and rows never move. A step may be run twice, or killed: only the files in the reports
// that were added are committed, and vacuum removes the others.
//
//   1. Scan each partition of the input.
//   2. Refold each range of key hash, and add the reports in the order of the ranges.
//   3. If NeedsFetch, Fetch each partition, which must give the same rows in the same order as
//   before.
//   4. Commit. If partial rows must be completed, the driver reads the rows for that here.
#pragma once

#include <optional>

#include "zipchain/commands.h"
#include "zipchain/export.h"
#include "zipchain/table.h"

namespace zipchain {

class ZIPCHAIN_API SpreadLoad {
 public:
  static arrow::Result<SpreadLoad> Begin(const Table& table, const arrow::Schema& schema,
                                         const std::string& date, const LoadOptions& options,
                                         const std::string& time_zone = "");

  // Begins the load that a request for `apply` describes. Its rows give only their schema, and
  // `time_zone` counts if its options name none.
  static arrow::Result<SpreadLoad> Begin(const Request& request, const std::string& time_zone);

  std::string Serialize() const;
  static arrow::Result<SpreadLoad> Deserialize(const std::string& text,
                                               const Runtime& runtime = {});

  // For workers. A partition holds fewer than 2^32 rows.
  arrow::Result<std::string> Scan(int partition, const Rows& rows) const;
  arrow::Result<std::string> Refold(int range, int ranges) const;
  arrow::Result<std::string> Fetch(int partition, const Rows& rows) const;

  // For the driver. Its files go when it does, unless they were committed.
  arrow::Status Add(const std::string& report);
  arrow::Result<bool> NeedsFetch() const;
  // Gives nothing if another writer was first; the load must then begin again.
  arrow::Result<std::optional<CommitResult>> Commit();

 private:
  struct Impl;
  explicit SpreadLoad(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

}  // namespace zipchain
