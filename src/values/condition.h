// The small language of conditions on rows, such as `op IN ('D', 'X') AND amount > 0`.
#pragma once

#include <string>
#include <vector>

#include "values/parse.h"

namespace zipchain {

struct Comparison {
  // IN is kEqual with several values, and NOT IN is kNotEqual.
  enum class Operator : uint8_t {
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIsNull,
    kIsNotNull
  };
  struct Literal {
    std::string text;
    bool is_quoted = false;
  };

  std::string column;
  Operator op = Operator::kEqual;
  std::vector<Literal> values;
};

// It holds where all of its comparisons do.
using Condition = std::vector<Comparison>;

// Text that is not in the language is COLUMN=VALUE. Throws a wrong call that names `flag`.
Condition ParseCondition(const std::string& text, std::string_view flag);

// A comparison with its values in the type of its column. As in SQL, NULL meets only IS NULL.
class TypedComparison {
 public:
  // Throws a BadValue if a value does not fit the type.
  TypedComparison(Comparison comparison, const Type& type, const TextConventions& reading);

  // Clears the marks of the rows that fail it. Throws a BadValue for text that cannot be compared.
  void Narrow(const Array& values, std::vector<bool>& marks) const;

 private:
  std::partial_ordering CompareText(std::string_view text,
                                    const Comparison::Literal& literal) const;

  Comparison comparison_;
  bool is_text_;
  std::vector<std::string> sort_keys_;  // of the values, unless the column is text
};

}  // namespace zipchain
