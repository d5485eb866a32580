// What the Hive formats must look like for each --reader, where no one output serves them all.
#pragma once

#include "output/file_writer.h"
#include "values/zone.h"

namespace zipchain {

// The reader `standard` takes values as the format's specification has them, as DuckDB does. With
// no name the files are the same, but a value that one of the engines would shift is refused.
class TargetReader {
 public:
  static constexpr const char* kStandard = "standard";
  static const std::vector<std::string>& Names();

  // `zone` is the one in which the engine runs, and may be empty.
  TargetReader(std::string name, std::string format, const std::string& zone);

  bool is_engine() const { return !name_.empty() && name_ != kStandard; }
  // Whether it is an engine older than version 4.
  bool is_old() const { return is_engine() && !name_.ends_with('4'); }
  FileFormat Format(const std::string& delimiter) const;

  // The type in which the engine shows a column's values: an instant is a time of its zone.
  Type Shown(const Type& type) const;
  // Throws a wrong call if a column that is stored as `type` needs a zone, and there is none.
  void RequireZone(const std::string& column, const Type& type) const;
  // The type that the files hold for a shown one.
  Type Written(const Type& shown) const;
  // From shown values to written ones. Throws a BadValue for one that the engine would misread.
  Array Write(const Array& shown) const;

  const Zone& zone() const { return zone_; }

 private:
  // Spark takes every time in Parquet for an instant.
  bool takes_instants() const { return name_.starts_with("spark") && format_ == "parquet"; }
  // Before 15 October 1582 they count by the Julian calendar.
  bool has_hybrid_days() const { return name_.ends_with('2'); }
  Array WriteDays(const Array& days) const;
  Array WriteTimes(const Array& times) const;
  void RequireSameForAll(const Array& leaf) const;

  std::string name_;
  std::string format_;
  Zone zone_;
};

}  // namespace zipchain
