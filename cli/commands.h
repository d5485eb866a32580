// Carries out a parsed command through the public interface.
#pragma once

#include <arrow/result.h>

#include "progress_line.h"
#include "zipchain/arguments.h"

namespace zipchain::cli {

// Gives the exit code of a command that ran to its end.
arrow::Result<int> Run(const Arguments& arguments, ProgressLine& progress);

}  // namespace zipchain::cli
