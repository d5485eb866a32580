#include "commands/printing.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/counts.h"
#include "base/text.h"
#include "output/file_writer.h"
#include "publish/publish.h"
#include "warehouse/health.h"

namespace zipchain {
namespace {

std::string ToText(const Counts& counts) {
  std::vector<std::string> shown;
  for (const auto& [name, member, help] : kCountFields) {
    const bool always =
        member == &Counts::opened || member == &Counts::closed || member == &Counts::unchanged;
    if (member != &Counts::rows && (always || counts.*member > 0))
      shown.push_back(Cat(counts.*member, " ", name));
  }
  return Join(shown);
}

// Such as "; added city; time zone set to UTC".
std::string ChangesToTable(const CommitResult& result) {
  std::string out;
  for (const auto& [deed, names] : {std::pair{"; added ", Join(result.added_columns)},
                                    {"; omitted ", Join(result.omitted_columns)},
                                    {"; widened ", Join(result.widened_columns)},
                                    {"; time zone set to ", result.time_zone_set}}) {
    if (!names.empty()) out += deed + EscapeControls(names);
  }
  return out;
}

std::string Deed(const CommitResult& result) {
  std::string out = result.operation;
  if (!result.date.empty()) out += " " + result.date;
  if (!result.detail.empty()) out += " (" + EscapeControls(result.detail) + ")";
  const bool has_counts =
      result.operation == "apply" || result.operation == "import" || result.loads_dropped > 0;
  if (has_counts) out += ": " + ToText(result.counts);
  if (result.operation == "erase" || result.operation == "expire" || result.operation == "alter") {
    out += ": " + Counted(result.counts.removed, "version") + " removed";
    if (result.counts.opened > 0) out += ", " + std::to_string(result.counts.opened) + " opened";
  }
  if (result.loads_dropped > 0) out += "; " + Counted(result.loads_dropped, "load") + " dropped";
  return out + ChangesToTable(result);
}

void PrintFindings(std::ostream& out, const char* label, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    out << label << ": " << finding.kind << ", " << Counted(finding.count, "row") << "\n";
    for (const std::string& example : finding.examples) out << "  " << example << "\n";
  }
}

// In columns. The cells are harmless already.
std::string Aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], CellsOf(row[i]));
  }
  std::string out;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      out += row[i] + std::string(widths[i] + 2 - CellsOf(row[i]), ' ');
    out.erase(out.find_last_not_of(' ') + 1);
    out += "\n";
  }
  return out;
}

std::string StateOf(const TableNight& table, bool dry_run) {
  if (table.exit_code == 0) return dry_run ? "dry run" : "done";
  if (table.reason == "missing_input") return "waiting";
  if (table.reason == "interrupted") return "stopped";
  return table.reason == "refused" ? "refused" : "failed";
}

std::string DeedsOf(const TableNight& table, const NightResult& night) {
  std::string deeds;
  const auto add = [&](const std::string& deed) { deeds += (deeds.empty() ? "" : "; ") + deed; };
  if (table.created) add(night.dry_run ? "to be created" : "created");
  for (const CommitResult& load : table.loads) {
    if (!load.committed && (!load.dry_run || load.counts.rows == 0)) continue;
    add((load.date.starts_with(night.date) ? "" : load.date + ": ") + ToText(load.counts) +
        ChangesToTable(load));
  }
  for (const CommitResult& erasure : table.erasures) {
    if (erasure.committed || erasure.dry_run) add(Deed(erasure));
  }
  for (const PublishResult& folder : table.publishes) {
    if (HasChanged(folder)) add("published " + Counted(folder.rows, "row"));
    if (!folder.moved_aside.empty())
      add("the old files are in " + EscapeControls(folder.moved_aside));
    if (folder.partitions_due) add("the metastore's partitions are due");
  }
  for (const std::string& upkeep : table.upkeep) add(upkeep);
  if (table.exit_code != 0) add(EscapeControls(table.error));
  if (deeds.empty()) add("nothing to do");
  for (const std::string& note : NotesOn(table.health)) add(note);
  return deeds;
}

}  // namespace

std::string ToText(const CommitResult& result) {
  if (result.dry_run) return "dry run: " + Deed(result) + "\n";
  return (result.committed ? "commit " : "nothing to do at commit ") +
         std::to_string(result.commit) + ": " + Deed(result) + "\n" +
         (result.left_to_do.empty() ? "" : result.left_to_do + "\n");
}

std::string ToText(const std::vector<CommitResult>& log) {
  std::ostringstream out;
  out << "commit  time (UTC)           what\n";
  for (const CommitResult& entry : log)
    out << std::setw(6) << entry.commit << "  " << entry.time << "  " << Deed(entry) << "\n";
  return out.str();
}

