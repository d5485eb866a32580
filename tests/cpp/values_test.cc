#include <arrow/array.h>
#include <gmock/gmock.h>

#include "cpp/helpers.h"
#include "history/time_text.h"
#include "values/convert.h"
#include "values/json.h"
#include "values/sort_key.h"

namespace zipchain::test {
namespace {

// The text as a value of the type and back, or "refused".
std::string Through(const std::string& type, const std::string& text) {
  return Guard([&] { return ValueText(Convert(FromTexts({text}), ParseType(type)), 0); })
      .ValueOr("refused");
}

TEST(Values, DatesAreTakenInEverySpellingThatIsNotAmbiguous) {
  for (const char* text : {"2022-01-02", "20220102", "2022/1/2", "2022.1.2", "2022年1月2日",
                           "2 Jan 2022", " 2022-01-02 00:00:00"}) {
    EXPECT_EQ(Through("date", text), "2022-01-02") << text;
  }
  for (const char* text : {"01/02/2022", "2022-02-30", "2022-01-02 09:00:00", "22-01-02"})
    EXPECT_EQ(Through("date", text), "refused") << text;
  EXPECT_THAT(WhyNotATime("01/02/2022"), testing::HasSubstr("ambiguous"));
}

TEST(Values, TimesShowAFractionOnlyWhereThereIsOne) {
  EXPECT_EQ(Through("timestamp", "2022-01-02T09:05"), "2022-01-02 09:05:00");
  EXPECT_EQ(Through("timestamp", "1969-12-31 23:59:59.500000000"), "1969-12-31 23:59:59.5");
  EXPECT_EQ(Through("timestamp", "9999-12-31 23:59:59.999999"), "9999-12-31 23:59:59.999999");
  EXPECT_EQ(Through("timestamp", "2022-01-02 09:05:00.123456789"), "refused");
  EXPECT_EQ(Through("timestamp(9)", "2022-01-02 09:05:00.123456789"),
            "2022-01-02 09:05:00.123456789");
}

TEST(Values, NumbersAreNeverRoundedOrWrapped) {
  EXPECT_EQ(Through("int", "+5.0"), "5");
  EXPECT_EQ(Through("decimal(5,2)", "1.5e1"), "15.00");
  for (const char* text : {"0x10", "5.5", "2147483648", "1,000", "--1"})
    EXPECT_EQ(Through("int", text), "refused") << text;
  EXPECT_EQ(Through("float", "1e40"), "refused");
  EXPECT_EQ(Through("decimal(5,2)", "1.005"), "refused");
  EXPECT_EQ(Through("decimal(5,2)", "1000"), "refused");
}

TEST(Values, FloatingPointIsTakenOnlyAsSomeValueIsPrinted) {
  for (const char* text :
       {"0.1", "0.10000000000000001", "0.1000000000000000055511", "1.00000000000000000000e-1"})
    EXPECT_EQ(Through("double", text), "0.1") << text;
  EXPECT_EQ(Through("float", "0.10000000149011612"), "0.1");
  EXPECT_EQ(Through("float", "16777216"), "16777216.0");
  EXPECT_EQ(Through("float", "16777217"), "refused");
  for (const char* text : {"9007199254740993", "99999999999999.99", "0.100000000000000001"})
    EXPECT_EQ(Through("double", text), "refused") << text;
}

TEST(Values, ZonesFollowDaylightSavingInAnyYear) {
  const auto in_berlin = [](const char* utc) {
    return FormatTime(
        Zone("Europe/Berlin").WallClock(ParseTime(utc).value_or(WrittenTime()).instant));
  };
  EXPECT_EQ(in_berlin("2022-01-01 12:00"), "2022-01-01 13:00:00");
  EXPECT_EQ(in_berlin("2050-07-01 12:00"), "2050-07-01 14:00:00");
}

TEST(Values, EveryByteOfAJsonMembersNameCounts) {
  for (size_t size = 0; size <= 20; ++size) {
    const std::string name(size, 'a');
    const JsonValue member{.name = name};
    EXPECT_TRUE(member.IsNamed(std::string(size, 'a')));
    EXPECT_FALSE(member.IsNamed(name + 'a'));
    for (size_t at = 0; at < size; ++at)
      EXPECT_FALSE(member.IsNamed(std::string(name).replace(at, 1, "b"))) << at << " of " << size;
  }
}

TEST(Values, TypeNamesComeBack) {
  for (const char* name :
       {"bigint", "decimal(38,10)", "array<map<string,struct<a:int,`b c`:date>>>", "timestamp(9)",
        "binary"}) {
    EXPECT_EQ(TypeName(*ParseType(name)), name);
  }
  EXPECT_EQ(TypeName(*ParseType(" VARCHAR(20) ")), "string");
  for (const char* name : {"", "decimal(39,0)", "array<", "int int", "struct<a:int,A:int>"}) {
    EXPECT_FALSE(Guard([&] { ParseType(name); }).ok()) << name;
  }
}

TEST(Values, SortKeysCompareAsTheValuesDo) {
  const std::vector<std::pair<std::string, std::string>> ascending = {
      {"bigint", "[null, -9000000000, -1, 0, 256]"},
      {"double", "[null, -Inf, -1.5, 0, 1e-300, Inf, NaN]"},
      {"decimal(20,1)", R"([null, "-10.0", "-0.1", "0.0", "9.9"])"},
      {"string", R"([null, "", "\u0000", "a", "a\u0000", "ab", "张"])"},
      {"array<int>", "[null, [], [null], [1], [1, 0], [2]]"},
  };
  for (const auto& [type, json] : ascending) {
    const Array keys = SortKeys({ArrayOf(ParseType(type), json)});
    const auto& bytes = static_cast<const arrow::BinaryArray&>(*keys);
    for (int64_t i = 1; i < bytes.length(); ++i)
      EXPECT_LT(bytes.GetView(i - 1), bytes.GetView(i)) << type << " " << i;
  }
}

}  // namespace
}  // namespace zipchain::test
