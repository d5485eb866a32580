#include "values/condition.h"

#include <arrow/array.h>

#include <algorithm>
#include <charconv>
#include <regex>

#include "base/error.h"
#include "values/convert.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

using Operator = Comparison::Operator;

// Each method gives nothing, or false, if the text does not go on as it should.
class ConditionParser {
 public:
  explicit ConditionParser(std::string_view text) : rest_(Trim(text)) {}

  std::optional<Condition> Parse() {
    Condition condition;
    do {
      const auto column = Word("\"`");
      if (!column || !Finish(condition.emplace_back(Comparison{column->text}))) return std::nullopt;
    } while (Keyword("and"));
    return rest_.empty() ? std::optional(condition) : std::nullopt;
  }

 private:
  static constexpr std::string_view kNotInWords = " \t\r\n=<>!(),'\"`";

  bool Finish(Comparison& comparison) {
    if (Keyword("is")) {
      comparison.op = Keyword("not") ? Operator::kIsNotNull : Operator::kIsNull;
      return Keyword("null");
    }
    if (const bool negated = Keyword("not"); negated || Keyword("in")) {
      comparison.op = negated ? Operator::kNotEqual : Operator::kEqual;
      if ((negated && !Keyword("in")) || !Sign("(")) return false;
      do {
        if (!Value(comparison)) return false;
      } while (Sign(","));
      return Sign(")");
    }
    for (const auto& [sign, op] : {std::pair{"!=", Operator::kNotEqual},
                                   {"<>", Operator::kNotEqual},
                                   {"<=", Operator::kLessOrEqual},
                                   {">=", Operator::kGreaterOrEqual},
                                   {"<", Operator::kLess},
                                   {">", Operator::kGreater},
                                   {"=", Operator::kEqual}}) {
      comparison.op = op;
      if (Sign(sign)) return Value(comparison);
    }
    return false;
  }

  bool Value(Comparison& comparison) {
    const auto value = Word("'\"");
    if (value) comparison.values.push_back(*value);
    return value.has_value();
  }

  // A bare word, or text between one of the quotes, in which that quote is doubled.
  std::optional<Comparison::Literal> Word(std::string_view quotes) {
    if (rest_.empty() || quotes.find(rest_[0]) == std::string_view::npos) {
      const std::string bare(rest_.substr(0, rest_.find_first_of(kNotInWords)));
      Skip(bare.size());
      return bare.empty() ? std::nullopt : std::optional(Comparison::Literal{bare});
    }
    std::string text;
    for (size_t at = 1; at < rest_.size(); text += rest_[at++]) {
      if (rest_[at] != rest_[0] || (++at < rest_.size() && rest_[at] == rest_[0])) continue;
      Skip(at);
      return Comparison::Literal{text, true};
    }
    return std::nullopt;
  }

  bool Keyword(std::string_view word) {
    const bool is_there = SameName(rest_.substr(0, rest_.find_first_of(kNotInWords)), word);
    if (is_there) Skip(word.size());
    return is_there;
  }

  bool Sign(std::string_view sign) {
    const bool is_there = rest_.starts_with(sign);
    if (is_there) Skip(sign.size());
    return is_there;
  }

  void Skip(size_t bytes) { rest_ = Trim(rest_.substr(bytes)); }

  std::string_view rest_;
};

std::optional<long double> NumberIn(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789+-.eE") != std::string_view::npos)
    return std::nullopt;
  long double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool Meets(Operator op, std::partial_ordering order) {
  switch (op) {
    case Operator::kLess:
      return std::is_lt(order);
    case Operator::kLessOrEqual:
      return std::is_lteq(order);
    case Operator::kGreater:
      return std::is_gt(order);
    case Operator::kGreaterOrEqual:
      return std::is_gteq(order);
    default:
      return std::is_eq(order);
  }
}

}  // namespace

