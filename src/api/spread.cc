#include "zipchain/spread.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>

#include "api/table_impl.h"
#include "base/error.h"
#include "load/columns.h"
#include "load/job.h"
#include "table/state_json.h"

namespace zipchain {

// What passes between the driver and the workers. It is never stored.
struct SpreadReport {
  StagedLoad staged;
  std::vector<IndexRun> candidates;
  std::vector<IndexRun> unwritten;
};

struct SpreadTicket {
  std::string location;
  int64_t commit = 0;
  std::string schema;
  std::string date;
  std::string time_zone;
  LoadOptions options;
  SpreadReport so_far;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadOptions, kind, rerun, delete_when, time_column, order_by,
                                   skip_unchanged, evolve, max_delete, dry_run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefoldTally, counts, statements, digest, versions, open_versions,
                                   before_snapshot, snapshot_deletes, lost, unwritten, conflict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StagedLoad, end, instants, tally, fetched, rows, statements,
                                   ends)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpreadReport, staged, candidates, unwritten)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpreadTicket, location, commit, schema, date, time_zone, options,
                                   so_far)

namespace {

constexpr const char* kInputName = "the input";

int64_t OffsetOf(int part) { return int64_t{part} << 32; }

LoadJob JobOf(const TableHandle& table, const SpreadTicket& ticket) {
  CheckLoadOptions(ticket.options, false);
  arrow::io::BufferReader bytes(
      arrow::Buffer::FromString(Unwrap(arrow::util::base64_decode(ticket.schema))));
  arrow::ipc::DictionaryMemo memo;
  InputFile whole{.name = kInputName,
                  .columns = Unwrap(arrow::ipc::ReadSchema(&bytes, &memo))->fields()};
  NameColumns(whole, {});
  return {table,
          ReadEntry(*table.storage, ticket.commit),
          {{.time_zone = ticket.time_zone}, ticket.date, ticket.options},
          {whole}};
}

std::string Deliver(const SpreadReport& report, StagedFiles& staging) {
  staging.Sync();
  staging.Keep();
  return Json(report).dump();
}

}  // namespace

struct SpreadLoad::Impl {
  Impl(TableHandle handle, SpreadTicket given)
      : table(std::move(handle)),
        ticket(std::move(given)),
        job(JobOf(table, ticket)),
        transaction(table, ReadEntry(*table.storage, ticket.commit)),
        scratch(table.storage, ticket.commit + 1) {}

  OpenedInput SourceOf(const Rows& rows) const {
    return {table.context, {.stream = rows}, HintsOf(job.state().definition), true};
  }

  TableHandle table;
  SpreadTicket ticket;
  LoadJob job;
  Transaction transaction;
  StagedFiles scratch;
};

arrow::Result<SpreadLoad> SpreadLoad::Begin(const Table& table, const arrow::Schema& schema,
                                            const std::string& date, const LoadOptions& options,
                                            const std::string& time_zone) {
  return Guard([&] {
    const std::string bytes = Unwrap(arrow::ipc::SerializeSchema(schema))->ToString();
    SpreadTicket ticket{table.location(),
                        ListCommits(*table.impl_->storage).back(),
                        arrow::util::base64_encode(bytes),
                        date,
                        time_zone,
                        options};
    return SpreadLoad(std::make_shared<Impl>(*table.impl_, std::move(ticket)));
  });
}

std::string SpreadLoad::Serialize() const { return Json(impl_->ticket).dump(); }

arrow::Result<SpreadLoad> SpreadLoad::Deserialize(const std::string& text, const Runtime& runtime) {
  return Guard([&] {
    const SpreadTicket ticket = Json::parse(text);
    return SpreadLoad(std::make_shared<Impl>(
        TableHandle{OpenFileTree(ticket.location), Context(runtime)}, ticket));
  });
}

