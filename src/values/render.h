// Values as text.
#pragma once

#include <functional>
#include <string>

#include "values/arrays.h"

namespace zipchain {

enum class Notation : uint8_t {
  kText,  // bare, with nested values as JSON; NULL is nothing
  kJson,
  kHive,   // bare, with nested values between \002, \003 and so on; NULL is \N
  kMysql,  // only read: as kText, but a binary value is its bytes
};

// Appends the value at an index. Binary values are base64 in every notation.
using Renderer = std::function<void(int64_t index, std::string& out)>;

Renderer MakeRenderer(const Array& array, Notation notation);
std::string ValueText(const Array& array, int64_t index);

// The digits of a whole number, as those of a decimal with so many after its point.
std::string WithPoint(std::string digits, size_t scale);

// What Hive puts between the items of a value at this depth; the columns are at depth 0.
char HiveSeparator(int depth);

}  // namespace zipchain
