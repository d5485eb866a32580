#include "base/context.h"

#include <arrow/util/thread_pool.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>

#include "base/error.h"

namespace zipchain {
namespace {

int64_t ParseMemory(const std::string& text) {
  const std::string_view size = Trim(text);
  double number = 0;
  const char* rest = std::from_chars(size.begin(), size.end(), number).ptr;
  const std::string unit = Lower(Trim(std::string_view(rest, size.end())));
  double bytes = unit.empty() || unit == "b" ? number : 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    number *= 1024;
    if (unit == prefix || unit == prefix + "b" || unit == prefix + "ib") bytes = number;
  }
  if (!std::isfinite(bytes) || bytes < MemoryPlan::kLeastLimit) {
    WrongCall("--memory-limit takes a size of 16MB or more, such as 512MB or 2GB, not ",
              Quoted(text));
  }
  return static_cast<int64_t>(std::min(bytes, 1e18));
}

}  // namespace

Context::Context(const Runtime& runtime, const Tuning& tuning)
    : runtime_(runtime), tuning_(tuning), memory_(ParseMemory(runtime.memory_limit)) {
  if (runtime.threads < 0) WrongCall("--threads must not be negative");
  const int wanted = runtime.threads > 0 ? runtime.threads : arrow::GetCpuThreadPoolCapacity();
  threads_ = MemoryPlan::ThreadsFed(memory_, wanted);
}

Context Context::WithMemory(int64_t bytes) const {
  Context copy = *this;
  copy.memory_ = bytes;
  return copy;
}

Context Context::Alone() const { return WithMemory(memory_ / threads_).OnOneThread(); }

Context Context::OnOneThread() const {
  Context copy = *this;
  copy.threads_ = 1;
  return copy;
}

void Context::CheckInterrupt() const {
  if (!runtime_.interrupted) return;
  const std::scoped_lock lock(*callbacks_);
  if (runtime_.interrupted()) throw Error(ErrorKind::kInterrupted, "interrupted");
}

void Context::Report(std::string_view stage, int64_t done, int64_t total) const {
  CheckInterrupt();
  if (!runtime_.on_progress) return;
  const std::scoped_lock lock(*callbacks_);
  runtime_.on_progress({std::string(stage), done, total});
}

uint64_t RandomBits() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace zipchain
