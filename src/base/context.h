// The resources of one call: threads, memory, progress and the signal to stop.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/memory_plan.h"
#include "zipchain/runtime.h"

namespace zipchain {

// Sizes that change no answer. Tests shrink them, so that a few rows reach every path.
struct Tuning {
  int64_t row_group_rows = 1 << 16;
  int64_t page_rows = 1 << 14;  // one key's history decompresses a page of each column
  int64_t file_row_groups = 32;
  int64_t block_statements = 32;
  int64_t file_statements = 1 << 20;
  int64_t slice_statements = 1 << 15;
  int64_t tag_bits = 32;      // by which a snapshot's row is first known as one in force
  int64_t hot_days = 32;      // whose statements compaction leaves where a new day probes
  int64_t recent_loads = 16;  // that a log entry holds itself; it archives at three times this
  int64_t published_rows = 1 << 20;   // in one Iceberg data file
  int64_t published_folds = 16;       // small Iceberg files that become one
  int64_t lease_wait_ms = 3'600'000;  // for another publish to the same folder to end
  int64_t catalog_wait_ms = 200;      // before a catalog that lags behind a commit is asked again
};

// Cheap to copy.
class Context {
 public:
  explicit Context(const Runtime& runtime, const Tuning& tuning = {});

  int threads() const { return threads_; }
  MemoryPlan memory() const { return {memory_, threads_}; }
  const std::string& temp_dir() const { return runtime_.temp_dir; }
  const Tuning& tuning() const { return tuning_; }

  // For tests, which need less than a caller may ask for.
  Context WithMemory(int64_t bytes) const;
  // One thread's share.
  Context Alone() const;
  // All the memory, for one thread.
  Context OnOneThread() const;

  // Throws if the caller wants the work to stop.
  void CheckInterrupt() const;
  void Report(std::string_view stage, int64_t done, int64_t total) const;

 private:
  Runtime runtime_;
  Tuning tuning_;
  int64_t memory_;
  int threads_;
  std::shared_ptr<std::mutex> callbacks_ = std::make_shared<std::mutex>();
};

uint64_t RandomBits();

}  // namespace zipchain
