// How each engine spells names, texts and types. Users' text enters SQL only through these.
#pragma once

#include <string>

#include "base/words.h"
#include "values/types.h"

namespace zipchain {

enum class Engine : uint8_t { kHive, kSpark, kDuckDb, kTrino };
inline const Words<Engine> kEngineWords = {"hive", "spark", "duckdb", "trino"};

// Who reads a folder in a Hive format. kStandard takes values as the format's specification has
// them, as DuckDB does.
enum class Reader : uint8_t { kHive2, kHive3, kHive4, kSpark2, kSpark3, kSpark4, kStandard };
inline const Words<Reader> kReaderWords = {"hive2",  "hive3",  "hive4",   "spark2",
                                           "spark3", "spark4", "standard"};

inline constexpr int kNewestVersion = 4;
// Gives the reader's major version if it is that engine, and otherwise nothing.
std::optional<int> VersionOf(std::optional<Reader> reader, Engine engine);

// What our own aliases begin with: zc_, made longer until none of the names begins so.
std::string OwnPrefix(const std::vector<std::string>& names);

class SqlDialect {
 public:
  // With no `reader` of that engine, it is the newest version's.
  SqlDialect(Engine engine, std::optional<Reader> reader)
      : engine_(engine), version_(VersionOf(reader, engine).value_or(kNewestVersion)) {}

  bool is(Engine engine) const { return engine_ == engine; }

  // Of Hive or Spark.
  int version() const { return version_; }

  std::string Name(const std::string& name) const;
  // Of "table" or "database.table".
  std::string TableName(const std::string& name) const;
  std::string Text(const std::string& text) const;
  std::string TypeName(const arrow::DataType& type) const;
  // NULL equals NULL.
  std::string Same(const std::string& a, const std::string& b) const;
  // A path that a pattern may follow.
  std::string Unglobbed(const std::string& path) const;

 private:
  Engine engine_;
  int version_;
};

}  // namespace zipchain
