// Leases on stores that have no locks, and the wait for any lease.
//
// A contender writes a file of its own and then lists the folder. It has the lease if it sees no
// other live file: of two contenders, the later one always sees the earlier. So the store needs no
// conditional write. The holder rewrites its file now and then. A file is dead once it is a whole
// term older than the contender's own, so only the store's clock is compared with itself.
//
// With a term of 40 s, a holder renews every 8 s. If it is killed at 12:00:08, just after a
// renewal, the next contender may begin at 12:00:48. If it only stalls, it counts its own lease as
// lost from 12:00:38, and the 10 s between let a request that is under way arrive.
#pragma once

#include <chrono>

#include "base/context.h"
#include "storage/file_tree.h"

namespace zipchain {

// The name of every lease's file starts with this.
inline constexpr std::string_view kLeaseName = "lease";

// `tree` must outlive the lease. Gives null if another process has it.
std::unique_ptr<Lease> TryTimedLease(FileTree& tree, const std::string& folder,
                                     std::chrono::milliseconds term = std::chrono::seconds(40));

// Waits for the holder to end. Throws a lost race after Tuning::lease_wait_ms.
std::unique_ptr<Lease> AwaitLease(const Context& context, FileTree& tree,
                                  const std::string& folder);

}  // namespace zipchain
