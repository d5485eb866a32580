#include <gtest/gtest.h>

#include <random>

#include "base/bitmaps.h"

namespace zipchain {
namespace {

TEST(Bitmaps, AgreeWithGoingBitByBit) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): each run must be the same
  for (int round = 0; round < 2000; ++round) {
    const auto first = static_cast<int64_t>(random() % 20);
    const auto count = static_cast<int64_t>(random() % 300);
    const auto to_first = static_cast<int64_t>(random() % 20);
    const auto changes_every = 1 + (random() % 100);
    std::vector<bool> bits(first + count);
    for (size_t i = 0; i < bits.size(); ++i)
      bits[i] = random() % changes_every == 0 ? random() % 2 == 0 : i > 0 && bits[i - 1];
    // The buffers have no spare byte, so that the sanitizers see any that is touched beyond them.
    std::vector<uint8_t> bitmap((bits.size() + 7) / 8);
    FillBits(bitmap.data(), std::ssize(bits), [&](int64_t i) { return bool{bits[i]}; });
    const std::vector<bool> expected(bits.begin() + first, bits.end());
    EXPECT_EQ(CountSetBits(bitmap.data(), first, count), std::ranges::count(expected, true));

    std::vector<bool> in_runs(count);
    int64_t last_end = -1;
    ForEachSetRun(bitmap.data(), first, count, [&](int64_t start, int64_t length) {
      EXPECT_GT(start, std::exchange(last_end, start + length));
      std::fill_n(in_runs.begin() + start, length, true);
    });
    EXPECT_EQ(in_runs, expected);

    std::vector<uint8_t> copy((to_first + count + 7) / 8, 0xff);
    CopyBits(bitmap.data(), first, count, copy.data(), to_first);
    for (int64_t i = 0; i < to_first + count; ++i)
      ASSERT_EQ(((copy[i / 8] >> (i % 8)) & 1) != 0, i < to_first || expected[i - to_first]);
  }
}

}  // namespace
}  // namespace zipchain
