// What the readers of Parquet and ORC share. A row group or a stripe is a piece.
#pragma once

#include "base/error.h"
#include "input/input_unit.h"

namespace zipchain {

// What cannot be decoded is a fault of the input.
template <typename Body>
auto Decoding(const std::string& name, std::string_view format, const Body& body) {
  auto result = Guard(body);
  if (result.ok()) return std::move(result).ValueUnsafe();
  if (KindOf(result.status()) != ErrorKind::kFailed) Check(result.status());
  Refuse(name, " cannot be read as ", format, ": ", EscapeControls(result.status().message()),
         ". If it is cut short or damaged, extract it again");
}

// Which columns of one piece Arrow decodes, and which stay undecoded.
class Projection {
 public:
  // For a top-level field of the piece: the type in which it can stay, or null; and the column.
  struct Encoded {
    std::function<Type(int field)> type_of;
    std::function<std::unique_ptr<EncodedColumn>(int field)> open;
  };

  Projection(const InputUnit& file, std::string_view format, const ColumnChoice& choice,
             const Encoded& encoded);

  const std::vector<int>& fields() const { return fields_; }
  const std::vector<std::string>& names() const { return names_; }

  // `rows`, or fewer if some columns are only hashed: the batch then stays in the processor's
  // cache.
  int64_t RowsAtOnce(int64_t rows) const {
    return undecoded_.columns.empty() ? rows : std::min<int64_t>(rows, 1 << 14);
  }

  // Takes each batch of those fields in turn.
  DecodedRows Complete(const Batch& rows);

 private:
  std::vector<int> fields_;
  std::vector<std::string> names_;
  UndecodedColumns undecoded_;
};

// How many of these rows make a batch.
int64_t BatchRows(const Context& context, int64_t rows, int64_t bytes);

}  // namespace zipchain
