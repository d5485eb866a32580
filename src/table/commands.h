// The commands that write nothing but their log entry: init and rename.
#pragma once

#include <string>

#include "table/log/log.h"

namespace zipchain {

CommitResult CreateTable(const TableHandle& table, const TableOptions& options);
CommitResult RenameColumn(const TableHandle& table, const std::string& from, const std::string& to);

}  // namespace zipchain
