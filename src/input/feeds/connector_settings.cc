#include "input/feeds/connector_settings.h"

#include <arrow/util/base64.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "input/properties.h"

namespace zipchain {
namespace {

// Debezium Server and the converters put prefixes before the names. The last one counts.
std::optional<std::string> PropertyNamed(const Properties& properties, const std::string& name) {
  for (auto property = properties.rbegin(); property != properties.rend(); ++property) {
    const std::string& key = property->first;
    const bool is_of_keys =
        key.starts_with("key.converter.") || key.find(".format.key.") != std::string::npos;
    if (key == name || (key.ends_with("." + name) && !is_of_keys)) return property->second;
  }
  return std::nullopt;
}

// The first of `modes` is Debezium's default.
template <typename Mode>
Mode ModeNamed(const Properties& properties, const std::string& name,
               const std::vector<std::pair<std::string, Mode>>& modes) {
  const std::string word = PropertyNamed(properties, name).value_or(modes[0].first);
  std::vector<std::string> words;
  for (const auto& [known, mode] : modes) {
    if (SameName(word, known)) return mode;
    words.push_back(known);
  }
  WrongCall("--connector-config: its ", name, " must be ", OneOf(words));
}

}  // namespace

StandIn::StandIn(std::string given)
    : text(std::move(given)),
      base64(arrow::util::base64_encode(text)),
      hex(Lower(arrow::HexEncode(text))),
      hstore("{\"" + text + "\":\"" + text + "\"}") {}

bool IsStandIn(const JsonValue& value, const StandIn& stand_in) {
  const std::string_view text = value.text;
  if (value.kind == JsonValue::Kind::kString) {
    return text.size() >= stand_in.text.size() &&
           (text == stand_in.text || text == stand_in.base64 || text == stand_in.hex ||
            text == stand_in.hstore);
  }
  if (value.kind != JsonValue::Kind::kArray && value.items.size() != 1) return false;
  constexpr std::string_view kAsUuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";
  if (value.items.size() == 1)
    return IsStandIn(value.items[0], stand_in) || value.items[0].text == kAsUuid;
  // An array of numbers has one for each of its letters.
  return std::ranges::equal(value.items, stand_in.text, [](const JsonValue& item, char letter) {
    return ParseInteger(item.text) == letter;
  });
}

ConnectorSettings ConnectorSettings::Of(const Input& input) {
  const std::optional<Decimals> flagged = kDecimalsWords.ParseIfGiven(input.decimals, "--decimals");
  ConnectorSettings settings;
  settings.decimals = flagged;
  if (input.connector_config.empty()) return settings;
  const Properties properties = ReadProperties(input.connector_config, "--connector-config");
  const auto is_debeziums = [](const auto& property) {
    return std::ranges::any_of(
        std::array{"connector.class", ".mode", ".placeholder", ".with.default", "topic.prefix"},
        [&](const char* ending) { return property.first.ends_with(ending); });
  };
  // Any other file would pass for Debezium's defaults.
  if (std::ranges::none_of(properties, is_debeziums))
    WrongCall("--connector-config ", Quoted(input.connector_config),
              " has none of Debezium's settings, such as connector.class");

  if (!flagged || PropertyNamed(properties, "decimal.handling.mode")) {
    settings.decimals = ModeNamed<Decimals>(
        properties, "decimal.handling.mode",
        {{"precise", Decimals::kBase64}, {"string", Decimals::kText}, {"double", Decimals::kText}});
  }
  if (flagged && flagged != settings.decimals)
    WrongCall(
        "--decimals contradicts the decimal.handling.mode of --connector-config; leave it out");
  settings.times = ModeNamed<Times>(properties, "time.precision.mode",
                                    {{"adaptive", Times::kAdaptive},
                                     {"adaptive_time_microseconds", Times::kAdaptiveLongTimes},
                                     {"connect", Times::kMilliseconds},
                                     {"microseconds", Times::kMicroseconds},
                                     {"nanoseconds", Times::kNanoseconds},
                                     {"isostring", Times::kIsoStrings}});
  settings.bytes = ModeNamed<Bytes>(properties, "binary.handling.mode",
                                    {{"bytes", Bytes::kBase64},
                                     {"base64", Bytes::kBase64},
                                     {"base64-url-safe", Bytes::kUrlSafe},
                                     {"hex", Bytes::kHex}});
  for (const char* name : {"toasted.value.placeholder", "unavailable.value.placeholder"}) {
    const std::string given = PropertyNamed(properties, name).value_or("");
    if (given.starts_with("hex:"))
      WrongCall("--connector-config: its ", name,
                " is in hex:, which zipchain cannot tell from a value; give Debezium one of text");
    if (!given.empty()) settings.stand_in = StandIn(given);
  }
  const std::string of_nulls = "replace.null.with.default";
  settings.says_of_nulls = PropertyNamed(properties, of_nulls).has_value();
  ModeNamed<bool>(properties, of_nulls, {{"true", true}, {"false", false}});
  return settings;
}

}  // namespace zipchain
