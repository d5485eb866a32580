// Which rows of an input are partial, and which columns each of them gives.
#pragma once

#include "input/source.h"
#include "table/definition.h"

namespace zipchain {

struct PartialRules {
  std::string mode;  // of --partial
  Instant date = 0;
  bool follows_a_load = false;
};

// For one file.
class PartialRows {
 public:
  PartialRows(const TableDefinition& definition, const PartialRules& rules,
              const std::vector<InputFile>& files, const InputFile& file);

  // Marks the statements that are partial, and makes their fingerprints tell what they said. Gives
  // their masks, or null if there is none. `notes` are a feed's, and `values` the table's columns.
  Array Mark(const InputBatch& batch, std::span<const FeedNote> notes,
             const std::vector<Array>& values, std::vector<Statement>& statements) const;

 private:
  struct Place {
    Column column;
    std::optional<std::string> name;  // in the file
    int64_t known_from = 0;           // the line from which the source is known to have it
  };

  std::string mode_;
  std::vector<Place> places_;
};

}  // namespace zipchain
