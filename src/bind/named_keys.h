// The keys that a user names, as their hashes.
#pragma once

#include "base/context.h"
#include "table/definition.h"

namespace zipchain {

// From a value of --key-value. Throws a wrong call.
KeyHash HashOfKey(const TableDefinition& definition, const std::string& text);

// From rows that have the key's columns, and may have others.
std::vector<KeyHash> HashesOfKeysIn(const Context& context, const TableDefinition& definition,
                                    const Input& input);

}  // namespace zipchain
