#include "hashing/hashing.h"

#include <arrow/array.h>
#include <gtest/gtest.h>

#include <set>

#include "cpp/helpers.h"
#include "values/types.h"

namespace zipchain::test {
namespace {

uint64_t HashOf(const Array& array) {
  std::vector<uint64_t> sums(array->length());
  AddHashes(*array, ColumnSeed(42, 1), sums);
  return sums.back();
}

uint64_t HashOf(const std::string& type, const std::string& json) {
  return HashOf(ArrayOf(ParseType(type), "[" + json + "]"));
}

// Stored tables hold these. If one changes, no old table can be read.
TEST(Hashing, FingerprintsNeverChange) {
  const std::vector<std::array<std::string, 3>> golden = {
      {"boolean", "true", "7f9119ba10073fbe"},
      {"int", "-5", "860124d67d564b8f"},
      {"bigint", "9007199254740993", "a380bdab0e919603"},
      {"double", "0.1", "7b0ce42cb1c6f4d7"},
      {"double", "NaN", "9d79635110970ee0"},
      {"decimal(12,2)", R"("1.25")", "4d0aa6baec032154"},
      {"decimal(38,0)", R"("12345678901234567890123456789")", "f153a3ad399829cb"},
      {"date", "18993", "333cd7a41cfd61b5"},
      {"timestamp", "1641114300000001", "cd3537418e0c2ecb"},
      {"timestamp(9)", "1641114300000000001", "1ec994a188da0a96"},
      {"string", R"("")", "4beb14e770c8ffff"},
      {"string", R"("张三")", "5be1964fd777e452"},
      {"string", '"' + std::string(300, 'x') + '"', "203da914a6482087"},
      {"array<int>", "[1, null]", "2acc1bce824209b6"},
      {"map<string,int>", R"([["a", 1], ["b", null]])", "3bf0d981ddbc0f26"},
      {"struct<a:int,b:string>", R"({"a": 1, "b": "x"})", "b05f6c9b12094485"},
  };
  for (const auto& [type, value, hash] : golden) EXPECT_EQ(Hex(HashOf(type, value)), hash) << type;
}

TEST(Hashing, KeyHashesNeverChange) {
  const auto spell = [](const std::vector<Array>& parts) {
    const KeyHash hash = HashKeys(parts, 42).at(0);
    return Hex(hash.high) + Hex(hash.low).substr(8);
  };
  const Array number = ArrayOf(ParseType("int"), "[7]");
  EXPECT_EQ(spell({number}), "f7d14fcd03c986e233786992");
  EXPECT_EQ(spell({FromTexts({"007"})}), "385be318aabd99f8191763f6");
  EXPECT_EQ(spell({FromTexts({"eu"}), number}), "ca25c661ad7b11b27959636f");
}

TEST(Hashing, EqualValuesHashAlike) {
  for (const char* type : {"tinyint", "smallint", "bigint", "float", "double"})
    EXPECT_EQ(HashOf(type, "5"), HashOf("int", "5")) << type;
  EXPECT_EQ(HashOf("decimal(9,3)", R"("5.000")"), HashOf("int", "5"));
  EXPECT_EQ(HashOf("decimal(9,3)", R"("1.250")"), HashOf("decimal(30,2)", R"("1.25")"));
  EXPECT_EQ(HashOf("float", "0.5"), HashOf("double", "0.5"));
  EXPECT_EQ(HashOf("double", "-0.0"), HashOf("double", "0.0"));
  EXPECT_EQ(HashOf("float", "NaN"), HashOf("double", "NaN"));
  EXPECT_EQ(HashOf("date", "1"), HashOf("timestamp", "86400000000"));
  EXPECT_EQ(HashOf("timestamp(9)", "1000"), HashOf("timestamp", "1"));
  EXPECT_EQ(HashOf("map<int,int>", "[[1, 2], [3, 4]]"), HashOf("map<int,int>", "[[3, 4], [1, 2]]"));
  EXPECT_EQ(HashOf("struct<a:int>", R"({"a": 1})"),
            HashOf("struct<a:bigint,b:int>", R"({"a": 1})"));
  EXPECT_EQ(HashOf("string", "null"), 0);
}

TEST(Hashing, LayoutDoesNotCount) {
  const Array words = FromTexts({"x", "y"});
  const Array coded = Unwrap(
      arrow::DictionaryArray::FromArrays(ArrayOf(ParseType("int"), "[0, null, 0, 1]"), words));
  EXPECT_EQ(HashOf(coded), HashOf(words));
  EXPECT_EQ(HashOf(coded->Slice(1, 1)), 0);
  EXPECT_EQ(HashOf(ArrayOf(ParseType("array<int>"), "[[9], [1, 2]]")->Slice(1)),
            HashOf("array<int>", "[1, 2]"));
}

TEST(Hashing, ValuesThatDifferDoNot) {
  std::set<uint64_t> hashes;
  const Lines lists = {"null",        "[]",          "[null]",   "[[]]",
                       "[[], []]",    "[[1], [2]]",  "[[1, 2]]", "[[2, 1]]",
                       "[[null, 1]]", "[[1, null]]", "[[0]]"};
  for (const std::string& list : lists) hashes.insert(HashOf("array<array<int>>", list));
  EXPECT_EQ(hashes.size(), lists.size());
  EXPECT_NE(HashOf("map<int,int>", "[[1, 2], [3, 4]]"), HashOf("map<int,int>", "[[1, 4], [3, 2]]"));
  EXPECT_NE(HashOf("struct<a:int>", R"({"a": null})"), HashOf("struct<a:int>", "null"));
  EXPECT_NE(HashOf("bigint", "9007199254740993"), HashOf("bigint", "9007199254740992"));
  EXPECT_NE(HashOf("string", R"("")"), 0);
}

}  // namespace
}  // namespace zipchain::test
