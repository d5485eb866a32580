// Which rows of an input are partial, and which columns each of them gives.
#pragma once

#include "base/words.h"
#include "input/opened_input.h"
#include "table/definition.h"

namespace zipchain {

// What in a row stands for an unchanged value.
enum class Partial : uint8_t { kAbsent, kNulls };
inline const Words<Partial> kPartialWords = {"absent", "nulls"};

struct PartialRules {
  std::optional<Partial> mode;
  Instant date = 0;
  bool follows_a_load = false;
};

// For one file.
class PartialRows {
 public:
  PartialRows(const TableDefinition& definition, const PartialRules& rules,
              const std::vector<InputUnit>& files, const InputUnit& file);

  // Marks the statements that are partial. They have no fingerprint until they are completed, so
  // `said_hashes` gets a hash of what each said. Gives their masks, or null if there is none.
  // `notes` are a feed's, and `values` the table's columns.
  Array Mark(const InputBatch& batch, std::span<const FeedNote> notes,
             const std::vector<Array>& values, std::vector<Statement>& statements,
             std::vector<uint64_t>& said_hashes) const;

 private:
  struct BoundColumn {
    Column column;
    std::optional<std::string> name;  // in the file
    int64_t known_from = 0;           // the line from which the source is known to have it
  };

  std::optional<Partial> mode_;
  std::vector<BoundColumn> columns_;
};

}  // namespace zipchain
