#include "input/text/row_tape.h"

#include <arrow/array/array_binary.h>
#include <arrow/util/bit_util.h>

#include "base/limits.h"
#include "input/text/text_column.h"

namespace zipchain {

static_assert(kMaxColumns < UINT16_MAX);

void RowTape::BeginRow(int64_t line, const FeedNote* note) {
  Check(bytes_.Append(&line, sizeof line));
  has_notes_ = note != nullptr;
  if (has_notes_) Check(bytes_.Append(note, sizeof *note));
  next_place_ = 0;
}

void RowTape::EndRow() {
  Check(bytes_.Append(1, kEndOfRow));
  ++rows_;
}

void RowTape::Close() {
  const auto roomy = Unwrap(bytes_.Finish(false));
  closed_ = Unwrap(roomy->CopySlice(0, roomy->size()));
}

class RowTape::Player {
 public:
  Player(const RowTape& tape, std::shared_ptr<const std::vector<std::string>> names,
         std::vector<size_t> places, int64_t most_rows)
      : bytes_(tape.closed_),
        at_(bytes_->data_as<char>()),
        left_(tape.rows_),
        note_bytes_(tape.has_notes_ ? sizeof(FeedNote) : 0),
        names_(std::move(names)),
        places_(std::move(places)),
        most_rows_(most_rows) {}

  DecodedRows operator()() {
    const int64_t rows = std::min(left_, most_rows_);
    if (rows == 0) return {};
    left_ -= rows;
    std::vector<TextColumn> texts;
    while (texts.size() < names_->size()) texts.emplace_back(std::string_view(*bytes_), rows);
    const auto named_bytes = static_cast<int32_t>((texts.size() + 7) / 8);
    std::vector<uint8_t> named(rows * named_bytes);
    std::vector<uint8_t> notes;
    DecodedRows decoded;
    for (int64_t row = 0; row < rows; ++row) {
      decoded.lines.push_back(Take<int64_t>());
      Append(notes, TakeText(note_bytes_));
      TakeCells(row, texts, named.data() + (row * named_bytes));
    }

    std::vector<std::string> names = *names_;
    std::vector<Array> arrays;
    for (TextColumn& text : texts) arrays.push_back(text.Finish(rows));
    const auto add = [&](const char* name, int32_t width, std::vector<uint8_t> bytes) {
      names.emplace_back(name);
      arrays.push_back(std::make_shared<arrow::FixedSizeBinaryArray>(
          arrow::fixed_size_binary(width), rows, arrow::Buffer::FromVector(std::move(bytes))));
    };
    add(kNamedColumn, named_bytes, std::move(named));
    if (note_bytes_ > 0) add(kNoteColumn, sizeof(FeedNote), std::move(notes));
    decoded.rows = MakeBatch(names, arrays);
    return decoded;
  }

 private:
  std::string_view TakeText(size_t bytes) { return {std::exchange(at_, at_ + bytes), bytes}; }

  template <typename T>
  T Take() {
    T value;
    std::memcpy(&value, TakeText(sizeof value).data(), sizeof value);
    return value;
  }

  void TakeCells(int64_t row, std::vector<TextColumn>& texts, uint8_t* named) {
    size_t own = 0;
    for (auto head = Take<uint8_t>(); head != kEndOfRow; head = Take<uint8_t>()) {
      if (head == kPlace) {
        own = Take<uint16_t>();
        continue;
      }
      const size_t place = places_[own++];
      arrow::bit_util::SetBit(named, static_cast<int64_t>(place));
      if (head != kNull) texts[place].Put(row, TakeText(head == kLong ? Take<uint32_t>() : head));
    }
  }

  std::shared_ptr<arrow::Buffer> bytes_;
  const char* at_;
  int64_t left_;
  size_t note_bytes_;
  std::shared_ptr<const std::vector<std::string>> names_;
  std::vector<size_t> places_;
  int64_t most_rows_;
};

std::function<DecodedRows()> RowTape::Play(std::shared_ptr<const std::vector<std::string>> names,
                                           std::vector<size_t> places, int64_t most_rows) const {
  return Player(*this, std::move(names), std::move(places), most_rows);
}

}  // namespace zipchain
