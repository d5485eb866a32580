// How each engine spells names, texts and types. Users' text enters SQL only through these.
#pragma once

#include <string>

#include "values/types.h"

namespace zipchain {

enum class Engine : uint8_t { kHive, kSpark, kDuckDb, kTrino };

// What our own aliases begin with: zc_, made longer until none of the names begins so.
std::string OwnPrefix(const std::vector<std::string>& names);

class SqlDialect {
 public:
  // `reader` is a --reader, or empty for the newest.
  explicit SqlDialect(const std::string& name, const std::string& reader = "");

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
