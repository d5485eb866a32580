// Runs a seeded test for many seeds, and tells the story of the first that fails.
#pragma once

#include <gtest/gtest.h>

#include "base/error.h"

namespace zipchain::test {

// `usual` is FIRST:COUNT, which ZIPCHAIN_SEEDS overrules. A Trial has Run() and story().
template <typename Trial>
void ForEachSeed(const char* usual) {
  const char* given = std::getenv("ZIPCHAIN_SEEDS");
  const auto seeds = Split(given != nullptr ? given : usual, ":");
  const int64_t first = ParseInteger(seeds.at(0)).value_or(0);
  for (int64_t seed = first; seed < first + ParseInteger(seeds.at(1)).value_or(1); ++seed) {
    Trial trial(seed);
    const arrow::Status status = Guard([&] { trial.Run(); });
    ASSERT_TRUE(status.ok() && !testing::Test::HasFailure())
        << status.message() << "\nseed " << seed << "\n"
        << trial.story();
  }
}

}  // namespace zipchain::test
