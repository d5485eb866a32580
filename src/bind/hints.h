// What the readers of an input are told of its table.
#pragma once

#include "bind/columns.h"

namespace zipchain {

TableHints HintsOf(const TableDefinition& definition, const Input& input = {});

// For TableHints::stored_text.
std::function<std::string(const std::string&)> StoredTexts(const TableHandle& table,
                                                           const TableState& state);

}  // namespace zipchain
