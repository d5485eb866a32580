// What a column is in MySQL or PostgreSQL, as far as that decides how a feed or a dump spells its
// values. It comes from --source-types, from Canal's mysqlType or from Debezium's schema.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "values/types.h"

namespace zipchain {

struct SourceType {
  enum class Kind : uint8_t {
    kUnknown,
    kText,
    kBoolean,
    kInteger,
    kUnsigned64,
    kFloat,
    kDouble,
    kDecimal,  // of any scale where `digits` is none
    kMoney,
    kDate,
    kTime,
    kDateTime,
    kTimestamp,  // MySQL's is an instant, and PostgreSQL's a kDateTime
    kZoned,
    kInterval,
    kBits,
    kBytes,
    kEnum,
    kSet,
    kJson,
    kArray,
  };

  Kind kind = Kind::kUnknown;
  std::optional<int> digits;  // after the point; of bits, how many; of bytes, the fixed length
  int precision = kMostDigits;
  int64_t nanoseconds = 0;  // of the unit that Debezium counts, where its schema says
  bool is_base64 = false;   // likewise, of a decimal or of bytes
  std::vector<std::string> labels;
  std::shared_ptr<const SourceType> item;
  bool ignores_case = false;  // by its collation

  // Such as "decimal(12,2)", "bigint unsigned", "enum('a','b')" or "int[]". One that it does not
  // know is kUnknown.
  static SourceType Parse(std::string_view sql);
  // The type in which a new column keeps it, or null if its values must tell.
  Type Stored(bool of_postgres) const;
};

// By lower-case name. Throws a wrong call.
std::map<std::string, SourceType> ParseSourceTypes(const std::string& list);

}  // namespace zipchain
