// Keeps the fuzz targets working, on their examples and on what fuzzing has found.
#include <gtest/gtest.h>

#include "fuzz/targets.h"

namespace zipchain::test {
namespace {

TEST(Fuzz, EachTargetTakesItsExamplesAndSurvivesTheirPrefixes) {
  for (const auto& [name, target] : FuzzTargets()) {
    for (const std::string& example : target.examples) {
      EXPECT_TRUE(target.accepts(example)) << name << ": " << example;
      for (size_t size = 0; size < example.size(); size += 1 + (example.size() / 50))
        target.accepts(example.substr(0, size));
    }
  }
}

}  // namespace
}  // namespace zipchain::test
