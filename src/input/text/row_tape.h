// JSON rows as they come, before all the columns are known, in about the bytes of their values.
//
//   row    line | note, in a feed | cell ... | kEndOfRow
//   cell   kPlace and the place, unless it follows the last | kNull, a length, or kLong and one |
//   text
#pragma once

#include <arrow/buffer_builder.h>

#include <optional>

#include "base/error.h"
#include "input/input_unit.h"

namespace zipchain {

class RowTape {
 public:
  void BeginRow(int64_t line, const FeedNote* note);
  // `place` counts the tape's own columns.
  void Add(size_t place, std::optional<std::string_view> text) {
    uint8_t* at = Room(sizeof(uint16_t) + sizeof(uint32_t) + 2 + text.value_or("").size());
    if (place != next_place_) at = Put(Put(at, kPlace), static_cast<uint16_t>(place));
    next_place_ = place + 1;
    if (!text || text->size() < kLong) {
      at = Put(at, text ? static_cast<uint8_t>(text->size()) : kNull);
    } else {
      at = Put(Put(at, kLong), static_cast<uint32_t>(text->size()));
    }
    if (text) at = std::copy_n(reinterpret_cast<const uint8_t*>(text->data()), text->size(), at);
    bytes_.UnsafeAdvance(at - bytes_.data() - bytes_.length());
  }
  void EndRow();
  // Ends the adding, and gives back the room that was not needed.
  void Close();

  int64_t bytes() const { return closed_->size(); }

  // Each call of the result gives up to `most_rows` more, as columns of text with these names, and
  // with kNamedColumn and kNoteColumn. `places` says which of them each of the tape's own is.
  std::function<DecodedRows()> Play(std::shared_ptr<const std::vector<std::string>> names,
                                    std::vector<size_t> places, int64_t most_rows) const;

 private:
  class Player;

  static constexpr uint8_t kLong = 252;
  static constexpr uint8_t kNull = 253;
  static constexpr uint8_t kPlace = 254;
  static constexpr uint8_t kEndOfRow = 255;

  template <typename T>
  static uint8_t* Put(uint8_t* at, const T& value) {
    std::memcpy(at, &value, sizeof value);
    return at + sizeof value;
  }
  uint8_t* Room(size_t bytes) {
    if (bytes_.length() + static_cast<int64_t>(bytes) > bytes_.capacity())
      Check(bytes_.Reserve(static_cast<int64_t>(bytes)));
    return bytes_.mutable_data() + bytes_.length();
  }

  arrow::BufferBuilder bytes_;
  std::shared_ptr<arrow::Buffer> closed_;
  int64_t rows_ = 0;
  size_t next_place_ = 0;
  bool has_notes_ = false;
};

}  // namespace zipchain
