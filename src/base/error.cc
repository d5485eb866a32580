#include "base/error.h"

namespace zipchain {
namespace {

struct KindDetail : arrow::StatusDetail {
  KindDetail(ErrorKind error_kind, const char* error_reason)
      : kind(error_kind), reason(error_reason) {}
  const char* type_id() const override { return "zipchain"; }
  std::string ToString() const override { return Cat("exit code ", static_cast<int>(kind)); }
  ErrorKind kind;
  const char* reason;
};

const char* OwnReason(const arrow::Status& status) {
  const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get());
  return detail != nullptr ? detail->reason : nullptr;
}

}  // namespace

arrow::Status MakeError(ErrorKind kind, const std::string& message) {
  return ToStatus(Error(kind, message));
}

ErrorKind KindOf(const arrow::Status& status) {
  const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get());
  return detail != nullptr ? detail->kind : ErrorKind::kFailed;
}

std::string ReasonOf(const arrow::Status& status) {
  if (const char* reason = OwnReason(status)) return reason;
  switch (KindOf(status)) {
    case ErrorKind::kWrongCall:
      return "wrong_call";
    case ErrorKind::kRefused:
      return "refused";
    case ErrorKind::kLostRace:
      return "lost_race";
    case ErrorKind::kInterrupted:
      return "interrupted";
    default:
      return "failed";
  }
}

size_t RequireChoice(const std::vector<std::string>& choices, std::string_view word,
                     std::string_view flag) {
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end()) WrongCall(flag, " is ", OneOf(choices), ", not ", Quoted(word));
  return found - choices.begin();
}

Error::Error(const arrow::Status& status)
    : Error(KindOf(status), status.message(), OwnReason(status)) {}

arrow::Status ToStatus(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  const ErrorKind kind = ours != nullptr ? ours->kind() : ErrorKind::kFailed;
  const bool invalid = kind == ErrorKind::kWrongCall || kind == ErrorKind::kRefused;
  return {invalid ? arrow::StatusCode::Invalid : arrow::StatusCode::IOError, error.what(),
          std::make_shared<KindDetail>(kind, ours != nullptr ? ours->reason() : nullptr)};
}

}  // namespace zipchain
