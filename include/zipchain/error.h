// Errors are values: every public call returns an arrow::Result or an arrow::Status and throws
// nothing. A failed call leaves the table as it was, unless its reason is "commit_unknown".
#pragma once

#include <arrow/result.h>

#include <cstdint>
#include <string>

#include "zipchain/export.h"

namespace zipchain {

// Each value is also the exit code of the command line.
enum class ErrorKind : uint8_t {
  kFailed = 1,         // I/O, a damaged file, a newer format
  kWrongCall = 2,      // the arguments make no sense, whatever the input holds
  kRefused = 3,        // the input breaks a rule of the table
  kLostRace = 4,       // other writers kept committing first
  kInterrupted = 130,  // Runtime::interrupted said to stop
};

ZIPCHAIN_API arrow::Status MakeError(ErrorKind kind, const std::string& message);

// The kind of a status that is not OK. One that zipchain did not make counts as kFailed.
ZIPCHAIN_API ErrorKind KindOf(const arrow::Status& status);

// A word for programs to test, which no release changes: that of the kind ("failed", "wrong_call",
// "refused", "lost_race", "interrupted"), "missing_input" for input that has not come,
// "disconnected" for a server that cannot be reached or was lost, or "commit_unknown" for a failure
// after which the commit may be there or not.
ZIPCHAIN_API std::string ReasonOf(const arrow::Status& status);

}  // namespace zipchain
