#include "commands/many_tables.h"

#include "base/error.h"
#include "commands/replies.h"
#include "maintenance/maintenance.h"
#include "warehouse/warehouse.h"

namespace zipchain {
namespace {

// Tells of each table as it ends, or with `events` of each step.
Reply Streamed(const Invocation& call, bool events,
               const std::function<NightResult(const NightListener&)>& work) {
  const auto& tell = call.request.on_step;
  NightListener listener;
  if (tell && events) {
    listener.on_step = [&](const NightStep& step) {
      tell({.json = ToJson(step), .text = ToJson(step) + "\n"});
    };
  } else if (tell && !call.wants_json()) {
    listener.on_table = [&](const NightResult& night, size_t table) {
      tell({.json = ToJson(night.tables[table]), .text = LineOf(night, table)});
    };
  }
  Reply reply = ReplyOf(call, work(listener));
  if (tell && !call.wants_json()) reply.text.clear();
  return reply;
}

}  // namespace

Reply RunWarehouse(const Invocation& call, const RunArguments& given) {
  return Streamed(call, given.events, [&](const NightListener& listener) {
    return Night(given.warehouse, given.night, call.runtime, listener, InfosOfCommands());
  });
}

Reply RunStatus(const Invocation& call, const StatusArguments& given) {
  const bool for_prometheus = given.format == kPrometheus;
  if (for_prometheus && call.wants_json()) WrongCall("give only one of --format and --json");
  const WarehouseStatus status =
      StatusOfTables(given.paths, given.expect, Context(call.runtime), InfosOfCommands());
  Reply reply = ReplyOf(call, status);
  if (for_prometheus) reply.text = ToPrometheus(status);
  return reply;
}

Reply RunErase(const Invocation& call, EraseArguments given) {
  if (given.subject.empty()) {
    given.erase.keys = call.WithRows(given.erase.keys);
    return ReplyOf(call, Erase(call.table(), given.erase));
  }
  return Streamed(call, /*events=*/false, [&](const NightListener& listener) {
    return EraseSubject(call.settings.at("table")[0], given.subject, given.erase, call.runtime,
                        listener, InfosOfCommands());
  });
}

}  // namespace zipchain
