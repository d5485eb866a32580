// Small files beside the log that say what was found to be done without a commit: that an input
// equals what is loaded, or that a folder shows a commit.
//
// No history depends on a receipt. One that is lost or torn only makes the work be checked again.
#pragma once

#include "base/fields.h"
#include "storage/file_tree.h"

namespace zipchain {

std::string PathOfReceipt(const std::string& name);

// Gives an empty object if there is no whole receipt of that name.
Json ReadReceipt(FileTree& storage, const std::string& name);
std::vector<std::string> ReceiptNames(FileTree& storage);
// An empty object removes the receipt. It never fails, since a user who may only read the table can
// still publish it.
void WriteReceipt(FileTree& storage, const std::string& name, const Json& receipt);

}  // namespace zipchain
