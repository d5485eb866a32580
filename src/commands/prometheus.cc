// A warehouse's status in Prometheus's text format, for node_exporter's textfile collector.
#include "base/text.h"
#include "commands/printing.h"
#include "history/time_text.h"

namespace zipchain {
namespace {

std::string LabelValue(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') out += '\\';
    out += c == '\n' ? 'n' : c;
  }
  return out;
}

struct Gauge {
  const char* name;
  const char* help;
  int64_t value;  // or -1, if it is not known
};

std::vector<Gauge> GaugesOf(const TableStatus& table) {
  const bool is_up = table.exists && table.error.empty();
  const auto if_up = [&](int64_t value) { return is_up ? value : -1; };
  const auto last = ParseTime(table.last_date);
  return {
      {"up", "Whether the table exists and can be read", is_up},
      {"behind", "Whether it or a folder lacks the expected date", table.behind},
      {"commit", "Its newest commit", if_up(table.commit)},
      {"last_date_seconds", "The date of its last load, taken as UTC",
       last ? last->instant / kSecond : -1},
      {"missing_dates", "Earlier days that have no load", if_up(std::ssize(table.missing_dates))},
      {"overdue_dates", "Days whose input is not loaded as it is now",
       if_up(std::ssize(table.overdue_dates))},
      {"inputs_unchecked", "Whether its inputs could not be looked at",
       if_up(int64_t{!table.input_error.empty()})},
      {"folders_behind", "Published folders that are behind the table",
       if_up(std::ssize(table.health.folders_behind))},
      {"unusual_night", "Whether the changes of the newest day stand out",
       if_up(int64_t{!table.health.unusual_night.empty()})},
      {"erased_on_disk", "Whether files may still hold forgotten values",
       if_up(int64_t{table.health.erased_on_disk || !table.health.erased_in_folders.empty()})},
      {"open_versions", "Versions in force", if_up(table.open_versions)},
      {"closed_versions", "All other versions", if_up(table.closed_versions)},
      {"upkeep_due", "How many of compact and vacuum are due", if_up(std::ssize(table.due))},
      {"lag_seconds", "It has every change that is older", table.lag_seconds},
      {"slot_bytes", "The log that PostgreSQL keeps for its slot", table.slot_bytes},
  };
}

}  // namespace

std::string ToPrometheus(const WarehouseStatus& status) {
  std::vector<std::string> families;
  for (const Gauge& gauge : GaugesOf({}))
    families.push_back(Cat("# HELP zipchain_", gauge.name, " ", gauge.help, "\n# TYPE zipchain_",
                           gauge.name, " gauge\n"));
  for (const TableStatus& table : status.tables) {
    for (size_t i = 0; const Gauge& gauge : GaugesOf(table)) {
      if (gauge.value != -1)
        families[i] += Cat("zipchain_", gauge.name, "{table=\"", LabelValue(table.name),
                           "\",location=\"", LabelValue(table.location), "\"} ", gauge.value, "\n");
      ++i;
    }
  }
  return Join(families, "");
}

}  // namespace zipchain
