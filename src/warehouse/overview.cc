// The report of many tables: a page that lists them, those that need a look first.
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>

#include <algorithm>

#include "base/error.h"
#include "maintenance/maintenance.h"
#include "output/destination.h"
#include "report/html.h"
#include "report/report.h"
#include "warehouse/health.h"
#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {
namespace {

struct OverviewLine {
  TableStatus status;
  std::string link;

  // The most pressing first.
  int rank() const {
    if (!status.error.empty()) return 0;
    if (status.behind) return 1;
    return status.health.unusual_night.empty() ? 3 : 2;
  }
};

// Of any table there, or nothing. One that cannot be read is told of on the page.
std::string NewestDay(const std::string& path, const Context& context, CommandInfos commands) {
  Instant newest = kMinInstant;
  for (const WarehouseTable& listed : TablesAt(path, commands)) {
    BestEffort([&] {
      const TableHandle table{OpenFileTree(listed.location), context};
      newest = std::max(newest, NewestLoadedDay(table, table.log().Head()).value_or(kMinInstant));
    });
  }
  return newest == kMinInstant ? "" : FormatDate(newest);
}

std::string RowOf(const OverviewLine& line) {
  const TableStatus& status = line.status;
  const std::array<std::string, 4> words = {"unreadable", "behind", "unusual", "up to date"};
  const std::string name =
      line.link.empty() ? Html(status.name)
                        : Cat("<a href=\"", Html(line.link), "\">", Html(status.name), "</a>");
  return Cat("<tr><td>", name, "</td><td>",
             line.rank() < 3 ? "<mark>" + words.at(line.rank()) + "</mark>" : words.back(),
             "</td><td><time>", status.last_date, "</time></td><td>", Grouped(status.open_versions),
             "</td><td>", Html(Join(NotesOn(status), "; ")), "</td></tr>\n");
}

std::string OverviewPage(const std::string& title, const std::string& expect,
                         std::vector<OverviewLine> lines) {
  std::ranges::stable_sort(lines, {}, &OverviewLine::rank);
  const auto figure = [&](std::string_view words, const auto& test) {
    return Cat("<div><b>", std::ranges::count_if(lines, test), "</b>", words, "</div>");
  };
  std::string body = Cat(
      "<p>", expect.empty() ? "No table has a load yet." : "Each should have " + expect + ".",
      R"(</p><div class="figures">)",
      figure(lines.size() == 1 ? "table" : "tables",
             [](const OverviewLine& /*line*/) { return true; }),
      figure("behind", [](const OverviewLine& line) { return line.status.behind; }),
      figure("with an unusual night",
             [](const OverviewLine& line) { return !line.status.health.unusual_night.empty(); }),
      R"(</div><div class="scroll"><table><tr><th>table</th><th>state</th><th>newest</th><th>keys in force</th><th>notes</th></tr>)");
  for (const OverviewLine& line : lines) body += RowOf(line);
  return Page(title, body + "</table></div>");
}

}  // namespace

void WriteReport(const std::string& path, const ReportOptions& options, const Context& context,
                 CommandInfos commands) {
  const auto tree = OpenFileTree(path);
  if (CommitLog(*tree).Exists())
    return WriteText(options.path, ReportOf({tree, context}, options.key_values));
  if (!options.key_values.empty()) WrongCall("--key-value is for the report of one table");

  const WarehouseStatus all = StatusOfTables(
      {path}, options.expect.empty() ? NewestDay(path, context, commands) : options.expect, context,
      commands);
  const std::string folder =
      (options.path.ends_with(".html") ? options.path.substr(0, options.path.rfind('.'))
                                       : options.path) +
      "-tables";
  NameIndex taken;
  std::vector<OverviewLine> lines;
  for (const TableStatus& status : all.tables) {
    OverviewLine& line = lines.emplace_back(OverviewLine{status});
    if (!status.exists || !status.error.empty()) continue;
    std::string page;
    line.status.error =
        Attempt([&] { page = ReportOf({OpenFileTree(status.location), context}, {}); }).message();
    if (!line.status.error.empty()) continue;
    std::string file = status.name;
    std::ranges::replace_if(
        file, [](char c) { return c == '/' || c == '\\' || c == '.' || c == '\0'; }, '_');
    file = taken.AddUnique(file + ".html", "_");
    WriteText(Child(folder, file), page);
    line.link = Child(arrow::util::UriEscape(folder.substr(folder.rfind('/') + 1)),
                      arrow::util::UriEscape(file));
  }
  WriteText(options.path,
            OverviewPage("Tables of " + tree->FolderName(), all.expect, std::move(lines)));
}

}  // namespace zipchain
