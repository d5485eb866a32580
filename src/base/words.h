// The words by which users and stored files name the values of an enum.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "base/error.h"

namespace zipchain {

// The words stand in the order of the enum's values.
template <typename Enum>
class Words {
 public:
  Words(std::initializer_list<std::string> words) : words_(words) {}

  const std::vector<std::string>& all() const { return words_; }
  const std::string& operator[](Enum value) const { return words_.at(static_cast<size_t>(value)); }

  // Throws a wrong call that names `flag`.
  Enum Parse(std::string_view word, std::string_view flag) const {
    return static_cast<Enum>(RequireChoice(words_, word, flag));
  }
  // An option that was left out is the empty word.
  std::optional<Enum> ParseIfGiven(std::string_view word, std::string_view flag) const {
    return word.empty() ? std::nullopt : std::optional(Parse(word, flag));
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace zipchain
