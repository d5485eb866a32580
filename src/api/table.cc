// The public interface: each call is one of the library's, with its errors turned into values.
#include "zipchain/table.h"

#include <arrow/io/interfaces.h>

#include "api/table_impl.h"
#include "base/error.h"
#include "follow/follow.h"
#include "history/time_text.h"
#include "import/audit.h"
#include "import/import.h"
#include "load/apply.h"
#include "load/init_like.h"
#include "maintenance/maintenance.h"
#include "output/destination.h"
#include "output/file_writer.h"
#include "publish/publish.h"
#include "publish/sql.h"
#include "query/comparison.h"
#include "query/query.h"
#include "report/report.h"
#include "report/survey.h"
#include "table/commands.h"
#include "table/description.h"
#include "table/past_commits.h"

namespace zipchain {
std::string ReleaseVersion() { return ZIPCHAIN_VERSION; }

std::string Printable(const std::string& text) { return EscapeControls(text); }

arrow::Result<int64_t> Write(arrow::RecordBatchReader& rows, const Output& output,
                             const Runtime& runtime) {
  return Guard([&] { return WriteStream(Context(runtime), AsStream(rows), output); });
}

arrow::Result<AuditResult> Audit(const Input& input, const TableOptions& table,
                                 const Runtime& runtime) {
  return Guard([&] { return AuditInput(Context(runtime), input, table); });
}

arrow::Result<Table> Table::Create(const std::string& location, const TableOptions& options,
                                   const Runtime& runtime) {
  return Guard([&] {
    auto impl = std::make_shared<const Impl>(Impl{{OpenFileTree(location), Context(runtime)}});
    InitTable(*impl, options);
    return Table(std::move(impl));
  });
}

arrow::Result<Table> Table::Open(const std::string& location, const Runtime& runtime) {
  return Guard([&] {
    auto impl = std::make_shared<const Impl>(Impl{{OpenFileTree(location), Context(runtime)}});
    impl->log().HeadNumber();
    return Table(std::move(impl));
  });
}

std::string Table::location() const { return impl_->storage->Locate(""); }

arrow::Result<CommitResult> Table::Apply(const Input& input, const std::string& date,
                                         const LoadOptions& options) const {
  return Guard([&] { return zipchain::Apply(*impl_, {input, date, options}); });
}

arrow::Result<BackfillResult> Table::Backfill(
    const Input& input, const DateRange& days, const LoadOptions& options,
    const std::function<void(const CommitResult&)>& on_day, const std::string& date_column) const {
  return Guard(
      [&] { return zipchain::Backfill(*impl_, {input, "", options}, days, date_column, on_day); });
}

arrow::Result<FollowResult> Table::Follow(
    const FollowOptions& options, const std::function<void(const FollowStep&)>& on_step) const {
  return Guard(
      [&] { return zipchain::Follow(impl_->context, {FollowTask("", *impl_, options)}, on_step); });
}

arrow::Result<CommitResult> Table::Rollback(const std::string& to, bool dry_run) const {
  return Guard([&] { return zipchain::Rollback(*impl_, to, dry_run); });
}

arrow::Result<CommitResult> Table::DropLoads(const DropOptions& options) const {
  return Guard([&] { return zipchain::DropLoads(*impl_, options); });
}

arrow::Result<CommitResult> Table::Erase(const EraseOptions& options) const {
  return Guard([&] { return zipchain::Erase(*impl_, options); });
}

arrow::Result<CommitResult> Table::Expire(const std::string& before, bool dry_run) const {
  return Guard([&] { return zipchain::Expire(*impl_, before, dry_run); });
}

arrow::Result<CommitResult> Table::Alter(const AlterOptions& options) const {
  return Guard([&] { return zipchain::Alter(*impl_, options); });
}

arrow::Result<CommitResult> Table::Restore(int64_t commit) const {
  return Guard([&] { return zipchain::Restore(*impl_, commit); });
}

arrow::Result<CommitResult> Table::Rename(const std::string& from, const std::string& to) const {
  return Guard([&] { return RenameColumn(*impl_, from, to); });
}

arrow::Result<Snapshot> Table::At(std::optional<int64_t> commit) const {
  return Guard([&] { return Snapshot(std::make_shared<TableSnapshot>(*impl_, commit)); });
}

arrow::Result<Rows> Table::Read(const ReadOptions& options) const {
  return Guard([&] { return Unwrap(Unwrap(Unwrap(At(options.commit)).Plan(options)).Open()); });
}

arrow::Result<Rows> Table::Diff(const std::string& from, const std::string& to) const {
  return Guard([&] { return Unwrap(Unwrap(At()).Diff(from, to)); });
}

arrow::Result<Rows> Table::Changes(const ChangesOptions& options) const {
  return Guard([&] { return Unwrap(Unwrap(At(options.commit)).Changes(options)); });
}

arrow::Result<Rows> Table::Timeline(const TimelineOptions& options) const {
  return Guard([&] { return Unwrap(Unwrap(At()).Timeline(options)); });
}

arrow::Result<Joined> Table::Join(const Input& facts, const JoinOptions& options) const {
  return Guard([&] { return Unwrap(Unwrap(At()).Join(facts, options)); });
}

arrow::Result<Sides> Table::DiffCommits(int64_t old_commit, int64_t new_commit) const {
  return Guard([&] {
    return CompareCommits(*impl_, Cat(old_commit, "..", new_commit)).AsSides(impl_->context);
  });
}

arrow::Result<Sides> Table::Preview(const Input& input, const std::string& date,
                                    const LoadOptions& options) const {
  return Guard(
      [&] { return PreviewLoad(*impl_, {input, date, options}).compared.AsSides(impl_->context); });
}

arrow::Result<Description> Table::Describe() const {
  return Guard([&] { return zipchain::Describe(impl_->log().Head()); });
}

arrow::Result<std::vector<CommitResult>> Table::Log() const {
  return Guard([&] { return ResultsOfCommits(*impl_); });
}

arrow::Result<int64_t> Table::NewestCommit() const {
  return Guard([&] { return impl_->log().HeadNumber(); });
}

arrow::Result<Stats> Table::Stats() const {
  return Guard([&] { return StatsOf(*impl_); });
}

arrow::Status Table::Report(const ReportOptions& options) const {
  return Guard([&] { WriteText(options.path, ReportOf(*impl_, options.key_values)); });
}

arrow::Result<PublishResult> Table::Publish(const std::string& folder,
                                            const PublishOptions& options) const {
  return Guard([&] { return PublishTo(*impl_, folder, options); });
}

arrow::Result<ImportResult> Table::Import(const Input& input, const ImportOptions& options) const {
  return Guard([&] { return zipchain::Import(*impl_, input, options); });
}

arrow::Result<std::string> Table::Sql(const SqlOptions& options) const {
  return Guard([&] { return GenerateSql(*impl_, options); });
}

arrow::Result<VerifyResult> Table::Verify() const {
  return Guard([&] { return zipchain::Verify(*impl_); });
}

arrow::Result<CommitResult> Table::Compact() const {
  return Guard([&] { return zipchain::Compact(*impl_); });
}

arrow::Result<VacuumResult> Table::Vacuum(const std::string& keep, bool dry_run) const {
  return Guard([&] { return zipchain::Vacuum(*impl_, ParseDuration(keep), dry_run); });
}

}  // namespace zipchain
