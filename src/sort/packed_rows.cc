// Each value is a tag, which is 0 for NULL, and then its bytes: a number without its high zeros, or
// a text. Values are written a column at a time, so a list's length comes first, then the first
// field of all its items, and so on.
#include "sort/packed_rows.h"

#include <arrow/array.h>
#include <arrow/buffer.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/error.h"

namespace zipchain {
namespace {

using TypeId = arrow::Type;

constexpr uint8_t kLongText = 255;  // the tag of a text whose length follows in four bytes
constexpr int64_t kMostTagged = 1 + sizeof(uint64_t);
constexpr int64_t kShortCopy = 32;  // is copied whole, and overwritten or ignored beyond its end

bool HasItems(const arrow::DataType& type) {
  return type.id() == TypeId::LIST || type.id() == TypeId::MAP;
}

// Some values of one array, and the row to which each belongs.
struct Cells {
  std::vector<int32_t> rows;
  std::vector<int32_t> indices;
};

// The values of a column of the batch itself, which need no lists.
struct OwnCells {
  size_t size() const { return count; }
  size_t row(size_t i) const { return i; }
  int64_t index(size_t i) const { return first + static_cast<int64_t>(i); }

  int64_t first;
  size_t count;
};

struct ItemCells {
  size_t size() const { return cells->rows.size(); }
  size_t row(size_t i) const { return cells->rows[i]; }
  int64_t index(size_t i) const { return cells->indices[i]; }

  const Cells* cells;
};

// Calls sink.Number(row, is_valid, bits) and sink.Text(row, is_valid, text, bytes that may be read)
// for each value.
template <typename Sink, typename Where>
void Walk(const arrow::Array& array, Where where, Sink sink) {
  const arrow::ArrayData& data = *array.data();
  const auto each = [&](auto visit) {
    const uint8_t* validity = array.null_count() > 0 ? array.null_bitmap_data() : nullptr;
    for (size_t i = 0, offset = data.offset; i < where.size(); ++i) {
      visit(sink, where.row(i), where.index(i),
            validity == nullptr || arrow::bit_util::GetBit(validity, offset + where.index(i)));
    }
  };
  const auto numbers = [&](auto bits_at) {
    each([bits_at](Sink to, size_t row, int64_t at, bool is_valid) {
      to.Number(row, is_valid, bits_at(at));
    });
  };
  const auto words = [&]<typename Word>(Word /*type*/, int64_t count = 1) {
    for (int64_t word = 0; word < count; ++word) {
      numbers([from = data.GetValues<Word>(1, data.offset * count), count, word](int64_t at) {
        return from[(at * count) + word];
      });
    }
  };
  const auto texts = [&](const arrow::ArrayData& values, auto place_of) {
    const int32_t* starts = values.GetValues<int32_t>(1);
    const char* bytes = values.GetValues<char>(2, 0);
    const int64_t size = values.buffers[2] ? values.buffers[2]->size() : 0;
    each([=](Sink to, size_t row, int64_t at, bool is_valid) {
      if (!is_valid) return to.Number(row, false, 0);
      const int32_t* start = starts + place_of(at);
      to.Text(row, bytes + start[0], start[1] - start[0], size - start[0]);
    });
  };
  const arrow::DataType& type = *array.type();
  if (type.id() == TypeId::DICTIONARY) {
    texts(*data.dictionary, [from = data.GetValues<int32_t>(1)](int64_t at) { return from[at]; });
  } else if (arrow::is_binary_like(type.id())) {
    texts(data, std::identity());
  } else if (type.id() == TypeId::STRUCT) {
    numbers([](int64_t /*at*/) { return 0; });
    for (const Array& field : static_cast<const arrow::StructArray&>(array).fields())
      Walk(*field, where, sink);
  } else if (HasItems(type)) {
    const auto& lists = static_cast<const arrow::ListArray&>(array);
    Cells items;
    each([&](Sink to, size_t row, int64_t at, bool is_valid) {
      to.Number(row, is_valid, lists.value_length(at));
      for (int32_t i = 0; is_valid && i < lists.value_length(at); ++i) {
        items.rows.push_back(static_cast<int32_t>(row));
        items.indices.push_back(lists.value_offset(at) + i);
      }
    });
    Walk(*lists.values(), ItemCells{&items}, sink);
  } else if (type.id() == TypeId::BOOL) {
    numbers([&](int64_t at) { return static_cast<const arrow::BooleanArray&>(array).Value(at); });
  } else if (type.byte_width() == 1) {
    words(uint8_t{});
  } else if (type.byte_width() == 2) {
    words(uint16_t{});
  } else if (type.byte_width() == 4) {
    words(uint32_t{});
  } else {
    words(uint64_t{}, type.byte_width() / 8);
  }
}

struct Measurer {
  void Number(size_t row, bool /*is_valid*/, uint64_t /*bits*/) const { most[row] += kMostTagged; }
  void Text(size_t row, const char* /*text*/, int64_t size, int64_t /*readable*/) const {
    most[row] += kMostTagged + size;
  }

