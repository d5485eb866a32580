#include "base/check.h"

#include "base/error.h"

namespace zipchain {

void InvariantBroken(const char* claim, const std::source_location& where) {
  const std::string_view file = where.file_name();
  Fail("zipchain expected that ", claim, " (", file.substr(file.rfind('/') + 1), ":", where.line(),
       "). This is a fault of zipchain or a damaged table; run verify, and report it");
}

}  // namespace zipchain
