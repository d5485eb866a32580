#include "values/condition.h"

#include <arrow/array.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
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

std::vector<std::string_view> ViewsOf(const Array& texts) {
  const auto& binary = static_cast<const arrow::BinaryArray&>(*texts);
  std::vector<std::string_view> views(binary.length());
  for (int64_t i = 0; i < binary.length(); ++i) views[i] = binary.GetView(i);
  return views;
}

// Gives integers that are in the order of the numbers, dates or times.
std::vector<int64_t> RanksOf(const Array& numbers) {
  if (!arrow::is_floating(numbers->type_id())) return ToNumbers(*numbers);
  const Array doubles = Cast(numbers, arrow::float64());
  const std::span values(doubles->data()->GetValues<double>(1), doubles->length());
  std::vector<int64_t> ranks(values.size());
  std::ranges::transform(values, ranks.begin(), [](double value) {
    const auto bits = std::bit_cast<int64_t>(value + 0.0);  // -0.0 becomes 0.0
    if (std::isnan(value)) return INT64_MAX;
    return bits < 0 ? bits ^ INT64_MAX : bits;
  });
  return ranks;
}

// Each row is written and then kept or not, so that the loop has no branch to mispredict.
template <typename Test>
std::vector<int32_t> RowsWhere(int64_t count, const Test& test) {
  std::vector<int32_t> rows(count);
  size_t kept = 0;
  for (int32_t row = 0; row < count; ++row) {
    rows[kept] = row;
    kept += test(row) ? 1 : 0;
  }
  rows.resize(kept);
  return rows;
}

template <typename T>
std::vector<int32_t> RowsThatMeet(const std::vector<T>& values, Operator op,
                                  std::vector<T> literals) {
  const auto where = [&](const auto& test) {
    return RowsWhere(std::ssize(values), [&](int32_t row) { return test(values[row]); });
  };
  const T first = literals.at(0);
  const bool is_equal = op == Operator::kEqual;
  switch (op) {
    case Operator::kLess:
      return where([=](T value) { return value < first; });
    case Operator::kLessOrEqual:
      return where([=](T value) { return value <= first; });
    case Operator::kGreater:
      return where([=](T value) { return value > first; });
    case Operator::kGreaterOrEqual:
      return where([=](T value) { return value >= first; });
    default:
      if (literals.size() == 1) return where([=](T value) { return (value == first) == is_equal; });
      std::ranges::sort(literals);
      return where(
          [&](T value) { return std::ranges::binary_search(literals, value) == is_equal; });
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
              Quoted(text),
              flag == "--where" ? "; there is no OR" : "; in place of OR, repeat the flag");
  }
  if (value.find(',') != std::string::npos) {
    WrongCall(flag, " ", Quoted(text), " has a comma in its value; write a list as in ",
              EscapeControls(column), " IN ('a', 'b'), or put the one value in single quotes");
  }
  return {{column, Operator::kEqual, {{value}}}};
}

TypedComparison::TypedComparison(Comparison comparison, const Type& type,
                                 const TextConventions& reading, Text text)
    : comparison_(std::move(comparison)) {
  std::vector<std::string> texts;
  for (const Comparison::Literal& literal : comparison_.values) {
    texts.push_back(literal.text);
    const bool orders_by_number =
        op() > Operator::kNotEqual && !literal.is_quoted && NumberIn(literal.text);
    is_exact_ &= type->id() != arrow::Type::STRING || (text == Text::kStored && !orders_by_number);
  }
  literals_ = Convert(FromTexts(texts), type, reading);
  if (literals_->null_count() > 0) throw BadValue("a value is empty; for NULL, write IS NULL");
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
  if (is_exact_) {
    std::vector<bool> meet(marks.size());
    for (const int32_t row : Matches(values)) meet[row] = marks[row];
    marks = std::move(meet);
    return;
  }
  const Array plain = Decode(values);
  for (int64_t row = 0; row < plain->length(); ++row) {
    marks[row] = marks[row] && plain->IsValid(row);
    if (!marks[row]) continue;
    const std::string_view own = Trim(static_cast<const arrow::BinaryArray&>(*plain).GetView(row));
    try {
      const auto meets = [&](const auto& literal) {
        return Meets(op(), CompareText(own, literal));
      };
      marks[row] = std::ranges::any_of(comparison_.values, meets) != (op() == Operator::kNotEqual);
    } catch (const BadValue& bad) {
      throw BadValue(bad.what(), row);
    }
  }
}

std::vector<int32_t> TypedComparison::Matches(const Array& values) const {
  if (!is_exact_) {
    std::vector<bool> marks(values->length(), true);
    Narrow(values, marks);
    return RowsWhere(values->length(), [&](int32_t row) { return bool{marks[row]}; });
  }
  const arrow::Type::type id = values->type_id();
  if (id == arrow::Type::DICTIONARY) return MatchesOfDictionary(values);
  if (op() >= Operator::kIsNull) {
    const bool wants_null = op() == Operator::kIsNull;
    return RowsWhere(values->length(),
                     [&](int32_t row) { return values->IsNull(row) == wants_null; });
  }
  std::vector<int32_t> rows;
  if (arrow::is_numeric(id) || arrow::is_temporal(id)) {
    rows = RowsThatMeet(RanksOf(values), op(), RanksOf(literals_));
  } else if (arrow::is_binary_like(id)) {
    rows = RowsThatMeet(ViewsOf(values), op(), ViewsOf(literals_));
  } else {
    rows = RowsThatMeet(ViewsOf(SortKeys({values})), op(), ViewsOf(SortKeys({literals_})));
  }
  if (values->null_count() > 0)
    std::erase_if(rows, [&](int32_t row) { return values->IsNull(row); });
  return rows;
}

// Each entry is compared once.
std::vector<int32_t> TypedComparison::MatchesOfDictionary(const Array& values) const {
  const auto& coded = static_cast<const arrow::DictionaryArray&>(*values);
  const int64_t for_null = coded.dictionary()->length();
  std::vector<uint8_t> meets(for_null + 1);
  for (const int32_t entry : Matches(coded.dictionary())) meets[entry] = 1;
  meets[for_null] = op() == Operator::kIsNull ? 1 : 0;
  const std::vector<int64_t> entries = ToNumbers(*coded.indices(), for_null);
  return RowsWhere(values->length(), [&](int32_t row) { return meets[entries[row]] != 0; });
}

bool TypedComparison::MayMatchWithin(const Array& bounds) const {
  if (op() >= Operator::kIsNull) return op() == Operator::kIsNotNull;
  if (op() > Operator::kNotEqual) return !Matches(bounds).empty();
  const Array of_bounds = SortKeys({bounds});
  const Array of_literals = SortKeys({literals_});
  const std::vector<std::string_view> ends = ViewsOf(of_bounds);
  if (op() == Operator::kNotEqual) return ends[0] != ends[1] || !Matches(bounds).empty();
  return std::ranges::any_of(ViewsOf(of_literals), [&](std::string_view literal) {
    return ends[0] <= literal && literal <= ends[1];
  });
}

}  // namespace zipchain