  int64_t* most;
};

struct Packer {
  void Number(size_t row, bool is_valid, uint64_t bits) const {
    const uint64_t size = (std::bit_width(bits) + 7) / 8;
    char* at = ends[row];
    *at = static_cast<char>(is_valid ? size + 1 : 0);
    std::memcpy(at + 1, &bits, sizeof bits);
    ends[row] = at + (is_valid ? size + 1 : 1);
  }
  void Text(size_t row, const char* text, int32_t size, int64_t readable) const {
    char* at = ends[row];
    *at++ = static_cast<char>(std::min<int64_t>(int64_t{size} + 1, kLongText));
    if (size <= kShortCopy && readable >= kShortCopy) {
      std::memcpy(at, text, kShortCopy);
    } else {
      if (size >= kLongText - 1)
        std::memcpy(std::exchange(at, at + sizeof size), &size, sizeof size);
      std::copy_n(text, size, at);
    }
    ends[row] = at + size;
  }

  char** ends;
};

class Unpacker {
 public:
  Unpacker(std::span<const std::string_view> rows, int64_t tags) : zeros_(tags + kShortCopy) {
    constexpr size_t kAhead = 8;
    int64_t size = kShortCopy;
    for (const std::string_view row : rows) size += std::ssize(row);
    // Side by side, rows that lay scattered are on few pages.
    bytes_ = Unwrap(arrow::AllocateBuffer(2 * size));
    texts_ = bytes_->mutable_data() + size;
    uint8_t* at = bytes_->mutable_data();
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string_view next = rows[std::min(i + kAhead, rows.size() - 1)];
      for (size_t line = 0; line < std::min<size_t>(next.size(), 512); line += 64)
        __builtin_prefetch(next.data() + line);
      cursors_.push_back(rows[i].empty() ? zeros_.data() : at);
      if (!rows[i].empty()) std::memcpy(at, rows[i].data(), rows[i].size());
      at += rows[i].size();
    }
  }

  // Takes one value from each of `rows` in turn.
  std::shared_ptr<arrow::ArrayData> Take(const Type& type, std::span<const int32_t> rows) {
    auto data = arrow::ArrayData::Make(type, std::ssize(rows), {nullptr}, 0);
    tags_.resize(rows.size());
    const auto add_buffer = [&]<typename T>(T /*type*/, int64_t count) {
      data->buffers.push_back(Unwrap(arrow::AllocateBuffer(count * int64_t{sizeof(T)})));
      return data->buffers.back()->mutable_data_as<T>();
    };
    const auto words = [&]<typename Word>(Word word, int count = 1) {
      Word* out = add_buffer(word, data->length * count);
      for (int i = 0; i < count; ++i) TakeNumbers(rows, out + i, count);
    };
    std::vector<int32_t> items;
    if (arrow::is_binary_like(type->id())) {
      const int64_t size = TakeTexts(rows, add_buffer(int32_t{}, data->length + 1));
      std::copy_n(texts_, size, add_buffer(uint8_t{}, size));
    } else if (HasItems(*type)) {
      int32_t* starts = add_buffer(int32_t{}, data->length + 1);
      starts[0] = 0;
      TakeNumbers(rows, starts + 1, 1);
      for (size_t i = 0; i < rows.size(); ++i) {
        items.insert(items.end(), starts[i + 1], rows[i]);
        starts[i + 1] += starts[i];
      }
      rows = items;
    } else if (type->id() == TypeId::BOOL || type->id() == TypeId::STRUCT) {
      std::vector<uint8_t> flags(rows.size());
      TakeNumbers(rows, flags.data(), 1);
      if (type->id() == TypeId::BOOL) data->buffers.push_back(BitmapOf(flags));
    } else if (type->byte_width() == 1) {
      words(uint8_t{});
    } else if (type->byte_width() == 2) {
      words(uint16_t{});
    } else if (type->byte_width() == 4) {
      words(uint32_t{});
    } else {
      words(uint64_t{}, type->byte_width() / 8);
    }
    data->null_count = std::ranges::count(tags_, 0);
    if (data->null_count > 0) data->buffers[0] = BitmapOf(tags_);
    for (const auto& field : type->fields()) data->child_data.push_back(Take(field->type(), rows));
    return data;
  }

