// One try at a load, in the steps that can be spread over processes: scan the input, refold ranges
// of key hash, fetch the rows that the scan did not write, complete partial rows, and commit.
//
// `staging` takes what is to be committed, and `scratch` what only these steps need. The steps that
// read the input are in job_reading.cc.
#pragma once

#include "load/refold/completer.h"
#include "load/refold/refold.h"
#include "load/scan/row_reader.h"
#include "load/staged_load.h"
#include "table/rows/rows_file_writer.h"

namespace zipchain {

struct LoadRequest {
  Input input;
  std::string date;
  LoadOptions options;
  bool skips_loaded_parts = false;  // and does not compare them
  // These three are stored with the load.
  uint64_t input_fingerprint = 0;
  uint64_t settings_fingerprint = 0;
  SourcePosition position;
  // When the changes were read, in UTC. At a grain finer than a day their rows are stated then.
  std::optional<Instant> read_at;
  // Is given the state of each try, and throws if the input does not go on from there.
  std::function<void(const TableState&)> require_base;
  // A dry run that would commit shows it the table and what that would become, whose new files are
  // there during the call.
  std::function<void(const TableState& before, const TableState& after)> preview;
};

[[noreturn]] void InputChanged();

// What the readers of a load's input must know. Refuses a bad date or zone, before any is read.
TableHints HintsOfLoad(const TableHandle& table, const TableState& state,
                       const LoadRequest& request);

class LoadJob {
 public:
  // `files` gives the columns of the whole input.
  LoadJob(TableHandle table, TableState base, LoadRequest request, SourceTraits traits,
          const std::vector<InputUnit>& files);

  // With the columns that the load brings.
  const TableState& state() const { return state_; }
  // --max-change tells which columns changed from the rows, so its dry run writes them too. So does
  // a preview.
  bool writes() const {
    return (!request_.options.dry_run || request_.options.max_change || request_.preview) &&
           !plan_.is_rerun();
  }

  // The rows in force, if the input mostly repeats them and they fit in memory. Rows can be ticked
  // off it only if one process scans and refolds the whole input, which `is_alone` says.
  std::unique_ptr<Checklist> ChecklistFor(bool is_alone) const;

  // `offset` is added to the ordinals of a source that is one partition of the input.
  StagedLoad Scan(const OpenedInput& source, int64_t offset, Checklist* checklist,
                  Candidates& candidates, RowsWriter& rows, StagedFiles& scratch) const;
  // Adds the rows whose ticks are in doubt to the candidates.
  void Rescan(const OpenedInput& source, Checklist& checklist, Candidates& candidates) const;

  StagedLoad Refold(const StagedLoad& scanned, const Candidates& candidates, Checklist* checklist,
                    SortKeyRange range, StagedFiles& staging, PendingWork& pending) const;

  // Whether the load is to be committed. Refuses what breaks a rule.
  bool Accept(const StagedLoad& staged, const std::string& input) const;

  // Refuses the load if a row of the conflict is in this source.
  void BlameConflict(const StagedLoad& staged, const OpenedInput& source, int64_t offset) const;

  StagedLoad Fetch(const StagedLoad& staged, const OpenedInput& source, int64_t offset,
                   const RecordSorter<UnwrittenRow>& unwritten, StagedFiles& staging,
                   StagedFiles& scratch) const;
  // After it the load must be accepted once more.
  void Complete(StagedLoad& staged, const RecordSorter<DeferredRecord>& deferred,
                StagedFiles& staging, StagedFiles& scratch) const;

  // Returns nothing if another writer was first.
  std::optional<CommitResult> Commit(const StagedLoad& staged, bool accepted,
                                     Transaction& transaction) const;

 private:
  // These two are with the parts that the scan met.
  TableState StateAfter(const StagedLoad& scanned) const;
  LoadPlan PlanFor(const StagedLoad& staged) const;
  // Of the rows that have no time of their own.
  Instant instant() const {
    return taken_at_.value_or(read_at_.value_or(state_.time_model().InstantOfDate(date_)));
  }
  // Whether most rows of the input repeat what is in force, and so are not worth decoding.
  bool mostly_repeats() const {
    const LoadOptions& options = request_.options;
    return writes() && state_.versions > 0 &&
           (options.kind == LoadKind::kSnapshot || options.skip_unchanged);
  }
  LoadPlan PlanOf(std::vector<std::string> parts) const;
  RowReader ReaderOf(const OpenedInput& source) const;
  Batch AsVersions(const StatedRows& rows, std::vector<Array> values, RowId first,
                   std::span<const int32_t> picks) const;

  TableHandle table_;
  bool had_zone_;
  TableState state_;
  LoadRequest request_;
  SourceTraits traits_;
  Instant date_;
  Zone zone_;  // for the options; each source has its own copy
  std::optional<Instant> taken_at_;
  std::optional<Instant> read_at_;
  std::optional<TimedSnapshot> timed_;
  CommitResult columns_;   // what it does to them
  std::vector<Load> met_;  // the loads that the plan must see
  PartChoice parts_;
  LoadPlan plan_;  // as far as it is known before the scan
  bool follows_a_load_ = false;
};

}  // namespace zipchain
