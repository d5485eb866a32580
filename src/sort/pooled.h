// Vectors in Arrow's pool, whose huge pages spare a large list most of its page faults.
#pragma once

#include <cstddef>
#include <vector>

namespace zipchain {

void* AllocatePooled(size_t bytes);
void FreePooled(void* memory, size_t bytes);
// Gives the system what the pool keeps of freed memory.
void ReleasePooled();

// NOLINTBEGIN(readability-identifier-naming): an allocator's names are the standard's
template <typename T>
struct PoolAllocator {
  using value_type = T;

  T* allocate(size_t count) { return static_cast<T*>(AllocatePooled(count * sizeof(T))); }
  void deallocate(T* items, size_t count) { FreePooled(items, count * sizeof(T)); }
  // Items that are given no value are left unset.
  void construct(T* /*item*/) {}
  bool operator==(const PoolAllocator&) const = default;
};
// NOLINTEND(readability-identifier-naming)

template <typename T>
using PooledVector = std::vector<T, PoolAllocator<T>>;

}  // namespace zipchain
