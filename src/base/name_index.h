// Finds a place by a name, whatever its ASCII case, in constant time. A table may have thousands
// of columns, so a search through a list for each of them would cost their square.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.h"

namespace zipchain {

class NameIndex {
 public:
  NameIndex() = default;
  // Of names that repeat, the first counts.
  explicit NameIndex(const std::vector<std::string>& names) {
    for (size_t i = 0; i < names.size(); ++i) Add(names[i], i);
  }

  // False, and no change, if the name is taken.
  bool Add(std::string_view name, size_t place = 0) {
    return places_.emplace(Lower(name), place).second;
  }
  bool Has(std::string_view name) const { return places_.contains(Lower(name)); }
  std::optional<size_t> Find(std::string_view name) const {
    const auto found = places_.find(Lower(name));
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }
  // Adds and returns `name`, with `prefix` before it as often as makes it one that is not taken.
  std::string AddUnique(std::string name, std::string_view prefix) {
    while (!Add(name)) name.insert(0, prefix);
    return name;
  }

 private:
  std::unordered_map<std::string, size_t> places_;
};

}  // namespace zipchain
