// One try at a load, in the steps that can be spread over processes: scan the input, refold ranges
// of key hash, fetch the rows that the scan did not write, and commit.
#pragma once

#include "load/refold.h"
#include "load/row_reader.h"
#include "table/span_writer.h"

namespace zipchain {

// What the steps so far have found and written.
struct Staged {
  RowId end = 0;  // of the row ids that the input has used
  Bounds<Instant> instants;
  Tally tally;
  int64_t fetched = 0;
  std::vector<SpanFile> rows;
  Run statements;  // ranges must be added in order
  std::vector<SpanFile> ends;

  void Add(const Staged& other);
};

struct Request {
  Input input;
  std::string date;
  LoadOptions options;
};

class LoadJob {
 public:
  // `files` gives the columns of the whole input.
  LoadJob(Store store, State base, Request request, const std::vector<InputFile>& files);

  // With the columns that the load brings.
  const State& state() const { return state_; }
  bool writes() const { return !request_.options.dry_run && !plan_.only_compares; }

  // `offset` is added to the ordinals of a source that is one part of the input.
  Staged Scan(const Source& source, int64_t offset, StatementSorter& candidates,
              RowsWriter& rows) const;

  Staged Refold(const Staged& scanned, const StatementSorter& candidates, HashRange range,
                Staging& staging, StatementSorter& unwritten) const;

  // Whether the load is to be committed. Refuses what breaks a rule.
  bool Accept(const Staged& staged, const std::string& input) const;

  // Refuses the load if a row of the conflict is in this source.
  void BlameConflict(const Staged& staged, const Source& source, int64_t offset) const;

  Staged Fetch(const Staged& staged, const Source& source, int64_t offset,
               const StatementSorter& unwritten, Staging& staging) const;

  // Returns nothing if another writer was first.
  std::optional<CommitResult> Commit(const Staged& staged, bool accepted,
                                     Transaction& transaction) const;

 private:
  Plan PlanFor(const Staged& staged) const;
  RowReader ReaderOf(const Source& source) const;
  Batch AsVersions(const StatedRows& rows, RowId first, std::span<const int32_t> picks) const;
  void CheckLosses(const Plan& plan, const Tally& tally, const std::string& input) const;

  Store store_;
  State state_;
  Request request_;
  Instant date_;
  Plan plan_;
};

// Carries out a plan on the state: its loads, counts and files.
void Enact(const Store& store, const Plan& plan, const Staged& staged, State& state,
           Staging& staging);

}  // namespace zipchain
