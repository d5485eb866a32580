// Writes a stream of rows as a file or to standard output.
#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

#include "zipchain/export.h"
#include "zipchain/runtime.h"

namespace zipchain {

struct Output {
  std::string path;  // empty or "-" means standard output
  // csv, jsonl, parquet, orc, or table (aligned, for people). Empty means by the path's ending.
  std::string format;
  // In CSV, put an apostrophe before text that a spreadsheet would run as a formula.
  bool escape_formulas = false;
};

// Returns the number of rows. A file appears whole or not at all.
ZIPCHAIN_API arrow::Result<int64_t> Write(arrow::RecordBatchReader& rows, const Output& output,
                                          const Runtime& runtime = {});

// `text` with its control characters spelled out, so that it cannot steer a terminal.
ZIPCHAIN_API std::string Printable(const std::string& text);

}  // namespace zipchain
