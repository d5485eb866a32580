// Each parser of our own for inputs and stored files, as a function of bytes. It may refuse them,
// but must not crash or hang.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace zipchain::test {

struct FuzzTarget {
  std::function<bool(const std::string& bytes)> accepts;
  std::vector<std::string> examples;  // valid ones, to start from
};

std::map<std::string, FuzzTarget> FuzzTargets();

}  // namespace zipchain::test
