#include "report/html.h"

#include <algorithm>

#include "base/text.h"

namespace zipchain {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2430; --soft: #5a6675; --line: #d9dee5;
  --main: #2563b8; --pale: #a9c6ec; --gap: #e6e9ee; --alert: #c2410c; --mark: #fde9b8 }
@media (prefers-color-scheme: dark) { :root { --page: #14181e; --ink: #e3e8ee; --soft: #9aa6b5;
  --line: #343c48; --main: #6aa7f0; --pale: #31547f; --gap: #2a313b; --alert: #fb923c; --mark: #5c4712 } }
body { margin: 0 auto; max-width: 60rem; padding: 1rem 1rem 3rem; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: .5rem 0 0; font-size: 1.6rem } h2 { margin: 2rem 0 .2rem; font-size: 1.15rem }
h3 { margin: 1.2rem 0 .3rem; font-size: 1rem } p { margin: .2rem 0 .7rem; color: var(--soft) }
.figures { display: flex; flex-wrap: wrap; gap: .6rem 2.2rem; margin: 1rem 0; color: var(--soft) }
.figures b { display: block; font-size: 1.5rem; color: var(--ink) }
svg { display: block; width: 100% } path { vector-effect: non-scaling-stroke }
.chart { display: grid; grid-template-columns: 5.2em 1fr; gap: .2rem .5rem; font-size: .8rem; color: var(--soft) }
.chart svg { height: 10rem; border: solid var(--line); border-width: 1px 0; overflow: visible }
.y, .x { display: flex; justify-content: space-between; white-space: nowrap } .x { grid-column: 2 }
.y { flex-direction: column; text-align: right; margin: -.6em 0 }
.main { fill: var(--main); stroke: var(--main) } .pale { fill: var(--pale) } .gap { fill: var(--gap) }
.alert { fill: var(--alert); stroke: var(--alert) } .area { fill: var(--pale); stroke: var(--main) }
.key { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 0; background: var(--c) }
.bars { display: grid; grid-template-columns: minmax(5rem, 11rem) minmax(3rem, 1fr) fit-content(40%);
  gap: .3rem .7rem; align-items: center } .bars span { color: var(--soft) }
.bars svg, .versions { height: .9rem } .bars rect, .versions rect { stroke: none }
.scroll { overflow-x: auto; margin-top: .4rem }
table { border-collapse: collapse; font-size: .85rem; overflow-wrap: normal }
td:nth-child(-n+2), time { white-space: nowrap } a { color: var(--main) }
.legend { display: inline-block; margin-right: .8em }
th, td { padding: .15rem .6rem; text-align: left; border-bottom: 1px solid var(--line) }
th, i { color: var(--soft); font-weight: 500 } mark { background: var(--mark); color: inherit; padding: 0 .2em }
)";

}  // namespace

std::string Html(std::string_view text) {
  std::string out;
  for (const char c : EscapeControls(text)) {
    if (std::string_view("<>&\"'").find(c) == std::string_view::npos) {
      out += c;
    } else {
      out += Cat("&#", int{c}, ";");
    }
  }
  return out;
}

std::string Page(const std::string& title, const std::string& body) {
  return Cat(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>)",
             Html(title), "</title><style>", kStyle, "</style></head>\n<body><h1>", Html(title),
             "</h1>\n", body, "</body></html>\n");
}

std::string BarList(const std::vector<Bar>& bars) {
  double top = 1;
  for (const Bar& bar : bars) top = std::max(top, static_cast<double>(bar.value));
  const auto rectangle = [&](std::string_view style, int64_t value) {
    const double width = value == 0 ? 0 : std::max(0.4, 100 * static_cast<double>(value) / top);
    return Cat("<rect class=\"", style, R"(" height="100%" width=")", width, "%\"/>");
  };
  std::string out = R"(<div class="bars">)";
  for (const Bar& bar : bars) {
    out += Cat("<div>", Html(bar.label), R"(</div><svg aria-hidden="true">)",
               rectangle("pale", bar.value), rectangle("main", bar.part), "</svg><span>",
               Html(bar.note), "</span>\n");
  }
  return out + "</div>\n";
}

std::string DayChart(const std::string& label, const std::string& shapes, int64_t top,
                     Instant first_day, int64_t days) {
  return Cat(R"(<div class="chart"><div class="y"><span>)", Grouped(top),
             "</span><span>0</span></div>",
             R"(<svg role="img" preserveAspectRatio="none" aria-label=")", Html(label),
             R"(" viewBox="0 0 )", days, R"( 100">)", shapes, R"(</svg><div class="x"><span>)",
             FormatDate(first_day), "</span><span>", FormatDate(first_day + ((days - 1) * kDay)),
             "</span></div></div>\n");
}

int64_t RoundUp(int64_t value) {
  int64_t unit = 1;
  while (unit * 30 < value) unit *= 10;
  return std::max<int64_t>(1, (value + unit - 1) / unit * unit);
}

}  // namespace zipchain
