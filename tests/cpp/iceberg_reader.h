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

// Of the folder "out", by this metadata file or else its newest. One with none has no rows.
IcebergView ReadIceberg(const MemoryStorage::Files& files, const Lines& names,
                        std::string metadata = "");

Lines ParquetNames(const std::string& content);
// The rows of any Parquet file, with these columns or else all.
Lines ParquetLines(const std::string& content, const Lines& names = {});

}  // namespace zipchain::test
