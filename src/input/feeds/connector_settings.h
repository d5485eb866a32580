// What Debezium was told about how to send values.
#pragma once

#include <optional>
#include <string>

#include "base/words.h"
#include "values/json.h"
#include "zipchain/options.h"

namespace zipchain {

enum class Decimals : uint8_t { kBase64, kText };
inline const Words<Decimals> kDecimalsWords = {"base64", "text"};

// What Debezium sends in the place of a large value that did not change, in each of its spellings.
struct StandIn {
  explicit StandIn(std::string given = "__debezium_unavailable_value");

  std::string text;
  std::string base64;
  std::string hex;
  std::string hstore;
};

bool IsStandIn(const JsonValue& value, const StandIn& stand_in);

// A setting that the user did not give is left empty.
struct ConnectorSettings {
  // kAdaptiveLongTimes counts every time of day in microseconds.
  enum class Times : uint8_t {
    kAdaptive,
    kAdaptiveLongTimes,
    kMilliseconds,
    kMicroseconds,
    kNanoseconds,
    kIsoStrings
  };
  enum class Bytes : uint8_t { kBase64, kUrlSafe, kHex };

  // From --connector-config and --decimals. No other setting of that file is kept or shown, since
  // it holds passwords. Throws a wrong call.
  static ConnectorSettings Of(const Input& input);

  std::optional<Decimals> decimals;
  std::optional<Times> times;
  std::optional<Bytes> bytes;
  StandIn stand_in;
  bool says_of_nulls = false;  // whether replace.null.with.default is given, either way
};

}  // namespace zipchain
