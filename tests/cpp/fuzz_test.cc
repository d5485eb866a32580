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

TEST(Fuzz, ALogEntryHoldsOnlyIntegersThatFit) {
  const FuzzTarget log = FuzzTargets().at("log");
  for (const std::string field : {R"("format":)", R"("cold_until":)", R"("block":)"}) {
    for (const char* number : {"-9223372375460785808", "1e300", "0.5"}) {
      std::string entry = log.examples.at(0);
      const size_t at = entry.find(field) + field.size();
      EXPECT_FALSE(log.accepts(entry.replace(at, entry.find(',', at) - at, number))) << entry;
    }
  }
}

}  // namespace
}  // namespace zipchain::test
