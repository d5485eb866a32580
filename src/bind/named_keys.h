// The keys that a user names, as their hashes.
#pragma once

#include "base/context.h"
#include "table/definition.h"
#include "table/index/key_set.h"

namespace zipchain {

// From a value of --key-value. Throws a wrong call.
KeyHash HashOfKey(const TableDefinition& definition, const std::string& text);

// Adds the keys of rows that have the key's columns, and may have others.
void AddKeysIn(const Context& context, const TableDefinition& definition, const Input& input,
               KeySet& keys);

}  // namespace zipchain
