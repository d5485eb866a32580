// Shows long work on one line of a terminal's standard error.
#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <mutex>

#include "zipchain/runtime.h"

namespace zipchain::cli {

class ProgressLine {
 public:
  void Show(const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (!enabled_ || now < next_) return;
    next_ = now + std::chrono::milliseconds(200);
    std::cerr << "\r\033[K" << progress.stage;
    if (progress.total > 0) std::cerr << " " << 100 * progress.done / progress.total << "%";
    shown_ = true;
  }

  void Clear() {
    const std::scoped_lock lock(mutex_);
    if (shown_) std::cerr << "\r\033[K";
    shown_ = false;
  }

  // For when rows go to the same terminal.
  void Stop() {
    Clear();
    enabled_ = false;
  }

 private:
  std::mutex mutex_;  // one table of a run may end while another shows its progress
  bool enabled_ = isatty(STDERR_FILENO) == 1;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
};

}  // namespace zipchain::cli
