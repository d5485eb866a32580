// What the Hive formats must look like for each --reader, where no one output serves them all.
#pragma once

#include "history/zone.h"
#include "output/file_writer.h"
#include "sql/dialect.h"

namespace zipchain {

// With no reader the files are those of Reader::kStandard, but a value that one of the engines
// would shift is refused.
class EngineReader {
 public:
  // `zone` is the one in which the engine runs, and may be empty.
  EngineReader(std::optional<Reader> reader, FileType files, const std::string& zone);

  bool is_engine() const { return hive_ || spark_; }
  bool is_old() const { return version() < kNewestVersion; }
  FileFormat Format(const std::string& delimiter) const;

  // The type in which the engine shows a column's values: an instant is a time of its zone.
  Type Shown(const Type& type) const;
  // Throws a wrong call if a column that is stored as `type` needs a zone, and there is none.
  void RequireZone(const std::string& column, const Type& type) const;
  // The type that the files hold for a shown one.
  Type Written(const Type& shown) const;
  // Gives what the files hold for values that are to be `shown` in that type. Throws a BadValue for
  // one that the engine would misread.
  Array Write(const Array& values, const Type& shown) const;

  const Zone& zone() const { return zone_; }

 private:
  int version() const { return hive_.value_or(spark_.value_or(kNewestVersion)); }
  const std::string& name() const { return kReaderWords[reader_.value_or(Reader::kStandard)]; }
  // Spark takes every time in Parquet for an instant.
  bool takes_instants() const { return spark_ && files_ == FileType::kParquet; }
  // Before 15 October 1582 they count by the Julian calendar.
  bool has_hybrid_days() const { return version() == 2; }
  Array WriteShown(const Array& shown) const;
  Array WriteDays(const Array& days) const;
  Array WriteTimes(const Array& times) const;
  void RequireSameForAll(const Array& leaf) const;

  std::optional<Reader> reader_;
  std::optional<int> hive_;  // its version, if it is Hive
  std::optional<int> spark_;
  FileType files_;
  Zone zone_;
};

}  // namespace zipchain
