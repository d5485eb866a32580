// Users' JSON, as views of its text. Numbers keep their spelling, so that no digit is lost before a
// type is known; that, and passing over what each message repeats, is why it is no library's.
#pragma once

#include <cstdint>
#include <cstring>
#include <list>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace zipchain {

struct JsonValue {
  enum class Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string_view name;  // within an object
  std::string_view text;  // of a string, unescaped; of all else, as it was written
  std::span<const JsonValue> items;

  bool is_null() const { return kind == Kind::kNull; }
  bool is_nested() const { return kind == Kind::kArray || kind == Kind::kObject; }
  // It is asked of every cell, so a short name is compared by its two ends, without a call.
  [[gnu::always_inline]] bool IsNamed(std::string_view other) const {
    const size_t size = name.size();
    if (size != other.size()) return false;
    if (size < 4 || size > 16) return name == other;
    return size <= 8 ? HasEndsOf<4>(other) : HasEndsOf<8>(other);
  }
  // The member of that name; or else a null pointer, and a null value.
  const JsonValue* Find(std::string_view member) const;
  const JsonValue& operator[](std::string_view member) const;

  // With `spaced`, as MySQL and PostgreSQL show it.
  void AppendJson(std::string& out, bool spaced = false) const;
  // A string without its quotes; anything else as JSON.
  std::string ToText() const;

 private:
  template <size_t kBytes>
  [[gnu::always_inline]] bool HasEndsOf(std::string_view other) const {
    return std::memcmp(name.data(), other.data(), kBytes) == 0 &&
           std::memcmp(name.end() - kBytes, other.end() - kBytes, kBytes) == 0;
  }
};

// Owns what values need beyond their text, which must outlive them. Each Parse ends the last's.
class JsonDocument {
 public:
  // Members of the root with these names are parsed again only when their text changes.
  explicit JsonDocument(const std::vector<std::string_view>& repeating = {});

  // Throws a BadValue.
  JsonValue Parse(std::string_view text);

  // For values that are made and not parsed.
  std::string_view Keep(std::string_view text);
  std::span<const JsonValue> Keep(std::span<const JsonValue> items);
  void Clear() { arena_.release(); }

 private:
  class Parser;
  struct Repeating {
    std::string_view name;
    std::string text;
    std::unique_ptr<JsonDocument> document;
    JsonValue value;
  };

  std::vector<std::byte> first_block_;
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<JsonValue> open_items_;
  std::list<Repeating> repeating_;
};

void AppendJsonString(std::string_view text, std::string& out);

}  // namespace zipchain
