// Numbers the parts of a table's rows.
//
// A part is named by its value as text when it was first met, and known again by the value's hash,
// which no widening of the column changes. NULL is \N, as in the name of a Hive partition.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "table/definition.h"

namespace zipchain {

inline constexpr const char* kNullPart = "\\N";

// Safe to share between threads. A part that the definition lacks gets the next number.
class PartNumbers {
 public:
  explicit PartNumbers(TableDefinition definition);

  // `values` are of the part column. The rows that `ignored` marks get kNoPart.
  std::vector<PartId> Of(const Array& values, const std::vector<bool>& ignored = {});
  // The name of the part that a value of --part means. Throws a wrong call.
  std::string NameFor(const std::string& text) const;

  // The parts that Of has given.
  std::map<PartId, std::string> met() const;
  // For TableDefinition::parts.
  std::vector<std::string> names() const;

 private:
  Array ValueOf(const std::string& name) const;

  TableDefinition definition_;
  Type type_;
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, PartId> by_hash_;
  std::map<PartId, std::string> met_;
};

// The names of the parts that the values of --part mean, in order and each once.
std::vector<std::string> PartsNamed(const TableDefinition& definition,
                                    const std::vector<std::string>& texts);

}  // namespace zipchain
