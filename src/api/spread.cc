#include "zipchain/spread.h"

#include <arrow/record_batch.h>

#include "api/table_impl.h"
#include "base/error.h"
#include "commands/resolution.h"
#include "spread/spread_job.h"

namespace zipchain {

struct SpreadLoad::Impl {
  std::shared_ptr<SpreadJob> job;
};

arrow::Result<SpreadLoad> SpreadLoad::Begin(const Table& table, const arrow::Schema& schema,
                                            const std::string& date, const LoadOptions& options,
                                            const std::string& time_zone) {
  return Guard([&] {
    return SpreadLoad(std::make_shared<Impl>(
        Impl{SpreadJob::Begin(*table.impl_, schema, {{.time_zone = time_zone}, date, options})}));
  });
}

arrow::Result<SpreadLoad> SpreadLoad::Begin(const Request& request, const std::string& time_zone) {
  return Guard([&] {
    const Settings settings = Resolve(CommandNamed("apply").info, request);
    const Invocation call{request, settings,
                          FromSettings(settings, CommonArguments{request.runtime}).runtime};
    auto apply = FromSettings<ApplyArguments>(settings);
    if (apply.show) WrongCall("--show is not for a load through Spark");
    if (!request.rows) WrongCall("a spread load takes rows, and no paths");
    // Spark's times are instants, so its session's zone is only for a table that has none.
    if (apply.input.time_zone.empty() &&
        call.table().log().Head().definition.options.time_zone.empty())
      apply.input.time_zone = time_zone;
    return SpreadLoad(std::make_shared<Impl>(Impl{SpreadJob::Begin(
        call.table(), *request.rows->schema(), {apply.input, apply.date, apply.load})}));
  });
}

std::string SpreadLoad::Serialize() const { return impl_->job->Ticket(); }

arrow::Result<SpreadLoad> SpreadLoad::Deserialize(const std::string& text, const Runtime& runtime) {
  const auto open = [&](const std::string& location) {
    return TableHandle{OpenFileTree(location), Context(runtime)};
  };
  return Guard(
      [&] { return SpreadLoad(std::make_shared<Impl>(Impl{SpreadJob::Resume(text, open)})); });
}

arrow::Result<std::string> SpreadLoad::Scan(int partition, const Rows& rows) const {
  return Guard([&] { return impl_->job->Scan(partition, rows); });
}

arrow::Result<std::string> SpreadLoad::Refold(int range, int ranges) const {
  return Guard([&] { return impl_->job->Refold(range, ranges); });
}

arrow::Result<std::string> SpreadLoad::Fetch(int partition, const Rows& rows) const {
  return Guard([&] { return impl_->job->Fetch(partition, rows); });
}

arrow::Status SpreadLoad::Add(const std::string& report) {
  return Guard([&] { impl_->job->Add(report); });
}

arrow::Result<bool> SpreadLoad::NeedsFetch() const {
  return Guard([&] { return impl_->job->NeedsFetch(); });
}

arrow::Result<std::optional<CommitResult>> SpreadLoad::Commit() {
  return Guard([&] { return impl_->job->Commit(); });
}

}  // namespace zipchain
