#include "base/error.h"

namespace zipchain {
namespace {

struct KindDetail : arrow::StatusDetail {
  explicit KindDetail(ErrorKind error_kind) : kind(error_kind) {}
  const char* type_id() const override { return "zipchain"; }
  std::string ToString() const override { return Cat("exit code ", static_cast<int>(kind)); }
  ErrorKind kind;
};

}  // namespace

ErrorKind KindOf(const arrow::Status& status) {
  const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get());
  return detail != nullptr ? detail->kind : ErrorKind::kFailed;
}

arrow::Status ToStatus(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  const ErrorKind kind = ours != nullptr ? ours->kind() : ErrorKind::kFailed;
  const bool invalid = kind == ErrorKind::kWrongCall || kind == ErrorKind::kRefused;
  return {invalid ? arrow::StatusCode::Invalid : arrow::StatusCode::IOError, error.what(),
          std::make_shared<KindDetail>(kind)};
}

}  // namespace zipchain
