// Writes versions as data files, each with its positions.
//
// Open and closed versions go into separate files, and the closed in the order of their ends. So
// the bounds of the end alone let a query for the present, or for a date, skip most files.
#pragma once

#include "base/parallel.h"
#include "publish/mirror/positions.h"
#include "publish/shape_presenter.h"
#include "sort/batch_sorter.h"

namespace zipchain {

class DataFilesWriter {
 public:
  // `schema` has the field ids.
  DataFilesWriter(Draft& draft, const MirrorFormat& format, const ShapePresenter& presenter,
                  Schema schema);

  // Takes closed versions from the data file that has them, since in the table they are scattered.
  // Returns those that it could not take, because the file has other columns or is damaged.
  // `versions` are in the file's order. Safe to call from several threads.
  std::vector<RowInterval> Copy(const DataFile& file, std::span<const PlacedVersion> versions);
  // Writes those, and all that `versions` gives with the presenter's columns.
  std::vector<DataFile> Write(const Tasks<Batch>& versions) &&;

 private:
  void AddClosed(const Batch& shown, std::span<const RowInterval> intervals);

  Draft& draft_;
  const MirrorFormat& format_;
  const ShapePresenter& presenter_;
  Schema schema_;
  std::vector<Column> names_;  // of the schema's fields
  BatchSorter closed_;
};

}  // namespace zipchain
