// Checks anyone's zipper table with the rules that import applies, and writes nothing.
#pragma once

#include "base/context.h"
#include "zipchain/options.h"
#include "zipchain/results.h"

namespace zipchain {

AuditResult AuditInput(const Context& context, const Input& input, const TableOptions& options);

}  // namespace zipchain
