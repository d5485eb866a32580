#include "sort/pooled.h"

#include <arrow/memory_pool.h>

#include "base/error.h"

namespace zipchain {

void* AllocatePooled(size_t bytes) {
  uint8_t* memory = nullptr;
  Check(arrow::default_memory_pool()->Allocate(static_cast<int64_t>(bytes), &memory));
  return memory;
}

void FreePooled(void* memory, size_t bytes) {
  arrow::default_memory_pool()->Free(static_cast<uint8_t*>(memory), static_cast<int64_t>(bytes));
}

void ReleasePooled() { arrow::default_memory_pool()->ReleaseUnused(); }

}  // namespace zipchain
