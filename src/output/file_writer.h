// Writes rows as one file in a format that other programs read.
#pragma once

#include <memory>
#include <string>

#include "base/context.h"
#include "base/words.h"
#include "storage/file_tree.h"
#include "values/arrays.h"

namespace parquet {
class FileMetaData;
}

namespace zipchain {

enum class FileType : uint8_t { kCsv, kJsonLines, kParquet, kOrc, kAligned, kHiveText };
inline const Words<FileType> kFileTypeWords = {"csv", "jsonl", "parquet", "orc", "table", "hive"};

struct FileFormat {
  FileType type = FileType::kCsv;
  std::string delimiter = "\1";  // of hive
  bool escape_formulas = false;  // in csv
  bool for_terminal = false;     // spells out control characters
  bool hybrid_days = false;      // the dates of ORC or Parquet are given in that calendar
  bool int96_times = false;      // in Parquet
};

class FileWriter {
 public:
  virtual ~FileWriter() = default;

  // Text may come as a dictionary.
  virtual void Add(const Batch& rows) = 0;
  // Leaves the output open.
  virtual void Finish() = 0;
};

// What a writer takes before its first row. OpenWriter refuses what the memory plan has no room
// for.
int64_t WriterBytes(const arrow::Schema& schema, FileType type);

std::unique_ptr<FileWriter> OpenWriter(const Context& context, const OutputBytes& out,
                                       const Schema& schema, const FileFormat& format);

std::unique_ptr<FileWriter> OpenTextWriter(const Context& context, const OutputBytes& out,
                                           const Schema& schema, const FileFormat& format);
std::unique_ptr<FileWriter> OpenAlignedWriter(const OutputBytes& out, const Schema& schema);
// On a terminal, where a Chinese character takes two.
size_t CellsOf(const std::string& text);

// Parquet as Iceberg's specification has it. Finish calls `take_footer`.
using FooterTaker = std::function<void(const parquet::FileMetaData&)>;
std::unique_ptr<FileWriter> OpenIcebergWriter(const Context& context, const OutputBytes& out,
                                              const Schema& schema, bool page_checksums,
                                              FooterTaker take_footer);

}  // namespace zipchain
