// The columns of an ORC stripe, read from their streams.
//
// It knows top-level booleans, numbers, decimals, dates, timestamps and texts, in the runs that
// Hive has written since 0.12.
#pragma once

#include <map>

#include "encoded/column.h"
#include "encoded/orc_streams.h"
#include "history/zone.h"

namespace zipchain {

// Arrow gives ORC's timestamps as nanoseconds, and so do we.
inline constexpr const char* kOrcTimesBeyondReach =
    "Timestamps outside the years 1677 to 2262 cannot be read from ORC; extract the column as "
    "text, or the file as Parquet";

class EncodedStripe {
 public:
  // `tail` is the file's, serialized. For `hybrid_days` see encoded/calendar.h.
  EncodedStripe(std::shared_ptr<arrow::io::RandomAccessFile> file, std::string_view tail,
                int64_t stripe, bool hybrid_days);

  // The type in which a top-level field's values are picked, or null if it is left to Arrow.
  Type TypeOf(int field) const;
  // Of a field that has a type. It may outlive this object, and must stay on one thread with the
  // stripe's others.
  std::unique_ptr<EncodedColumn> Open(int field) const;

  struct Field {
    std::string name;
    Type type;
    Zone zone;  // in which a timestamp's seconds are counted
    bool is_byte = false;
    std::optional<int64_t> dictionary_size;
    std::map<int64_t, OrcStream::Source> streams;  // by their kind
  };

 private:
  std::vector<Field> fields_;
  bool hybrid_days_;
};

}  // namespace zipchain
