// Compiles a loop for several instruction sets, of which the loader chooses the best.
#pragma once

// The choice of a clone is made before ThreadSanitizer has started, which it does not survive.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define ZIPCHAIN_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define ZIPCHAIN_VECTORIZED
#endif