std::string ToText(const BackfillResult& result) {
  std::string out;
  if (!result.skipped.empty()) out += "skipped, already loaded: " + SomeOf(result.skipped) + "\n";
  if (!result.missing.empty()) out += "missing, no folder: " + SomeOf(result.missing) + "\n";
  return out + "backfill of " + Counted(std::ssize(result.days), "day") + ", at commit " +
         std::to_string(result.commit) + ": " + ToText(result.counts) + "\n";
}

std::string ToText(const ImportResult& result) {
  std::string out = ToText(static_cast<const CommitResult&>(result));
  out.insert(out.size() - 1, "; " + Counted(result.loads, "load"));
  if (result.repair_file.empty()) return out;
  return out + Counted(result.repaired, "row") + " changed or dropped, listed in " +
         EscapeControls(result.repair_file) + "\n";
}

std::string ToText(const VerifyResult& result) {
  std::string out;
  for (const std::string& fault : result.faults) out += "fault: " + EscapeControls(fault) + "\n";
  for (const std::string& notice : result.notices)
    out += "notice: " + EscapeControls(notice) + "\n";
  out += "commit " + std::to_string(result.commit) + ": " + Counted(result.files, "file") + ", ";
  return out + (result.faults.empty() ? Counted(result.versions, "version") + ", no faults\n"
                                      : Counted(std::ssize(result.faults), "fault") + "\n");
}

std::string ToText(const VacuumResult& result) {
  std::string out;
  if (result.dry_run) {
    for (const std::string& name : result.files) out += EscapeControls(name) + "\n";
  }
  out += result.dry_run ? "dry run: would remove "
                        : "commit " + std::to_string(result.commit) + ": removed ";
  return out + Counted(std::ssize(result.files), "file") + " of " + Counted(result.bytes, "byte") +
         "; commits from " + std::to_string(result.horizon) + " on are kept\n";
}

std::string ToText(const PublishResult& result) {
  std::ostringstream out;
  if (!result.left_out_columns.empty())
    out << "left out, since --columns does not name them: " << SomeOf(result.left_out_columns)
        << "\n";
  out << "published commit " << result.commit;
  if (!result.name.empty() && result.snapshot.empty()) out << " as " << EscapeControls(result.name);
  if (!result.snapshot.empty()) {
    out << " as snapshot " << result.snapshot << ": " << Counted(result.rows, "row") << " in "
        << Counted(std::ssize(result.written), "file") << " written, "
        << Counted(result.deleted, "row") << " deleted\n";
    return out.str();
  }
  out << ": " << Counted(result.rows, "row") << " in "
      << Counted(std::ssize(result.written), "folder") << " written, " << result.removed.size()
      << " removed, " << result.unchanged << " unchanged\n";
  if (!result.moved_aside.empty())
    out << "the old files are in " << EscapeControls(result.moved_aside) << "\n";
  if (!result.added_columns.empty())
    out << "new columns" << (result.name.empty() ? ", for ALTER TABLE ... ADD COLUMNS: " : ": ")
        << SomeOf(result.added_columns) << "\n";
  if (result.partitions_due)
    out << "the metastore's partitions are due: run the statements of `zipchain sql TABLE "
           "partitions`\n";
  return out.str();
}

std::string ToText(const AuditResult& result) {
  std::ostringstream out;
  PrintFindings(out, "fault", result.faults);
  PrintFindings(out, "notice", result.notices);
  out << Counted(result.rows, "row") << ", " << Counted(result.keys, "key") << ", "
      << result.open_versions << " open: "
      << (result.faults.empty() ? "no faults"
                                : Counted(std::ssize(result.faults), "kind") + " of fault")
      << "\n";
  return out.str();
}

std::string ToText(const Description& description) {
  const TableOptions& options = description.options;
  std::vector<std::vector<std::string>> facts = {
      {"key", SomeOf(options.key)},
      {"time", SomeOf({options.grain, options.interval,
                       "from " + options.start_column + " to " + options.end_column,
                       "open end " + options.open_end})},
      {"time zone", EscapeControls(options.time_zone)},
      {"version column", EscapeControls(options.version_column)},
      {"not stored", SomeOf(options.drop)},
      {"parts by", EscapeControls(options.part_by)},
      {"parts", SomeOf(description.parts, 20)},
      {"erased", description.erased_keys == 0 ? "" : Counted(description.erased_keys, "key")},
      {"expired before", description.expired_before},
      {"comment", EscapeControls(options.table_comment)}};
  std::erase_if(facts, [](const auto& fact) { return fact[1].empty(); });
  std::vector<std::vector<std::string>> columns = {{"column", "type", "role", "comment"}};
  for (const ColumnDescription& column : description.columns)
    columns.push_back({EscapeControls(column.name), EscapeControls(column.type), column.role,
                       EscapeControls(column.comment)});
  return Aligned(facts) + "\n" + Aligned(columns);
}

