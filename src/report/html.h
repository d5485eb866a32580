// The pieces of the report's page. Text from a table enters it only through Html.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "history/time.h"

namespace zipchain {

std::string Html(std::string_view text);

// `title` is text and `body` is markup.
std::string Page(const std::string& title, const std::string& body);

struct Bar {
  std::string label;  // text
  int64_t value = 0;
  int64_t part = 0;  // of the value, drawn darker
  std::string note;  // text
};

std::string BarList(const std::vector<Bar>& bars);

// A plot that stretches to the width of the page, with its labels outside it so that they do not.
// `shapes` is SVG in which x counts days from 0, and y runs from 100 for nothing to 0 for `top`.
std::string DayChart(const std::string& label, const std::string& shapes, int64_t top,
                     Instant first_day, int64_t days);

// The least round number that is not below `value`.
int64_t RoundUp(int64_t value);

}  // namespace zipchain
