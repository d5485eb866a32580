// One process's part in a load that is spread over many. zipchain/spread.h describes the steps.
//
// All that the processes share is the ticket, as text, and files in the table's folder. The driver
// owns the files of the reports that it has added, and removes them unless it commits.
#pragma once

#include "load/job.h"

namespace zipchain {

struct SpreadTicket;

class SpreadJob {
 public:
  using OpenTable = std::function<TableHandle(const std::string& location)>;

  static std::shared_ptr<SpreadJob> Begin(const TableHandle& table, const arrow::Schema& schema,
                                          const LoadRequest& request);
  static std::shared_ptr<SpreadJob> Resume(const std::string& ticket, const OpenTable& open);
  SpreadJob(TableHandle table, std::unique_ptr<SpreadTicket> ticket);
  ~SpreadJob();

  std::string Ticket() const;

  // Each gives a report.
  std::string Scan(int partition, const std::shared_ptr<arrow::RecordBatchReader>& rows) const;
  std::string Refold(int range, int ranges) const;
  std::string Fetch(int partition, const std::shared_ptr<arrow::RecordBatchReader>& rows) const;

  void Add(const std::string& report);
  bool NeedsFetch() const;
  std::optional<CommitResult> Commit();

 private:
  OpenedInput SourceOf(const std::shared_ptr<arrow::RecordBatchReader>& rows) const;

  TableHandle table_;
  std::unique_ptr<SpreadTicket> ticket_;
  LoadJob job_;
  Transaction transaction_;
  StagedFiles scratch_;
};

}  // namespace zipchain
