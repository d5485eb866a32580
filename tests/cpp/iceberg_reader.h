// Reads a published Iceberg table as its specification says, with none of the code that wrote it.
// It also fails the test for each mistake that some real reader would pass over in silence.
#pragma once

#include "cpp/helpers.h"

namespace zipchain::test {

struct IcebergView {
  Lines rows;                    // of the newest snapshot, sorted; as LinesOf gives them
  int64_t snapshots = 0;         // each of which could be read
  std::set<std::string> unused;  // data files and manifests that no snapshot has
};

// Of the folder "out". One with no metadata has no rows.
IcebergView ReadIceberg(const MemoryStorage::Files& files, const Lines& names);

}  // namespace zipchain::test
