// What a later release stored in a part of a log entry, and this one carries along unread.
#pragma once

#include <string>

namespace zipchain {

struct UnknownFields {
  std::string json;  // an object, or nothing
};

}  // namespace zipchain
