// Text as values. Nothing is rounded, wrapped or guessed.
#pragma once

#include "history/zone.h"
#include "values/arrays.h"
#include "values/plain_values.h"
#include "values/render.h"

namespace zipchain {

struct TextConventions {
  Zone zone;
  Notation notation = Notation::kText;  // how nested and binary values are written
  std::string date_format;              // see values/date_pattern.h
  std::optional<Instant> date;  // of the load, within a year of which epoch numbers are taken
};

// How the message of a value that does not fit may end.
inline constexpr std::string_view kAdviceToEvolve =
    "; correct the value, or in a load use --evolve, which widens a type within its kind, such as "
    "int to bigint";

std::optional<std::string> BytesOfHexDigits(std::string_view digits);

// Throws a BadValue with the index of the first text that does not fit.
Array ParseValues(const arrow::StringArray& texts, const Type& type,
                  const TextConventions& reading);

// Sets the numbers or decimals of a stored type of fixed width from the texts, which are trimmed
// and not empty. False where ParseValues would throw.
bool ParsePlainValues(const arrow::DataType& type, const TextConventions& reading,
                      const PlainValues& values);

}  // namespace zipchain