std::string LineOf(const NightResult& night, size_t table) {
  constexpr int kLongestState = 7;
  size_t width = 0;
  for (const TableNight& other : night.tables)
    width = std::max(width, CellsOf(EscapeControls(other.name)));
  const TableNight& own = night.tables[table];
  const std::string name = EscapeControls(own.name);
  std::ostringstream out;
  out << name << std::string(width + 2 - CellsOf(name), ' ') << std::left
      << std::setw(kLongestState) << StateOf(own, night.dry_run) << std::right << std::fixed
      << std::setprecision(1) << std::setw(7) << static_cast<double>(own.milliseconds) / 1000
      << " s  " << DeedsOf(own, night) << "\n";
  return out.str();
}

std::string ToText(const NightResult& night) {
  std::string out;
  for (size_t table = 0; table < night.tables.size(); ++table) out += LineOf(night, table);
  return out;
}

std::string Unfinished(const NightResult& night) {
  std::vector<std::string> names;
  for (const TableNight& table : night.tables) {
    if (table.exit_code != 0) names.push_back(table.name);
  }
  return (night.date.empty() ? "the erasure" : "the run of " + night.date) + " is not done for " +
         SomeOf(names, 10);
}

std::string ToText(const FollowStep& step) {
  const std::string name = step.name.empty() ? "" : EscapeControls(step.name) + ": ";
  std::string out;
  for (const CommitResult& load : step.loads) out += name + ToText(load);
  for (const PublishResult& folder : step.publishes) out += name + ToText(folder);
  for (const std::string& upkeep : step.upkeep) out += name + upkeep + "\n";
  return out;
}

std::string ToText(const FollowResult& result) {
  std::string out;
  for (const std::string& slot : result.dropped_slots) out += "dropped the slot " + slot + "\n";
  for (const FollowedTable& table : result.tables) {
    out += Cat(EscapeControls(table.name), table.name.empty() ? "" : ": ", "stopped at commit ",
               table.commit, ", after ", Counted(table.loads, "load"), "\n");
  }
  return out;
}

std::string ToText(const WarehouseStatus& status) {
  std::vector<std::vector<std::string>> lines = {{"table", "newest", "open", "closed", "notes"}};
  for (const TableStatus& table : status.tables) {
    std::vector<std::string> notes = NotesOn(table);
    if (table.behind) notes.insert(notes.begin() + int{!table.error.empty()}, "behind");
    lines.push_back({EscapeControls(table.name), table.last_date.empty() ? "-" : table.last_date,
                     std::to_string(table.open_versions), std::to_string(table.closed_versions),
                     Join(notes, "; ")});
  }
  return Aligned(lines);
}

std::string ToText(const Stats& stats) {
  constexpr size_t kShown = 10;
  std::ostringstream out;
  out << "commit    " << stats.commit << "\nkeys      " << stats.keys << "\nversions  "
      << stats.open_versions << " open, " << stats.closed_versions << " closed\n";
  if (stats.loads.empty()) return out.str();
  out << "dates     " << stats.first_date << " to " << stats.last_date << ", "
      << Counted(std::ssize(stats.loads), "load") << "\n"
      << "missing   "
      << (stats.missing_dates.empty() ? "none" : SomeOf(stats.missing_dates, kShown / 2)) << "\n"
      << "bytes     " << stats.bytes_stored
      << " stored; estimates: " << stats.estimated_bytes_latest_only
      << " for only the latest copy, " << stats.estimated_bytes_daily_copies
      << " for a full copy each day\n\n"
      << "    opened      closed  load"
      << (stats.loads.size() > kShown ? " (the last ones; --json has all)\n" : "\n");
  for (size_t i = stats.loads.size() - std::min(stats.loads.size(), kShown); i < stats.loads.size();
       ++i) {
    const LoadStats& load = stats.loads[i];
    out << std::setw(10) << load.opened << std::setw(12) << load.closed << "  " << load.date << " "
        << load.kind << (load.name.empty() ? "" : " " + EscapeControls(load.name)) << "\n";
  }
  if (stats.churn.empty() || stats.churn[0].versions == 0) return out.str();
  out << "\n  versions       alone  column that changed"
      << (stats.churn_sampled ? " (estimates from a sample)\n" : "\n");
  for (size_t i = 0; i < std::min(stats.churn.size(), kShown) && stats.churn[i].versions > 0; ++i) {
    out << std::setw(10) << stats.churn[i].versions << std::setw(12) << stats.churn[i].alone << "  "
        << EscapeControls(stats.churn[i].column) << "\n";
  }
  return out.str();
}

}  // namespace zipchain