arrow::Result<std::string> SpreadLoad::Scan(int part, const Rows& rows) const {
  return Guard([&] {
    const TableHandle& table = impl_->table;
    StagedFiles staging(table.storage, impl_->ticket.commit + 1);
    StatementSorter candidates(table.context, staging);
    RowsWriter writer(table.context, staging, impl_->job.state().definition.columns);
    SpreadReport report{impl_->job.Scan(impl_->SourceOf(rows), OffsetOf(part), candidates, writer)};
    if (report.staged.tally.counts.rows >= OffsetOf(1))
      Refuse("part ", part, " of the input has too many rows; split it further");
    // A later, empty part must not pass for input that has changed.
    report.staged.end = impl_->job.state().next_row + OffsetOf(part + 1);
    report.staged.rows = writer.Finish();
    report.candidates = candidates.SpillAll();
    return Deliver(report, staging);
  });
}

arrow::Result<std::string> SpreadLoad::Refold(int range, int ranges) const {
  return Guard([&] {
    if (range < 0 || range >= ranges) WrongCall("there is no range ", range, " of ", ranges);
    const TableHandle& table = impl_->table;
    const SpreadReport& so_far = impl_->ticket.so_far;
    StagedFiles staging(table.storage, impl_->ticket.commit + 1);
    StatementSorter candidates(table.context, staging, so_far.candidates);
    candidates.Seal();
    StatementSorter unwritten(table.context, staging);
    SpreadReport report{impl_->job.Refold(so_far.staged, candidates,
                                          PartOf(kAllHashes, range, ranges), staging, unwritten)};
    report.unwritten = unwritten.SpillAll();
    return Deliver(report, staging);
  });
}

arrow::Result<std::string> SpreadLoad::Fetch(int part, const Rows& rows) const {
  return Guard([&] {
    const TableHandle& table = impl_->table;
    const SpreadReport& so_far = impl_->ticket.so_far;
    StagedFiles staging(table.storage, impl_->ticket.commit + 1);
    if (!so_far.staged.tally.conflict.empty()) {
      impl_->job.BlameConflict(so_far.staged, impl_->SourceOf(rows), OffsetOf(part));
      return Deliver({}, staging);
    }
    StatementSorter unwritten(table.context, staging, so_far.unwritten);
    unwritten.Seal();
    return Deliver({impl_->job.Fetch(so_far.staged, impl_->SourceOf(rows), OffsetOf(part),
                                     unwritten, staging)},
                   staging);
  });
}

arrow::Status SpreadLoad::Add(const std::string& report) {
  return Guard([&] {
    const SpreadReport added = Json::parse(report);
    const auto adopt = [](StagedFiles& staging, const auto& files) {
      for (const FileRef& file : files) staging.Adopt(file.name);
    };
    adopt(impl_->transaction.staging(), added.staged.rows);
    adopt(impl_->transaction.staging(), added.staged.statements);
    adopt(impl_->transaction.staging(), added.staged.ends);
    for (const IndexRun& run : added.candidates) adopt(impl_->scratch, run);
    for (const IndexRun& run : added.unwritten) adopt(impl_->scratch, run);
    SpreadReport& so_far = impl_->ticket.so_far;
    so_far.staged.Add(added.staged);
    Append(so_far.candidates, added.candidates);
    Append(so_far.unwritten, added.unwritten);
  });
}

arrow::Result<bool> SpreadLoad::NeedsFetch() const {
  return Guard([&] {
    const StagedLoad& staged = impl_->ticket.so_far.staged;
    return !staged.tally.conflict.empty() || (impl_->job.Accept(staged, kInputName) &&
                                              impl_->job.writes() && staged.tally.unwritten > 0);
  });
}

arrow::Result<std::optional<CommitResult>> SpreadLoad::Commit() {
  return Guard([&] {
    const StagedLoad& staged = impl_->ticket.so_far.staged;
    const bool in_order = std::ranges::is_sorted(
        staged.statements, {}, [](const RunFile& file) { return file.hashes.least; });
    if (!in_order) WrongCall("the reports of the ranges were not added in order");
    return impl_->job.Commit(staged, impl_->job.Accept(staged, kInputName), impl_->transaction);
  });
}

}  // namespace zipchain
