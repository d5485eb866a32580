// The rows that a query gives, and their way to a program.
#pragma once

#include <arrow/io/type_fwd.h>

#include "base/parallel.h"
#include "values/arrays.h"

namespace zipchain {

// A task may give null for no rows, and text as a dictionary.
struct RowStream {
  Schema schema;
  Tasks<Batch> tasks;
};

std::shared_ptr<arrow::RecordBatchReader> AsReader(const Context& context, RowStream stream);

// Takes the tasks of a reader that AsReader made and nobody has read, which spares decoding.
RowStream AsStream(arrow::RecordBatchReader& reader);

}  // namespace zipchain
