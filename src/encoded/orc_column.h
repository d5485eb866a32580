// The columns of an ORC stripe, read from their streams.
//
// It knows top-level booleans, numbers, decimals, dates and texts, in the runs that Hive has
// written since 0.12. Timestamps are left to ORC's library, whose rules for the writer's zone make
// their values.
#pragma once

#include <map>

#include "encoded/column.h"
#include "encoded/orc_streams.h"

namespace zipchain {

class EncodedStripe {
 public:
  // `tail` is the file's, serialized. For `hybrid_days` see values/calendar.h.
  EncodedStripe(std::shared_ptr<arrow::io::RandomAccessFile> file, std::string_view tail,
                int64_t stripe, bool hybrid_days);

  // The type in which a top-level field's values are picked, or null if it is left to Arrow.
  Type TypeOf(int field) const;
  // Of a field that has a type. It may outlive this object, and must stay on one thread with the
  // stripe's others.
  std::unique_ptr<EncodedColumn> Open(int field) const;

  struct Field {
    Type type;
    bool is_byte = false;
    std::optional<int64_t> dictionary_size;
    std::map<int64_t, OrcStream::Source> streams;  // by their kind
  };

 private:
  std::vector<Field> fields_;
  bool hybrid_days_;
};

}  // namespace zipchain
