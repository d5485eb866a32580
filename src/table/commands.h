// The commands that need nothing but the log: init, rename and log.
#pragma once

#include <string>

#include "table/log/log.h"

namespace zipchain {

CommitResult CreateTable(const TableHandle& table, const TableOptions& options);
CommitResult RenameColumn(const TableHandle& table, const std::string& from, const std::string& to);

// Gives what each commit did, oldest first.
std::vector<CommitResult> ResultsOfCommits(const TableHandle& table);

}  // namespace zipchain
