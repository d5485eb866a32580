// Lets Python follow and stop a call that runs without the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <thread>

#include "zipchain/error.h"
#include "zipchain/runtime.h"

namespace zipchain::python {

namespace nb = nanobind;

// Signals and progress are handled only on the thread that made the call, since only the main
// thread sees Ctrl-C. A listener to steps may be called on a worker.
class Watch : public std::enable_shared_from_this<Watch> {
 public:
  explicit Watch(nb::object progress) : progress_(std::move(progress)) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  Runtime runtime();

  // Runs a public call without the GIL, and raises its error.
  template <typename Call>
  auto Run(const Call& call) {
    auto result = [&] {
      const nb::gil_scoped_release release;
      return call();
    }();
    if constexpr (std::is_same_v<decltype(result), arrow::Status>) {
      Raise(result);
    } else {
      Raise(result.status());
      return std::move(result).ValueUnsafe();
    }
  }

  // Calls back into Python. What that raises stops the work, and is raised when it has stopped.
  void Enter(const std::function<void()>& callback);

 private:
  bool Poll();
  void Raise(const arrow::Status& status);

  nb::object progress_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_poll_;
  std::optional<Progress> unreported_;
  std::string reported_stage_;
  std::exception_ptr raised_;  // only touched with the GIL
  std::atomic<bool> has_raised_ = false;
};

}  // namespace zipchain::python
