#include "watch.h"

#include <nanobind/stl/string.h>

#include "zipchain/commands.h"

namespace zipchain::python {

Watch::~Watch() {
  // The last owner may be a stream that another library drops on a thread of its own.
  if (Py_IsInitialized() == 0) {
    progress_.release();
    return;
  }
  const nb::gil_scoped_acquire acquire;
  progress_.reset();
}

Runtime Watch::runtime() {
  Runtime runtime;
  runtime.interrupted = [self = shared_from_this()] { return self->Poll(); };
  runtime.on_progress = [self = shared_from_this()](const Progress& progress) {
    self->unreported_ = progress;
    self->Poll();
  };
  return runtime;
}

void Watch::Enter(const std::function<void()>& callback) {
  const nb::gil_scoped_acquire acquire;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    callback();
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
    has_raised_ = true;
  }
}

bool Watch::Poll() {
  const auto now = std::chrono::steady_clock::now();
  const bool is_due = now >= next_poll_ || (unreported_ && unreported_->stage != reported_stage_ &&
                                            !progress_.is_none());
  if (has_raised_ || !is_due || std::this_thread::get_id() != caller_) return has_raised_;
  next_poll_ = now + std::chrono::milliseconds(50);
  Enter([&] {
    const auto progress = std::exchange(unreported_, std::nullopt);
    if (!progress || progress_.is_none()) return;
    reported_stage_ = progress->stage;
    progress_(progress->stage, progress->done, progress->total);
  });
  return has_raised_;
}

void Watch::Raise(const arrow::Status& status) {
  if (has_raised_.exchange(false)) std::rethrow_exception(std::exchange(raised_, nullptr));
  if (status.ok()) return;
  const nb::object type =
      nb::module_::import_("zipchain.errors")
          .attr("for_exit_code")(static_cast<int>(KindOf(status)), ReasonOf(status));
  PyErr_SetString(type.ptr(), Printable(WithKeywords(status.message())).c_str());
  throw nb::python_error();
}

}  // namespace zipchain::python
