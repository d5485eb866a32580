#include "values/date_pattern.h"

#include <ctime>

#include "base/error.h"
#include "values/time_text.h"

namespace zipchain {
namespace {

bool HasDirective(std::string_view pattern, std::string_view letters) {
  for (size_t at = pattern.find('%'); at != std::string_view::npos && at + 1 < pattern.size();
       at = pattern.find('%', at + 2)) {
    if (letters.find(pattern[at + 1 + int{pattern[at + 1] == '-' && at + 2 < pattern.size()}]) !=
        std::string_view::npos)
      return true;
  }
  return false;
}

}  // namespace

void CheckDatePattern(const std::string& pattern) {
  if (pattern.empty() || (HasDirective(pattern, "YyDF") && HasDirective(pattern, "mbBhDFj") &&
                          HasDirective(pattern, "deDFj")))
    return;
  WrongCall("--date-format ", Quoted(pattern), " needs a year, a month and a day, as in %d/%m/%Y");
}

std::optional<WrittenTime> ParseTimeAs(std::string_view text, const std::string& pattern) {
  if (pattern.empty()) return ParseTime(text);
  // strptime drops a zone and knows no fraction, so ParseTime is given those two.
  const std::string start =
      pattern.substr(0, std::min({pattern.find(".%f"), pattern.find("%z"), pattern.find("%Z")}));
  const std::string whole(text);
  std::tm parts{};
  const char* rest = strptime(whole.c_str(), start.c_str(), &parts);
  const int year = parts.tm_year + 1900;
  // %Y takes 90 for the year 90.
  if (rest == nullptr ||
      (year < 1000 && whole.find(Cat(10'000 + year).substr(1)) == std::string::npos))
    return ParseTime(text);
  std::string spelled =
      Cat(Cat(10'000 + year).substr(1), "-", parts.tm_mon + 1, "-", parts.tm_mday);
  const auto two_digits = [](int number) { return Cat(100 + number).substr(1); };
  if (HasDirective(start, "HIklTRr"))
    spelled +=
        Cat(" ", parts.tm_hour, ":", two_digits(parts.tm_min), ":", two_digits(parts.tm_sec));
  return std::isdigit(static_cast<uint8_t>(*rest)) != 0 ? ParseTime(text)
                                                        : ParseTime(spelled + rest);
}

std::string WhyNoValueOfTime(std::string_view text, const std::string& pattern) {
  if (text.starts_with("0000-00-00"))
    return Cat("is MySQL's zero date; to load it as NULL, add --null ", Quoted(text));
  if (!pattern.empty())
    return Cat("is no date of the pattern ", Quoted(pattern), "; correct the one or the other");
  return WhyNotATime(text) + ", or give its pattern with --date-format, such as %d/%m/%Y";
}

}  // namespace zipchain