 private:
  template <typename Word>
  void TakeNumbers(std::span<const int32_t> rows, Word* out, size_t stride) {
    static constexpr auto kMasks = [] {
      std::array<uint64_t, kMostTagged + 1> masks = {};
      for (size_t tag = 2; tag < masks.size(); ++tag) masks[tag] = UINT64_MAX >> (72 - (8 * tag));
      return masks;
    }();
    const uint8_t** cursors = cursors_.data();
    uint8_t* tags = tags_.data();
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint8_t*& cursor = cursors[rows[i]];
      const uint8_t* at = cursor;
      const uint8_t tag = *at;
      uint64_t bits = 0;
      std::memcpy(&bits, at + 1, sizeof bits);
      cursor = at + std::max<uint8_t>(tag, 1);
      out[i * stride] = static_cast<Word>(bits & kMasks[tag]);
      tags[i] = tag;
    }
  }

  // Into `texts_`. Returns their size.
  int64_t TakeTexts(std::span<const int32_t> rows, int32_t* starts) {
    const uint8_t** cursors = cursors_.data();
    uint8_t* tags = tags_.data();
    uint8_t* texts = texts_;
    int64_t end = starts[0] = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint8_t*& cursor = cursors[rows[i]];
      const uint8_t* at = cursor;
      const uint8_t tag = *at++;
      int32_t size = std::max<int32_t>(tag, 1) - 1;
      if (size <= kShortCopy) {
        std::memcpy(texts + end, at, kShortCopy);
      } else {
        if (tag == kLongText) std::memcpy(&size, std::exchange(at, at + sizeof size), sizeof size);
        std::memcpy(texts + end, at, size);
      }
      cursor = at + size;
      starts[i + 1] = static_cast<int32_t>(end += size);
      tags[i] = tag;
    }
    return end;
  }

  std::vector<uint8_t> zeros_;
  std::shared_ptr<arrow::Buffer> bytes_;
  uint8_t* texts_;
  std::vector<const uint8_t*> cursors_;
  std::vector<uint8_t> tags_;
};

// At least as many as a row of NULLs has.
int64_t TagsOf(const arrow::FieldVector& fields) {
  constexpr int64_t kMostWords = 4;
  int64_t tags = 0;
  for (const auto& field : fields) tags += kMostWords + TagsOf(field->type()->fields());
  return tags;
}

}  // namespace

bool IsPackable(const arrow::DataType& type) {
  if (HasItems(type) || type.id() == TypeId::STRUCT) {
    return std::ranges::all_of(type.fields(),
                               [](const auto& field) { return IsPackable(*field->type()); });
  }
  return arrow::is_primitive(type.id()) || arrow::is_decimal(type.id()) ||
         arrow::is_binary_like(type.id());
}

PackedRows::PackedRows(const std::vector<Array>& columns, int64_t first, int64_t end) {
  const OwnCells cells{first, static_cast<size_t>(end - first)};
  std::vector<Array> plain = columns;
  std::vector<int64_t> most(cells.size());
  int64_t fixed = kShortCopy;
  for (Array& column : plain) {
    if (const auto* type = dynamic_cast<const arrow::DictionaryType*>(column->type().get())) {
      const bool stays = type->index_type()->id() == TypeId::INT32 &&
                         arrow::is_binary_like(type->value_type()->id()) &&
                         column->data()->dictionary->GetNullCount() == 0;
      if (!stays) column = Decode(column);
    }
    if (arrow::is_primitive(column->type_id())) {
      fixed += 2 + (2 * column->type()->byte_width());
    } else {
      Walk(*column, cells, Measurer{most.data()});
    }
  }
  for (int64_t& size : most) size += fixed;
  bytes_ = Unwrap(arrow::AllocateBuffer(std::reduce(most.begin(), most.end())));
  std::vector<char*> ends;
  for (char* at = bytes_->mutable_data_as<char>(); const int64_t size : most)
    ends.push_back(std::exchange(at, at + size));
  const std::vector<char*> starts = ends;
  for (const Array& column : plain) Walk(*column, cells, Packer{ends.data()});
  for (size_t i = 0; i < ends.size(); ++i) rows_.emplace_back(starts[i], ends[i]);
}

std::vector<Array> UnpackRows(const arrow::FieldVector& fields,
                              std::span<const std::string_view> rows) {
  Unpacker unpacker(rows, TagsOf(fields));
  std::vector<int32_t> all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Array> columns;
  for (const auto& field : fields)
    columns.push_back(arrow::MakeArray(unpacker.Take(field->type(), all)));
  return columns;
}

}  // namespace zipchain
