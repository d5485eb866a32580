#include "report/report.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "query/query.h"
#include "report/html.h"
#include "report/survey.h"
#include "report/unusual.h"

namespace zipchain {
namespace {

std::vector<int64_t> LoadedDays(const TableSurvey& survey) {
  std::vector<int64_t> loaded;
  for (int64_t day = 0; day < std::ssize(survey.days); ++day) {
    if (survey.days[day].loaded) loaded.push_back(day);
  }
  return loaded;
}

double HeightOf(int64_t value, int64_t top) {
  return 100 -
         std::min(100.0,
                  std::round(1000 * static_cast<double>(value) / static_cast<double>(top)) / 10);
}

std::string Legend(std::string_view colour, std::string_view text) {
  return Cat(R"(<span class="legend"><span class="key" style="--c:var(--)", colour, ")\"></span>",
             text, "</span> ");
}

std::string Listed(std::string_view lead, std::vector<std::string> items) {
  constexpr size_t kShown = 8;
  if (items.empty()) return "";
  const size_t more = items.size() - std::min(items.size(), kShown);
  items.erase(items.begin(), items.begin() + static_cast<int64_t>(more));
  return Cat("<p>", lead, ": ", Join(items),
             more > 0 ? Cat(", and ", Grouped(static_cast<int64_t>(more)), " earlier") : "",
             ".</p>\n");
}

std::string ChangesSection(const TableSurvey& survey) {
  const auto date = [&](int64_t day) { return FormatDate(survey.first_day + (day * kDay)); };
  const int64_t count = std::ssize(survey.days);
  const std::vector<int64_t> loaded = LoadedDays(survey);
  int64_t most = 0;
  for (int64_t day = count == 1 ? 0 : 1; day < count; ++day)
    most = std::max(most, ChangesOn(survey.days[day]));
  const int64_t top = RoundUp(most);
  std::string shapes;
  std::vector<std::string> missing;
  for (size_t i = 1; i < loaded.size(); ++i) {
    const int64_t first = loaded[i - 1] + 1;
    if (first == loaded[i]) continue;
    missing.push_back(date(first) + (first + 1 == loaded[i] ? "" : " to " + date(loaded[i] - 1)));
    shapes += Cat(R"(<rect class="gap" height="100" x=")", first, R"(" width=")", loaded[i] - first,
                  R"("><title>)", missing.back(), ": no load</title></rect>\n");
  }
  std::vector<DayCounts> of_loaded = survey.days;
  std::erase_if(of_loaded, [](const DayCounts& day) { return !day.loaded; });
  std::vector<std::string> unusual;
  std::string alerts;  // drawn last, so that no neighbour hides them
  for (int64_t day = count == 1 ? 0 : 1; day < count; ++day) {
    const DayCounts& counts = survey.days[day];
    const bool stands_out =
        counts.loaded &&
        IsUnusual(of_loaded, std::ranges::lower_bound(loaded, day) - loaded.begin());
    if (stands_out) unusual.push_back(Cat(date(day), " (", Grouped(ChangesOn(counts)), ")"));
    if (ChangesOn(counts) == 0 && !stands_out) continue;
    (stands_out ? alerts : shapes) +=
        Cat("<path class=\"", stands_out ? "alert" : "main", "\" d=\"M", day, ".15 100V",
            std::min(HeightOf(ChangesOn(counts), top), stands_out ? 97.0 : 99.5),
            "h.7V100z\"><title>", date(day), ": ", Grouped(counts.opened), " opened, ",
            Grouped(counts.closed), " closed</title></path>\n");
  }
  return Cat("<h2>Changes per day</h2><p>",
             Legend("main", "versions opened, or closed if those are more"),
             Legend("alert", "unusual"), Legend("gap", "no load"), "</p>",
             DayChart("Changes per day", shapes + alerts, top, survey.first_day, count),
             count == 1 ? ""
                        : Cat("<p>The first day opened ", Grouped(survey.days[0].opened),
                              " versions and is not drawn.</p>"),
             Listed("Unusual days", unusual), Listed("Days with no load", missing));
}

