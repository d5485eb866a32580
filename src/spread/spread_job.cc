#include "spread/spread_job.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>

#include "base/error.h"
#include "bind/columns.h"
#include "input/formats.h"
#include "load/option_checks.h"
#include "options/arguments.h"
#include "spread/report_json.h"

namespace zipchain {

// What passes between the driver and the workers. It is never stored.
struct SpreadReport {
  StagedLoad staged;
  SpilledCandidates candidates;
  std::vector<SpillFile> unwritten;
  std::vector<SpillFile> deferred;
};

struct SpreadTicket {
  std::string location;
  int64_t commit = 0;
  std::string schema;
  Settings options;  // those of apply
  SpreadReport so_far;
};

void Fields(auto& io, Is<SpreadReport> auto& report) {
  io("staged", report.staged);
  io("candidates", report.candidates);
  io("unwritten", report.unwritten);
  io("deferred", report.deferred);
}

void Fields(auto& io, Is<SpreadTicket> auto& ticket) {
  io("location", ticket.location);
  io("commit", ticket.commit);
  io("schema", ticket.schema);
  io("options", ticket.options);
  io("so_far", ticket.so_far);
}

namespace {

constexpr const char* kInputName = "the input";

// Of tickets, reports and spills. Any change to one of them needs a new number.
constexpr int kTicketVersion = 4;

std::string Versioned(Json json) {
  json["version"] = kTicketVersion;
  return json.dump();
}

Json OfThisVersion(const std::string& text) {
  Json json = Json::parse(text);
  if (const int version = json.at("version"); version != kTicketVersion) {
    WrongCall("a step of the load speaks version ", version, ", and this zipchain version ",
              kTicketVersion, "; install the same zipchain on the driver and on every worker");
  }
  return json;
}

int64_t OffsetOf(int partition) { return int64_t{partition} << 32; }

LoadJob JobOf(const TableHandle& table, const SpreadTicket& ticket) {
  const auto apply = FromSettings<ApplyArguments>(ticket.options);
  const auto layer = LayerOf(apply.input);
  const SourceTraits traits = layer ? TraitsOfFormat(apply.input) : SourceTraits();
  CheckLoadOptions(apply.load, traits);
  RequireOptionsTaken(apply.input, {});
  arrow::io::BufferReader bytes(
      arrow::Buffer::FromString(Unwrap(arrow::util::base64_decode(ticket.schema))));
  arrow::ipc::DictionaryMemo memo;
  InputUnit whole{.name = kInputName,
                  .columns = Unwrap(arrow::ipc::ReadSchema(&bytes, &memo))->fields()};
  NameColumns(whole, apply.input.columns);
  if (layer) layer(whole);
  return {table,
          table.log().Entry(ticket.commit),
          {apply.input, apply.date, apply.load},
          traits,
          {whole}};
}

std::string Deliver(const SpreadReport& report, StagedFiles& staging) {
  staging.Sync();
  staging.Keep();
  return Versioned(report);
}

}  // namespace

SpreadJob::SpreadJob(TableHandle table, std::unique_ptr<SpreadTicket> ticket)
    : table_(std::move(table)),
      ticket_(std::move(ticket)),
      job_(JobOf(table_, *ticket_)),
      transaction_(table_, table_.log().Entry(ticket_->commit)),
      scratch_(table_.storage, ticket_->commit + 1) {}

SpreadJob::~SpreadJob() = default;

std::shared_ptr<SpreadJob> SpreadJob::Begin(const TableHandle& table, const arrow::Schema& schema,
                                            const LoadRequest& request) {
  const std::string bytes = Unwrap(arrow::ipc::SerializeSchema(schema))->ToString();
  return std::make_shared<SpreadJob>(
      table,
      std::make_unique<SpreadTicket>(SpreadTicket{
          table.storage->Locate(""), table.log().HeadNumber(), arrow::util::base64_encode(bytes),
          ToSettings(ApplyArguments{request.date, request.options, request.input})}));
}

std::shared_ptr<SpreadJob> SpreadJob::Resume(const std::string& ticket, const OpenTable& open) {
  auto parsed = std::make_unique<SpreadTicket>(OfThisVersion(ticket).get<SpreadTicket>());
  TableHandle table = open(parsed->location);
  return std::make_shared<SpreadJob>(std::move(table), std::move(parsed));
}

std::string SpreadJob::Ticket() const { return Versioned(*ticket_); }

OpenedInput SpreadJob::SourceOf(const std::shared_ptr<arrow::RecordBatchReader>& rows) const {
  auto apply = FromSettings<ApplyArguments>(ticket_->options);
  apply.input.stream = rows;
  return {table_.context, apply.input,
          HintsOfLoad(table_, job_.state(), {apply.input, apply.date, apply.load}), true};
}

std::string SpreadJob::Scan(int partition,
                            const std::shared_ptr<arrow::RecordBatchReader>& rows) const {
  StagedFiles staging(table_.storage, ticket_->commit + 1);
  Candidates candidates(table_.context, &staging);
  RowsWriter writer(table_.context, staging, job_.state().definition.columns);
  SpreadReport report{job_.Scan(SourceOf(rows), OffsetOf(partition), job_.ChecklistFor(false).get(),
                                candidates, writer, staging)};
  if (report.staged.tally.counts.rows >= OffsetOf(1))
    Refuse("partition ", partition, " of the input has too many rows; split it further");
  // A later, empty partition must not pass for input that has changed.
  report.staged.end = job_.state().next_row + OffsetOf(partition + 1);
  report.staged.rows = writer.Finish();
  report.candidates = candidates.SpillAll();
  return Deliver(report, staging);
}

std::string SpreadJob::Refold(int range, int ranges) const {
  if (range < 0 || range >= ranges) WrongCall("there is no range ", range, " of ", ranges);
  const Context& context = table_.context;
  StagedFiles staging(table_.storage, ticket_->commit + 1);
  Candidates candidates(context, &staging, ticket_->so_far.candidates);
  candidates.Seal();
  PendingWork pending(context, &staging);
  SpreadReport report{job_.Refold(ticket_->so_far.staged, candidates, nullptr,
                                  SubRange(kFullRange, range, ranges), staging, pending)};
  report.unwritten = pending.unwritten.SpillAll();
  report.deferred = pending.deferred.SpillAll();
  return Deliver(report, staging);
}

std::string SpreadJob::Fetch(int partition,
                             const std::shared_ptr<arrow::RecordBatchReader>& rows) const {
  const SpreadReport& so_far = ticket_->so_far;
  StagedFiles staging(table_.storage, ticket_->commit + 1);
  if (!so_far.staged.tally.conflict.empty()) {
    job_.BlameConflict(so_far.staged, SourceOf(rows), OffsetOf(partition));
    return Deliver({}, staging);
  }
  RecordSorter<UnwrittenRow> unwritten(table_.context, table_.context.memory().side_sort(),
                                       &staging, so_far.unwritten);
  unwritten.Seal();
  return Deliver(
      {job_.Fetch(so_far.staged, SourceOf(rows), OffsetOf(partition), unwritten, staging, staging)},
      staging);
}

void SpreadJob::Add(const std::string& report) {
  const SpreadReport added = OfThisVersion(report);
  const auto adopt = [](StagedFiles& staging, const auto& files) {
    for (const FileRef& file : files) staging.Adopt(file.name);
  };
  adopt(transaction_.staging(), added.staged.rows);
  adopt(transaction_.staging(), added.staged.statements);
  adopt(transaction_.staging(), added.staged.ends);
  adopt(scratch_, added.candidates.Files());
  adopt(scratch_, added.unwritten);
  adopt(scratch_, added.deferred);
  adopt(scratch_, added.staged.provisional);

  SpreadReport& so_far = ticket_->so_far;
  so_far.staged.Add(added.staged);
  so_far.candidates.Add(added.candidates);
  Append(so_far.unwritten, added.unwritten);
  Append(so_far.deferred, added.deferred);
}

bool SpreadJob::NeedsFetch() const {
  const StagedLoad& staged = ticket_->so_far.staged;
  return !staged.tally.conflict.empty() ||
         (job_.Accept(staged, kInputName) && staged.tally.unwritten > 0);
}

std::optional<CommitResult> SpreadJob::Commit() {
  StagedLoad& staged = ticket_->so_far.staged;
  const bool in_order = std::ranges::is_sorted(
      staged.statements, {}, [](const RunFile& file) { return file.hashes.least; });
  if (!in_order) WrongCall("the reports of the ranges were not added in order");
  if (job_.Accept(staged, kInputName)) {
    RecordSorter<DeferredRecord> deferred(table_.context, 0, &scratch_, ticket_->so_far.deferred);
    deferred.Seal();
    job_.Complete(staged, deferred, transaction_.staging(), scratch_);
  }
  return job_.Commit(staged, job_.Accept(staged, kInputName), transaction_);
}

}  // namespace zipchain
