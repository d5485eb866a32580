// Refuses values that show that something has spoiled an extract on its way.
#pragma once

#include "input/opened_input.h"
#include "table/definition.h"

namespace zipchain {

// JSON and a database tell "007" from 7, and a type that was taken from numbers must not make them
// one.
void RequireSameSpelling(const InputBatch& batch, const std::string& name, const Array& given,
                         const Array& numbers);

bool IsSentAsText(const InputUnit& file, const Column& column, bool is_guessed);

// A spreadsheet saves an id of twelve digits or more as 1.10101E+17, which many ids share.
void RequireUnspoiledKey(const InputBatch& batch, const std::string& name, const Array& given,
                         const std::vector<bool>& skipped);

// A report may end in a row of sums, which a key of text would take for one more.
void RequireNoTotal(const InputBatch& batch, const std::string& name, const Array& given,
                    const std::vector<bool>& skipped);

}  // namespace zipchain
