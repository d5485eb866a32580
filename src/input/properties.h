// The settings of another program, as Java's properties or as JSON. No message shows a value, since
// such a file holds passwords.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zipchain {

using Properties = std::vector<std::pair<std::string, std::string>>;

// Gives them in the order of the file. Throws a wrong call that names `flag`.
Properties ReadProperties(const std::string& path, std::string_view flag);

}  // namespace zipchain
