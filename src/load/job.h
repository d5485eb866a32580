// One try at a load, in the steps that can be spread over processes: scan the input, refold ranges
// of key hash, fetch the rows that the scan did not write, and commit.
#pragma once

#include "load/refold.h"
#include "load/row_reader.h"
#include "table/span_writer.h"

namespace zipchain {

// What the steps so far have found and written.
struct StagedLoad {
  RowId end = 0;  // of the row ids that the input has used
  Bounds<Instant> instants;
  RefoldTally tally;
  int64_t fetched = 0;
  std::vector<SpanFile> rows;
  IndexRun statements;  // ranges must be added in order
  std::vector<SpanFile> ends;

  void Add(const StagedLoad& other);
};

struct LoadRequest {
  Input input;
  std::string date;
  LoadOptions options;
};

class LoadJob {
 public:
  // `files` gives the columns of the whole input.
  LoadJob(TableHandle table, TableState base, LoadRequest request,
          const std::vector<InputFile>& files);

  // With the columns that the load brings.
  const TableState& state() const { return state_; }
  bool writes() const { return !request_.options.dry_run && !plan_.only_compares; }

  // `offset` is added to the ordinals of a source that is one part of the input.
  StagedLoad Scan(const OpenedInput& source, int64_t offset, Candidates& candidates,
                  RowsWriter& rows) const;

  StagedLoad Refold(const StagedLoad& scanned, const Candidates& candidates, PlaceRange range,
                    StagedFiles& staging, RecordSorter<UnwrittenRow>& unwritten) const;

  // Whether the load is to be committed. Refuses what breaks a rule.
  bool Accept(const StagedLoad& staged, const std::string& input) const;

  // Refuses the load if a row of the conflict is in this source.
  void BlameConflict(const StagedLoad& staged, const OpenedInput& source, int64_t offset) const;

  StagedLoad Fetch(const StagedLoad& staged, const OpenedInput& source, int64_t offset,
                   const RecordSorter<UnwrittenRow>& unwritten, StagedFiles& staging) const;

  // Returns nothing if another writer was first.
  std::optional<CommitResult> Commit(const StagedLoad& staged, bool accepted,
                                     Transaction& transaction) const;

 private:
  LoadPlan PlanFor(const StagedLoad& staged) const;
  RowReader ReaderOf(const OpenedInput& source) const;
  Batch AsVersions(const StatedRows& rows, RowId first, std::span<const int32_t> picks) const;
  void CheckLosses(const LoadPlan& plan, const RefoldTally& tally, const std::string& input) const;

  TableHandle table_;
  TableState state_;
  LoadRequest request_;
  Instant date_;
  LoadPlan plan_;
};

// Carries out a plan on the state: its loads, counts and files.
void Enact(const TableHandle& table, const LoadPlan& plan, const StagedLoad& staged,
           TableState& state, StagedFiles& staging);

}  // namespace zipchain
