#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "report/html.h"
#include "report/report.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/row_store.h"
#include "values/render.h"

namespace zipchain {
namespace {

// These keep the page small whatever the table holds.
constexpr size_t kMostBands = 400;
constexpr size_t kMostRows = 20;
constexpr size_t kMostColumns = 24;
constexpr size_t kMostBytes = 60;

struct ShownRow {
  std::string key;
  std::vector<std::optional<std::string>> values;
};

std::span<const Version> Last(const std::vector<Version>& versions, size_t count) {
  return std::span(versions).last(std::min(versions.size(), count));
}

std::map<RowId, ShownRow> ReadRows(const TableHandle& table, const TableState& state,
                                   const std::vector<std::vector<Version>>& keys) {
  std::vector<RowInterval> wanted;
  for (const auto& versions : keys) Append(wanted, Last(versions, kMostRows + 1));

  std::map<RowId, ShownRow> rows;
  Pipeline batches(table.context,
                   RowStore(table, state).Versions(state.definition.columns, wanted));
  while (const auto batch = batches.Next()) {
    if (!*batch) continue;
    const std::vector<RowInterval> intervals = IntervalsOf(**batch);
    for (int64_t i = 0; i < std::ssize(intervals); ++i) {
      ShownRow row{.key = state.definition.DescribeKey((*batch)->columns(), i)};
      for (const Array& column : ValuesOf(**batch)) {
        row.values.push_back(column->IsNull(i) ? std::nullopt
                                               : std::optional(ValueText(column, i)));
      }
      rows[intervals[i].row] = std::move(row);
    }
  }
  return rows;
}

std::string Cell(const std::optional<std::string>& value) {
  if (!value || value->empty()) return value ? "<i>empty</i>" : "<i>NULL</i>";
  if (value->size() <= kMostBytes) return Html(*value);
  size_t cut = kMostBytes;
  while (cut > 0 && ((*value)[cut] & 0xc0) == 0x80) --cut;
  return Html(value->substr(0, cut)) + "…";
}

std::string EndOf(const Version& version, const TimeModel& time_model) {
  return version.end == kOpenEnd
             ? "open"
             : time_model.Format(time_model.ShownEnd(version.end).value_or(version.end));
}

std::string Bands(const std::vector<Version>& versions, const TimeModel& time_model,
                  Period period) {
  const auto percent = [&](Instant instant) {
    return 100 * static_cast<double>(std::clamp(instant, period.from, period.to) - period.from) /
           static_cast<double>(period.to - period.from);
  };
  std::string out =
      R"(<svg class="versions" role="img" aria-label="Versions over time"><rect class="gap" width="100%" y="40%" height="20%"/>)";
  bool dark = false;
  for (const Version& version : Last(versions, kMostBands)) {
    dark = !dark;
    out += Cat("<rect class=\"", dark ? "main" : "pale", R"(" height="100%" x=")",
               percent(version.start), R"(%" width=")",
               std::max(0.2, percent(version.end) - percent(version.start)), R"(%"><title>)",
               time_model.Format(version.start), " to ", EndOf(version, time_model),
               "</title></rect>\n");
  }
  return out + "</svg>";
}

std::string VersionTable(const TableDefinition& definition, const std::vector<Version>& all,
                         const std::map<RowId, ShownRow>& rows) {
  const std::span<const Version> versions = Last(all, kMostRows + 1);
  const auto value = [&](size_t i, size_t column) {
    return rows.at(versions[i].row).values[column];
  };
  const auto is_new = [&](size_t i, size_t column) {
    return i > 0 && value(i, column) != value(i - 1, column);
  };
  std::vector<size_t> columns;
  std::vector<size_t> others;
  for (const size_t column : definition.AllColumns()) {
    bool varies = false;
    for (size_t i = 0; i < versions.size(); ++i) varies |= is_new(i, column);
    if (!definition.IsKey(column)) (varies ? columns : others).push_back(column);
  }
  if (columns.empty()) columns = others;
  columns.resize(std::min(columns.size(), kMostColumns));

  std::string out = R"(<div class="scroll"><table><tr><th>start</th><th>end</th>)";
  for (const size_t column : columns)
    out += Cat("<th>", Cell(definition.columns[column].name), "</th>");
  for (size_t i = versions.size() > kMostRows ? 1 : 0; i < versions.size(); ++i) {
    out += Cat("</tr>\n<tr><td>", definition.time_model.Format(versions[i].start), "</td><td>",
               EndOf(versions[i], definition.time_model), "</td>");
    for (const size_t column : columns) {
      out += is_new(i, column) ? Cat("<td><mark>", Cell(value(i, column)), "</mark></td>")
                               : Cat("<td>", Cell(value(i, column)), "</td>");
    }
  }
  return out + "</tr></table></div>\n";
}

}  // namespace

std::string KeyTimelines(const TableHandle& table, const TableState& state,
                         std::vector<std::vector<Version>> keys, Period period) {
  std::erase_if(keys, [](const auto& versions) { return versions.empty(); });
  const std::map<RowId, ShownRow> rows = ReadRows(table, state, keys);
  std::string out;
  for (const std::vector<Version>& versions : keys) {
    out += Cat(
        "<h3>", Html(rows.at(versions.back().row).key), " <i>", Grouped(std::ssize(versions)),
        versions.size() == 1 ? " version" : " versions",
        versions.size() > kMostRows ? Cat(", of which the last ", kMostRows, " are listed") : "",
        "</i></h3>", Bands(versions, state.time_model(), period),
        VersionTable(state.definition, versions, rows));
  }
  return out;
}

}  // namespace zipchain
