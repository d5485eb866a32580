// Values as the source's SELECT spells them, for the cases that the dialects share.
#pragma once

#include "input/feeds/dialect.h"

namespace zipchain {

// `time` ends in its seconds or their fraction, and gets just the digits that MySQL shows.
std::string WithFraction(std::string time, std::optional<int> digits);

// An instant, as the column needs it: with its zone, or for text as a SELECT in the table's zone.
std::string InstantText(std::string_view utc, const FeedColumn& column, const Zone& zone,
                        bool of_postgres);

// Bytes as base64, or for text as MySQL and PostgreSQL show them.
std::string BytesText(std::string bytes, const FeedColumn& column, bool of_postgres);
std::string BytesOfBase64(const JsonValue& value, const FeedColumn& column);

// A bit(n) of MySQL as its number, or for a binary column as its bytes.
std::string BitsText(uint64_t bits, const FeedColumn& column);

// Java writes a decimal that ends in zeros as 1E+1. Gives nothing for any other number.
std::optional<std::string> WithoutExponent(std::string_view number, const FeedColumn& column);

// Java writes 5.0 where a database writes 5.
void DropEmptyFraction(JsonValue& number, const FeedColumn& column);

}  // namespace zipchain
