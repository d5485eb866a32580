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

// A comparison with its values in the type of its column. As in SQL, NULL meets only IS NULL. NaN
// equals itself, and is greater than any number.
class TypedComparison {
 public:
  // An input's text may be padded, and may spell a number or a truth value in any way. Stored text
  // is taken as it is, unless the comparison orders it by a bare number.
  enum class Text : uint8_t { kOfInput, kStored };

  // Throws a BadValue if a value does not fit the type.
  TypedComparison(Comparison comparison, const Type& type, const TextConventions& reading,
                  Text text = Text::kOfInput);

  Comparison::Operator op() const { return comparison_.op; }
  const Array& literals() const { return literals_; }
  // Whether it goes by the order of the column's type alone, and so cannot throw.
  bool is_exact() const { return is_exact_; }

  // Clears the marks of the rows that fail it. Throws a BadValue for text that cannot be compared.
  void Narrow(const Array& values, std::vector<bool>& marks) const;
  // Gives the rows that meet it.
  std::vector<int32_t> Matches(const Array& values) const;
  // Whether a value from `bounds[0]` to `bounds[1]` can meet it. It must be exact.
  bool MayMatchWithin(const Array& bounds) const;

 private:
  std::vector<int32_t> MatchesOfDictionary(const Array& values) const;
  std::partial_ordering CompareText(std::string_view text,
                                    const Comparison::Literal& literal) const;

  Comparison comparison_;
  Array literals_;
  bool is_exact_ = true;
};

}  // namespace zipchain
