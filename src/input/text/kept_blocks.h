// Blocks of bytes that came only once, kept so that they can be read again.
#pragma once

#include <functional>
#include <memory>

#include "sort/spool.h"

namespace zipchain {

// Each call gives the next block, and null at the end.
using NextBlock = std::function<std::shared_ptr<arrow::Buffer>()>;

// The first blocks stay in memory, and those beyond `room` bytes go to a temporary file.
class KeptBlocks {
 public:
  KeptBlocks(Context context, int64_t room) : context_(std::move(context)), room_(room) {}

  void Add(const std::shared_ptr<arrow::Buffer>& block);
  // Ends the adding.
  NextBlock Read();

 private:
  Context context_;
  int64_t room_;
  std::vector<std::shared_ptr<arrow::Buffer>> held_;
  std::shared_ptr<Spool> spool_;
  bool is_closed_ = false;
};

}  // namespace zipchain
