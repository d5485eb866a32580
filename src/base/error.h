// Inside the library an error is an exception, as in the Parquet, ORC and JSON libraries beneath
// it. Guard turns it into a value at the public interface.
#pragma once

#include <arrow/result.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "base/text.h"
#include "zipchain/error.h"

namespace zipchain {

inline constexpr const char* kCommitUnknown = "commit_unknown";
inline constexpr const char* kMissingInput = "missing_input";
inline constexpr const char* kDisconnected = "disconnected";

class Error : public std::runtime_error {
 public:
  // With no `reason`, it is the kind's.
  Error(ErrorKind kind, const std::string& message, const char* reason = nullptr)
      : std::runtime_error(message), kind_(kind), reason_(reason) {}
  explicit Error(const arrow::Status& status);
  ErrorKind kind() const { return kind_; }
  const char* reason() const { return reason_; }

 private:
  ErrorKind kind_;
  const char* reason_;
};

// Why a value cannot be used, as the rest of a sentence about it. Whoever knows where the value
// stands catches this and refuses the input.
struct BadValue : std::runtime_error {
  explicit BadValue(const std::string& why, int64_t at = 0) : std::runtime_error(why), index(at) {}
  int64_t index;
};

template <typename... Parts>
[[noreturn]] void Fail(const Parts&... parts) {
  throw Error(ErrorKind::kFailed, Cat(parts...));
}

template <typename... Parts>
[[noreturn]] void WrongCall(const Parts&... parts) {
  throw Error(ErrorKind::kWrongCall, Cat(parts...));
}

template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  throw Error(ErrorKind::kRefused, Cat(parts...));
}

// A refusal that waiting may mend.
template <typename... Parts>
[[noreturn]] void InputMissing(const Parts&... parts) {
  throw Error(ErrorKind::kRefused, Cat(parts...), kMissingInput);
}

// A failure that connecting again may mend.
template <typename... Parts>
[[noreturn]] void Disconnected(const Parts&... parts) {
  throw Error(ErrorKind::kFailed, Cat(parts...), kDisconnected);
}

// Gives the index of `word` among `choices`, or throws a wrong call that names `flag`.
size_t RequireChoice(const std::vector<std::string>& choices, std::string_view word,
                     std::string_view flag);

inline void Check(const arrow::Status& status) {
  if (!status.ok()) throw Error(status);
}

template <typename T>
T Unwrap(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

arrow::Status ToStatus(const std::exception& error);

template <typename Body, typename T = std::invoke_result_t<Body>>
std::conditional_t<std::is_void_v<T>, arrow::Status, arrow::Result<T>> Guard(const Body& body) {
  try {
    if constexpr (std::is_void_v<T>) {
      body();
      return arrow::Status::OK();
    } else {
      return body();
    }
  } catch (const std::exception& error) {
    return ToStatus(error);
  }
}

// For one step of several, whose error stops no other. An interrupt stops all.
template <typename Step>
arrow::Status Attempt(const Step& step) {
  arrow::Status status = Guard(step);
  if (!status.ok() && KindOf(status) == ErrorKind::kInterrupted) Check(status);
  return status;
}

// Runs clean-up whose failure must not hide the result of the work itself.
template <typename Body>
void BestEffort(const Body& body) noexcept {
  static_cast<void>(Guard(body));
}

}  // namespace zipchain
