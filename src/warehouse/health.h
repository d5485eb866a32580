// What run and status say of a table beside its loads.
#pragma once

#include "warehouse/warehouse_file.h"

namespace zipchain {

// `date` fills the placeholders of the folders, which are looked at only if it is given.
TableHealth HealthOf(const TableHandle& table, const TableState& state,
                     const WarehouseTable& listed, std::optional<Instant> date);

// These two put into words what the text and the page of a status tell beside their figures.
std::vector<std::string> NotesOn(const TableHealth& health);
std::vector<std::string> NotesOn(const TableStatus& table);

// Remembers the first fault that a night's verify has found, or that it found none.
void NoteVerified(const TableHandle& table, const VerifyResult& result);
// Fails if a file of the table is missing, or if the verify that the file asks for has last failed.
void RequireReadable(const TableHandle& table, const TableState& state,
                     const WarehouseTable& listed);

}  // namespace zipchain