std::string InForceSection(const TableSurvey& survey) {
  std::vector<int64_t> in_force;
  for (const DayCounts& day : survey.days)
    in_force.push_back((in_force.empty() ? 0 : in_force.back()) + day.opened - day.closed);
  const auto [least, most] = std::ranges::minmax(in_force);
  const int64_t top = RoundUp(most);
  std::string path = "M0 100";
  for (size_t day = 0; day < in_force.size(); ++day) {
    if (day == 0 || in_force[day] != in_force[day - 1])
      path += Cat("H", day, "V", HeightOf(in_force[day], top));
  }
  return Cat("<h2>Keys in force</h2><p>From ", Grouped(in_force.front()), " to ",
             Grouped(in_force.back()), "; at least ", Grouped(least), " and at most ",
             Grouped(most), ".</p>",
             DayChart("Keys in force",
                      Cat(R"(<path class="area" d=")", path, "H", in_force.size(), "V100\"/>"), top,
                      survey.first_day, std::ssize(in_force)));
}

std::string ChurnSection(const Stats& stats) {
  constexpr size_t kShown = 15;
  std::vector<Bar> bars;
  for (const ColumnChurn& column : stats.churn) {
    if (column.versions == 0 || bars.size() == kShown) break;
    bars.push_back({column.column, column.versions, column.alone,
                    Cat(Grouped(column.versions), " (", Grouped(column.alone), " alone)")});
  }
  if (bars.empty()) return "<h2>Churn by column</h2><p>No value has changed.</p>";
  return Cat(
      "<h2>Churn by column</h2><p>", Legend("pale", "versions in which it changed"),
      Legend("main", "in which nothing else did, and which <code>--overwrite</code> would save"),
      stats.churn_sampled ? "(estimated from a sample of the keys)" : "", "</p>", BarList(bars));
}

std::string StorageSection(const Stats& stats) {
  return "<h2>Storage</h2><p>The two alternatives are estimates, from the bytes that a stored row "
         "takes.</p>" +
         BarList({{"This table", stats.bytes_stored, stats.bytes_stored,
                   ShownBytes(stats.bytes_stored)},
                  {"Only the latest copy", stats.estimated_bytes_latest_only, 0,
                   "about " + ShownBytes(stats.estimated_bytes_latest_only)},
                  {"A full copy each day", stats.estimated_bytes_daily_copies, 0,
                   "about " + ShownBytes(stats.estimated_bytes_daily_copies)}});
}

}  // namespace

std::string ReportOf(const TableHandle& table, const std::vector<std::string>& key_values) {
  const TableState state = table.log().Head();
  const auto chosen = VersionsOfKeys(table, state, key_values);
  const TableSurvey survey = SurveyTable(table, state);
  const Stats& stats = survey.stats;
  const std::string title = "History of " + table.storage->FolderName();
  if (survey.days.empty()) return Page(title, "<p>The table has no loads yet.</p>");

  const auto figure = [](int64_t value, std::string_view noun, std::string_view rest = "") {
    return Cat("<div><b>", Grouped(value), "</b>", noun, value == 1 ? "" : "s", rest, "</div>");
  };
  std::string body = Cat(
      "<p>", stats.first_date, " to ", stats.last_date, ", at commit ", stats.commit,
      R"(</p><div class="figures">)", figure(stats.keys, "key"),
      figure(stats.open_versions, "open version"), figure(stats.closed_versions, "closed version"),
      figure(std::ssize(stats.loads), "load"),
      figure(std::ssize(stats.missing_dates), "day", " with no load"), "</div>\n",
      ChangesSection(survey), InForceSection(survey), ChurnSection(stats), StorageSection(stats),
      "<h2>", chosen.empty() ? "The busiest keys" : "The chosen keys",
      "</h2><p>A band for each version, and the columns that differ between them, with each new "
      "value <mark>marked</mark>.</p>");
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i].empty())
      body += Cat("<p>No version has the key ", Html(Quoted(key_values[i])), ".</p>");
  }
  const Period period{
      state.time_model().OfWallClock(survey.first_day),
      state.time_model().OfWallClock(survey.first_day + (std::ssize(survey.days) * kDay))};
  return Page(title,
              body + KeyTimelines(table, state, chosen.empty() ? survey.busiest : chosen, period));
}

}  // namespace zipchain
