#include "zipchain/results.h"

#include <nlohmann/json.hpp>

namespace zipchain {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string Dump(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson WithCounts(OrderedJson json, const Counts& counts) {
  json.update({{"rows", counts.rows},
               {"opened", counts.opened},
               {"closed", counts.closed},
               {"reopened", counts.reopened},
               {"removed", counts.removed},
               {"unchanged", counts.unchanged},
               {"incomplete", counts.incomplete},
               {"late", counts.late},
               {"overwritten", counts.overwritten},
               {"blocked", counts.blocked}});
  return json;
}

OrderedJson Of(const CommitResult& result) {
  return WithCounts({{"commit", result.commit},
                     {"committed", result.committed},
                     {"dry_run", result.dry_run},
                     {"operation", result.operation},
                     {"date", result.date},
                     {"detail", result.detail},
                     {"time", result.time},
                     {"loads_dropped", result.loads_dropped},
                     {"left_to_do", result.left_to_do},
                     {"never_held", result.never_held},
                     {"warnings", result.warnings}},
                    result.counts);
}

OrderedJson Of(const Finding& finding) {
  return {{"kind", finding.kind}, {"count", finding.count}, {"examples", finding.examples}};
}

OrderedJson Of(const LoadStats& load) {
  return {{"date", load.date},
          {"kind", load.kind},
          {"opened", load.opened},
          {"closed", load.closed},
          {"name", load.name}};
}

OrderedJson Of(const ColumnChurn& churn) {
  return {{"column", churn.column}, {"versions", churn.versions}, {"alone", churn.alone}};
}

OrderedJson Of(const PublishResult& result) {
  return {{"commit", result.commit},
          {"rows", result.rows},
          {"written", result.written},
          {"removed", result.removed},
          {"unchanged", result.unchanged},
          {"partitions_due", result.partitions_due},
          {"added_columns", result.added_columns},
          {"left_out_columns", result.left_out_columns},
          {"moved_aside", result.moved_aside},
          {"snapshot", result.snapshot},
          {"deleted", result.deleted},
          {"warnings", result.warnings}};
}

OrderedJson Of(const ColumnDescription& column) {
  return {{"name", column.name},
          {"type", column.type},
          {"role", column.role},
          {"comment", column.comment},
          {"former_names", column.former_names}};
}

OrderedJson Of(const TableStatus& table) {
  return {{"name", table.name},
          {"location", table.location},
          {"exists", table.exists},
          {"commit", table.commit},
          {"last_date", table.last_date},
          {"missing_dates", table.missing_dates},
          {"open_versions", table.open_versions},
          {"closed_versions", table.closed_versions},
          {"due", table.due},
          {"behind", table.behind},
          {"error", table.error}};
}

template <typename T>
OrderedJson Each(const std::vector<T>& items) {
  OrderedJson list = OrderedJson::array();
  for (const T& item : items) list.push_back(Of(item));
  return list;
}

}  // namespace

std::string ErrorToJson(const arrow::Status& status) {
  return Dump({{"error", status.message()},
               {"reason", ReasonOf(status)},
               {"exit_code", static_cast<int>(KindOf(status))}});
}

std::string ToJson(const CommitResult& result) { return Dump(Of(result)); }

std::string ToJson(const std::vector<CommitResult>& log) { return Dump(Each(log)); }

std::string ToJson(const BackfillResult& result) {
  OrderedJson json = WithCounts({{"commit", result.commit}}, result.counts);
  json.update({{"days", Each(result.days)},
               {"skipped", result.skipped},
               {"missing", result.missing},
               {"warnings", result.warnings}});
  return Dump(json);
}

std::string ToJson(const ImportResult& result) {
  OrderedJson json = Of(result);
  json.update({{"loads", result.loads},
               {"repaired", result.repaired},
               {"repair_file", result.repair_file}});
  return Dump(json);
}

std::string ToJson(const VerifyResult& result) {
  return Dump({{"commit", result.commit},
               {"files", result.files},
               {"versions", result.versions},
               {"faults", result.faults},
               {"notices", result.notices}});
}

std::string ToJson(const VacuumResult& result) {
  return Dump({{"commit", result.commit},
               {"committed", result.committed},
               {"dry_run", result.dry_run},
               {"horizon", result.horizon},
               {"bytes", result.bytes},
               {"files", result.files}});
}

std::string ToJson(const PublishResult& result) { return Dump(Of(result)); }

std::string ToJson(const AuditResult& result) {
  return Dump({{"rows", result.rows},
               {"keys", result.keys},
               {"open_versions", result.open_versions},
               {"faults", Each(result.faults)},
               {"notices", Each(result.notices)}});
}

std::string ToJson(const Description& description) {
  const TableOptions& options = description.options;
  return Dump({{"commit", description.commit},
               {"key", options.key},
               {"columns", Each(description.columns)},
               {"types", options.types},
               {"no_compare", options.no_compare},
               {"overwrite", options.overwrite},
               {"drop", options.drop},
               {"part_by", options.part_by},
               {"grain", options.grain},
               {"interval", options.interval},
               {"open_end", options.open_end},
               {"start_column", options.start_column},
               {"end_column", options.end_column},
               {"version_column", options.version_column},
               {"table_comment", options.table_comment},
               {"parts", description.parts},
               {"erased_keys", description.erased_keys},
               {"expired_before", description.expired_before}});
}

std::string ToJson(const NightResult& result) {
  OrderedJson tables = OrderedJson::array();
  for (const TableNight& table : result.tables) {
    tables.push_back({{"name", table.name},
                      {"created", table.created},
                      {"loads", Each(table.loads)},
                      {"publishes", Each(table.publishes)},
                      {"upkeep", table.upkeep},
                      {"warnings", table.warnings},
                      {"error", table.error},
                      {"reason", table.reason},
                      {"exit_code", table.exit_code}});
  }
  return Dump({{"date", result.date},
               {"dry_run", result.dry_run},
               {"exit_code", result.exit_code},
               {"tables", tables}});
}

std::string ToJson(const WarehouseStatus& status) {
  return Dump({{"expect", status.expect}, {"ok", status.ok}, {"tables", Each(status.tables)}});
}

std::string ToJson(const Stats& stats) {
  return Dump({{"commit", stats.commit},
               {"keys", stats.keys},
               {"open_versions", stats.open_versions},
               {"closed_versions", stats.closed_versions},
               {"first_date", stats.first_date},
               {"last_date", stats.last_date},
               {"missing_dates", stats.missing_dates},
               {"loads", Each(stats.loads)},
               {"churn", Each(stats.churn)},
               {"churn_sampled", stats.churn_sampled},
               {"bytes_stored", stats.bytes_stored},
               {"estimated_bytes_latest_only", stats.estimated_bytes_latest_only},
               {"estimated_bytes_daily_copies", stats.estimated_bytes_daily_copies}});
}

}  // namespace zipchain
