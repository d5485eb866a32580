// The quick ways through delimited text, against the plain ones.
#include <gtest/gtest.h>

#include "base/error.h"
#include "cpp/random_arrays.h"
#include "input/text/delimiter_scanner.h"
#include "input/text/records.h"
#include "values/convert.h"

namespace zipchain::test {
namespace {

TEST(Marks, EveryInstructionSetFindsEachDelimiter) {
  Random random(1);
  const DelimiterSet set = {',', '\0', '\xe4', '\n'};
  for (size_t size = 0; size < 400; ++size) {
    std::vector<char> text(size);
    std::vector<uint64_t> expected((size + 63) / 64);
    for (size_t i = 0; i < size; ++i) {
      text[i] = static_cast<char>(set.at(random() % 4) ^ (random() % 2 << (random() % 8)));
      if (std::ranges::count(set, text[i]) > 0) expected[i / 64] |= uint64_t{1} << (i % 64);
    }
    for (const DelimiterFinder find : DelimiterFinders()) {
      std::vector<uint64_t> words(expected.size(), 1);
      find({text.data(), size}, set, words.data());
      ASSERT_EQ(words, expected) << size;
    }
  }
}

// As far as the first error, or the first record that ends at `end` or later.
std::string RecordsOf(std::string_view text, const TextDialect& dialect, size_t end) {
  std::string said;
  RecordCutter records(text, dialect, 1, true);
  const auto status = Guard([&] {
    std::string buffer;
    for (std::vector<TextField> fields; records.consumed() < end && records.Next(fields);) {
      said += Cat("\n", records.line(), " to ", records.consumed(), ":");
      for (const TextField& field : fields)
        said += Cat(field.quoted ? " q[" : " [", field.raw, "|", field.Value(dialect, buffer), "]");
    }
  });
  return status.ok() ? said : said + " error";
}

// Within 64 bytes of a text's end, records are cut byte by byte.
TEST(Records, AreTheSameWhetherTheyAreCutByDelimitersOrByBytes) {
  const std::array<std::string_view, 12> words = {"a",  "bc", ",",  ",",   "\n",    "\r\n",
                                                  "\r", "\"", "\\", "\\N", "\"x\"", "N"};
  for (int seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    TextDialect dialect;
    dialect.quoting = seed % 2 == 0;
    dialect.escapes = static_cast<TextDialect::Escapes>(seed / 2 % 4);
    dialect.return_is_text = seed % 3 == 0;
    std::string text;
    for (uint64_t count = random() % 14; count > 0; --count)
      text += words.at(random() % words.size());
    const size_t end = text.size();
    text += "z\n";
    ASSERT_EQ(RecordsOf(text + std::string(200, 'z'), dialect, end), RecordsOf(text, dialect, end))
        << text;
  }
}

TEST(Numbers, OfFewDigitsAreReadLikeLongOnes) {
  std::vector<std::string> texts;
  std::vector<int64_t> numbers;
  for (int64_t number = -100; number < 11'000; ++number) {
    texts.push_back(Cat(number >= 0 && number % 3 == 0 ? "0" : "", number));
    numbers.push_back(number);
  }
  EXPECT_EQ(ToNumbers(*Convert(FromTexts(texts), arrow::int32())), numbers);
  for (const char* text : {"1:", "/1", "12a4", "\xb1", "1 2"})
    EXPECT_FALSE(Guard([&] { return Convert(FromTexts({text}), arrow::int32()); }).ok()) << text;
  EXPECT_FALSE(Guard([&] { return Convert(FromTexts({"128"}), arrow::int8()); }).ok());
  for (const char* text : {"truee", "fals", "falsy"})
    EXPECT_FALSE(Guard([&] { return Convert(FromTexts({text}), arrow::boolean()); }).ok()) << text;
}

}  // namespace
}  // namespace zipchain::test
