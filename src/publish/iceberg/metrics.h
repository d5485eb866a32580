// A Parquet footer's statistics as a manifest gives them, by which engines skip the file.
#pragma once

#include "output/file_writer.h"
#include "publish/iceberg/snapshot_record.h"

namespace zipchain::iceberg {

// Of the plain top-level columns among the first hundred, and of those that hold dates or times.
std::vector<ColumnMetrics> MetricsOf(const parquet::FileMetaData& footer);

}  // namespace zipchain::iceberg
