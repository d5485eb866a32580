#include "values/date_pattern.h"

#include <ctime>

#include "base/error.h"
#include "history/time_text.h"

namespace zipchain {
namespace {

// Gives the letters of a pattern's directives, without modifiers such as the - of %-d.
std::string DirectivesOf(std::string_view pattern) {
  std::string letters;
  for (size_t at = pattern.find('%'); at < pattern.size(); at = pattern.find('%', at + 1)) {
    at = pattern.find_first_not_of("-_0^EO", at + 1);
    if (at == std::string_view::npos) break;
    letters += pattern[at];
  }
  return letters;
}

bool HasDirective(std::string_view pattern, std::string_view letters) {
  return DirectivesOf(pattern).find_first_of(letters) != std::string::npos;
}

// The nanoseconds in the unit that an epoch pattern counts, or 0 for any other pattern.
int64_t EpochUnit(std::string_view pattern) {
  if (pattern == "%s") return 1'000'000'000;
  if (pattern == "%s%3N") return 1'000'000;
  if (pattern == "%s%6N") return 1000;
  return pattern == "%s%N" || pattern == "%s%9N" ? 1 : 0;
}

struct EpochNumber {
  int64_t whole = 0;
  int64_t billionths = 0;

  // `unit` is in nanoseconds, and the time must be one that an Instant can hold.
  WrittenTime In(int64_t unit) const {
    constexpr int64_t kBillion = 1'000'000'000;
    const int64_t nanoseconds = unit == 1 ? whole : billionths * unit / kBillion;
    const int64_t microseconds = FloorDivide(nanoseconds, 1000);
    return {(whole * (unit / 1000)) + microseconds,
            static_cast<int>(((nanoseconds % 1000) + 1000) % 1000), true, true};
  }
};

std::optional<EpochNumber> SplitNumber(std::string_view text) {
  const size_t point = std::min(text.find('.'), text.size());
  const std::string fraction(text.substr(std::min(point + 1, text.size())));
  const auto whole = ParseInteger(text.substr(0, point));
  if (!whole || fraction.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  const int64_t billionths = ParseInteger((fraction + "000000000").substr(0, 9)).value_or(0);
  return EpochNumber{*whole, text[0] == '-' ? -billionths : billionths};
}

std::optional<WrittenTime> ParseEpoch(std::string_view text, int64_t unit) {
  const auto number = SplitNumber(Trim(text));
  if (!number) return ParseTime(text);
  if (unit == 1) return number->In(unit);
  const int64_t reach = StartOfYear(10000) / (unit / 1000);
  if (number->whole >= reach || number->whole <= -reach) return std::nullopt;
  return number->In(unit);
}

// To the hour, the minute or the millisecond. ParseTime knows those to the day and to the second.
std::optional<WrittenTime> ParseCompact(std::string_view digits) {
  const bool has_shape = digits.size() == 10 || digits.size() == 12 || digits.size() == 17;
  if (!has_shape || digits < "19" || digits >= "22") return std::nullopt;
  const std::string whole = std::string(digits).append(17 - digits.size(), '0');
  return ParseTime(whole.substr(0, 14) + "." + whole.substr(14));
}

}  // namespace

void CheckDatePattern(const std::string& pattern) {
  if (pattern.empty() || EpochUnit(pattern) != 0 ||
      (HasDirective(pattern, "YyDF") && HasDirective(pattern, "mbBhDFj") &&
       HasDirective(pattern, "deDFj")))
    return;
  WrongCall("--date-format ", Quoted(pattern),
            " needs a year, a month and a day, as in %d/%m/%Y, or is %s, %s%3N or %s%6N for epoch "
            "seconds, milliseconds or microseconds");
}

std::optional<WrittenTime> ParseTimeAs(std::string_view text, const std::string& pattern) {
  if (pattern.empty()) return ParseTime(text);
  if (const int64_t unit = EpochUnit(pattern); unit != 0) return ParseEpoch(text, unit);
  // By such a pattern 2022-01-12 is in December, so 2022-01-13 must not pass for a day of January.
  const auto otherwise = [&] {
    const std::string letters = DirectivesOf(pattern);
    return letters.starts_with("Ydm") || letters.starts_with("Yem") ? std::nullopt
                                                                    : ParseTime(text);
  };
  // strptime drops a zone and knows no fraction, so ParseTime is given those two.
  const std::string start = pattern.substr(0, std::min({pattern.find(".%f"), pattern.find("%f"),
                                                        pattern.find("%z"), pattern.find("%Z")}));
  const std::string whole(text);
  std::tm parts{};
  const char* rest = strptime(whole.c_str(), start.c_str(), &parts);
  const int year = parts.tm_year + 1900;
  // %Y takes 90 for the year 90.
  if (rest == nullptr ||
      (year < 1000 && whole.find(Cat(10'000 + year).substr(1)) == std::string::npos))
    return otherwise();
  std::string spelled =
      Cat(Cat(10'000 + year).substr(1), "-", parts.tm_mon + 1, "-", parts.tm_mday);
  const auto two_digits = [](int number) { return Cat(100 + number).substr(1); };
  if (HasDirective(start, "HIklTRrXc"))
    spelled +=
        Cat(" ", parts.tm_hour, ":", two_digits(parts.tm_min), ":", two_digits(parts.tm_sec));
  if (pattern.substr(start.size()).starts_with("%f")) spelled += '.';
  return !spelled.ends_with('.') && std::isdigit(static_cast<uint8_t>(*rest)) != 0
             ? otherwise()
             : ParseTime(spelled + rest);
}

std::optional<WrittenTime> ParseDigits(std::string_view text, Instant near, bool must_be_near) {
  // Fewer digits would be a date that is mistyped, or a time before March 1973.
  constexpr size_t kFewestDigits = 9;
  const auto number = SplitNumber(text);
  if (!number || (std::min(text.find('.'), text.size()) < kFewestDigits && number->whole != 0))
    return std::nullopt;
  const WrittenTime epoch = number->In(UnitOfEpochNumber(number->whole));
  const std::optional<WrittenTime> compact = ParseCompact(text);
  if (!compact && !must_be_near) return epoch;

  const auto is_near = [&](const WrittenTime& time) {
    return std::abs(time.instant - near) <= 367 * kDay;
  };
  if (is_near(epoch) != (compact && is_near(*compact))) return is_near(epoch) ? epoch : compact;
  throw BadValue(Cat("may be ", compact ? FormatTime(compact->instant) + " or " : "",
                     "an epoch number", compact ? "" : " of any unit",
                     ", and the load's date does not tell; give --date-format ",
                     compact ? "as in %Y%m%d%H%M, or " : "",
                     "%s for seconds, %s%3N for milliseconds or %s%6N for microseconds"));
}

std::string WhyNoValueOfTime(std::string_view text, const std::string& pattern) {
  if (text.starts_with("0000-00-00"))
    return Cat("is MySQL's zero date; to load it as NULL, add --null ", Quoted(text));
  if (!pattern.empty())
    return Cat("is no date of the pattern ", Quoted(pattern), "; correct the one or the other");
  return WhyNotATime(text) + ", or give its pattern with --date-format, such as %d/%m/%Y";
}

}  // namespace zipchain
