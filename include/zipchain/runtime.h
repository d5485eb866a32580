// What a call may use, and how to follow or stop it. None of this changes a result.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace zipchain {

struct Progress {
  std::string stage;  // such as "reading input"
  int64_t done = 0;
  int64_t total = 0;  // 0 where it is not known
};

struct Runtime {
  int threads = 0;                   // 0 means every core that the memory limit can feed
  std::string memory_limit = "2GB";  // what does not fit spills to temp_dir
  std::string temp_dir;              // empty means the system's

  // Both are called from any thread, but never two at once.
  std::function<void(const Progress&)> on_progress;
  std::function<bool()> interrupted;
};

}  // namespace zipchain
