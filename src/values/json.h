// Users' JSON. Numbers keep their spelling, so that no digit is lost before a type is known.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace zipchain {

// Why a value cannot be used, as the rest of a sentence about it. Whoever knows where the value
// stands catches this and refuses the input.
struct BadValue : std::runtime_error {
  explicit BadValue(const std::string& why, int64_t at = 0) : std::runtime_error(why), index(at) {}
  int64_t index;
};

struct JsonValue {
  enum class Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string name;  // within an object
  std::string text;  // of a boolean, a number or a string
  std::vector<JsonValue> items;

  static JsonValue Parse(std::string_view text);
  static JsonValue String(std::string_view text);

  bool is_null() const { return kind == Kind::kNull; }
  bool is_nested() const { return kind == Kind::kArray || kind == Kind::kObject; }
  // The member of that name, or a null.
  const JsonValue& operator[](std::string_view member) const;
  void AppendJson(std::string& out) const;
  // A string without its quotes; anything else as JSON.
  std::string ToText() const;
};

void AppendJsonString(std::string_view text, std::string& out);

}  // namespace zipchain