Condition ParseCondition(const std::string& text, std::string_view flag) {
  constexpr size_t kMostBytes = 1 << 20;
  if (text.size() > kMostBytes)
    WrongCall(flag, " has more than the 1 MB that a condition may have");
  if (const auto condition = ConditionParser(text).Parse()) return *condition;
  const size_t equals = std::min(text.find('='), text.size());
  const std::string column(Trim(std::string_view(text).substr(0, equals)));
  const std::string value(Trim(std::string_view(text).substr(std::min(equals + 1, text.size()))));
  // What was meant as a condition must not pass for a value that no row has.
  static const std::regex slip(R"(^[='"(]|[<>!]$|\s(and|or)\s.*([=<>]|\sis\s|\sin\b))",
                               std::regex::icase);
  if (equals == text.size() || column.empty() || std::regex_search(value.substr(0, 1000), slip) ||
      column.find_first_of("<>!") != std::string::npos) {
    WrongCall(flag,
              " takes COLUMN=VALUE, such as op=D, or comparisons joined by AND, such as op IN "
              "('D', 'X') AND at IS NOT NULL, not ",
              Quoted(text), "; in place of OR, repeat the flag");
  }
  if (value.find(',') != std::string::npos) {
    WrongCall(flag, " ", Quoted(text), " has a comma in its value; write a list as in ",
              EscapeControls(column), " IN ('a', 'b'), or put the one value in single quotes");
  }
  return {{column, Operator::kEqual, {{value}}}};
}

TypedComparison::TypedComparison(Comparison comparison, const Type& type,
                                 const TextConventions& reading)
    : comparison_(std::move(comparison)), is_text_(type->id() == arrow::Type::STRING) {
  for (const Comparison::Literal& literal : comparison_.values) {
    if (is_text_) break;
    const Array key = SortKeys({Convert(FromTexts({literal.text}), type, reading)});
    sort_keys_.emplace_back(static_cast<const arrow::BinaryArray&>(*key).GetView(0));
  }
}

// Text with no type of its own, as in CSV, is compared in the type that the literal has.
std::partial_ordering TypedComparison::CompareText(std::string_view text,
                                                   const Comparison::Literal& literal) const {
  const std::string& wanted = literal.text;
  if (literal.is_quoted || text == wanted) return text <=> Trim(wanted);
  if (comparison_.op <= Operator::kNotEqual) {
    const bool is_true = SameName(wanted, "true");
    if (is_true || SameName(wanted, "false")) {
      const bool is_same = SameName(text, wanted) || SameName(text, wanted.substr(0, 1)) ||
                           text == (is_true ? "1" : "0");
      return is_same ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
    }
    // A code such as 01 is not 1, but pandas writes 1.0 for it.
    if (text.starts_with('0') && text.size() > 1 && text[1] != '.') return text <=> wanted;
    if (text.find('.') == std::string_view::npos && wanted.find('.') == std::string::npos)
      return text <=> wanted;
  }
  const auto number = NumberIn(wanted);
  const auto own = NumberIn(text);
  if (number && own) return *own <=> *number;
  if (!number || comparison_.op <= Operator::kNotEqual) return text <=> wanted;
  throw BadValue(Cat(Quoted(text), " is no number, and the condition compares it with ", wanted,
                     "; to compare text, quote that"));
}

void TypedComparison::Narrow(const Array& values, std::vector<bool>& marks) const {
  const Operator op = comparison_.op;
  const Array plain = Decode(values);
  const Array compared = is_text_ || op >= Operator::kIsNull ? plain : SortKeys({plain});
  for (int64_t row = 0; row < plain->length(); ++row) {
    if (!marks[row] || plain->IsNull(row) || op >= Operator::kIsNull) {
      marks[row] =
          marks[row] && op == (plain->IsNull(row) ? Operator::kIsNull : Operator::kIsNotNull);
      continue;
    }
    const std::string_view own = static_cast<const arrow::BinaryArray&>(*compared).GetView(row);
    bool meets_one = false;
    try {
      for (size_t i = 0; i < comparison_.values.size() && !meets_one; ++i)
        meets_one = Meets(
            op, is_text_ ? CompareText(Trim(own), comparison_.values[i]) : own <=> sort_keys_[i]);
    } catch (const BadValue& bad) {
      throw BadValue(bad.what(), row);
    }
    marks[row] = meets_one != (op == Operator::kNotEqual);
  }
}

}  // namespace zipchain
