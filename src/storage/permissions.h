// The mode, the group and the ACLs of a local file or folder.
#pragma once

#include <string>

namespace zipchain {

// Gives the open file or folder those of `model`, and its owner too where that is allowed. It
// should have been created for its owner alone. Throws if it would end up open to another group.
void CopyPermissions(const std::string& model, int descriptor);

}  // namespace zipchain
