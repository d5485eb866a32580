// A load that reads a database. The server's clock dates it, and since a database has only the
// present, a date that has been read is not read again.
#pragma once

#include "load/job.h"

namespace zipchain {

// `fingerprint` is that of the request's Source.
CommitResult ApplyFromDatabase(const TableHandle& table, const LoadRequest& request,
                               uint64_t fingerprint);

}  // namespace zipchain
