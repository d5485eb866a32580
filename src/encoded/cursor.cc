#include "encoded/cursor.h"

#include <arrow/array.h>
#include <arrow/buffer.h>

#include <algorithm>
#include <bit>

#include "base/check.h"
#include "base/error.h"
#include "base/vectorized.h"
#include "encoded/bits.h"
#include "hashing/hashing.h"

namespace zipchain {
namespace {

ZIPCHAIN_VECTORIZED uint32_t GreatestOf(const uint32_t* entries, int count) {
  uint32_t greatest = 0;
  for (int i = 0; i < count; ++i) greatest = std::max(greatest, entries[i]);
  return greatest;
}

void AddEntries(const ValueRun& run, const uint64_t* __restrict hashes, uint64_t* __restrict sums) {
  const int count = run.count;
  if (count == run.rows) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) sums[i] += hashes[run.entries[i]];
  } else {
    for (int i = 0; i < count; ++i) sums[run.places[i]] += hashes[run.entries[i]];
  }
}

// Makes an array of values that are taken a few at a time.
class Gatherer {
 public:
  Gatherer(Type type, size_t rows)
      : type_(std::move(type)), id_(type_->id()), width_(std::max(type_->byte_width(), 1)) {
    valid_.resize(rows);
    arrow::is_binary_like(id_) ? ends_.resize(rows + 1) : bytes_.resize(rows * width_);
  }

  // A negative index is NULL.
  void Add(const PlainValues& values, std::span<const int32_t> indices) {
    for (size_t i = 0; i < indices.size(); ++i) valid_[rows_ + i] = indices[i] >= 0 ? 1 : 0;
    if (arrow::is_binary_like(id_)) {
      AddTexts(values.texts, indices);
    } else if (id_ == arrow::Type::FLOAT) {
      AddFixed<float>(indices, [&](int32_t i) { return std::bit_cast<double>(values.numbers[i]); });
    } else if (id_ == arrow::Type::DECIMAL128) {
      AddFixed<Int128>(indices, [&](int32_t i) { return values.decimals[i]; });
    } else {
      const auto number = [numbers = values.numbers](int32_t i) { return numbers[i]; };
      width_ == 8   ? AddFixed<int64_t>(indices, number)
      : width_ == 4 ? AddFixed<int32_t>(indices, number)
      : width_ == 2 ? AddFixed<int16_t>(indices, number)
                    : AddFixed<int8_t>(indices, number);
    }
    rows_ += indices.size();
  }

  Array Finish() {
    const int64_t nulls = std::ranges::count(valid_, 0);
    arrow::BufferVector buffers = {nulls > 0 ? BitmapOf(valid_) : nullptr};
    if (arrow::is_binary_like(id_)) {
      bytes_.resize(ends_.back());
      buffers.push_back(arrow::Buffer::FromVector(std::move(ends_)));
    }
    buffers.push_back(id_ == arrow::Type::BOOL ? BitmapOf(bytes_)
                                               : CopyPadded(bytes_.data(), std::ssize(bytes_)));
    return arrow::MakeArray(arrow::ArrayData::Make(type_, std::ssize(valid_), buffers, nulls));
  }

 private:
  template <typename T>
  void AddFixed(std::span<const int32_t> indices, const auto& value_at) {
    uint8_t* to = bytes_.data() + (rows_ * sizeof(T));
    for (const int32_t index : indices) {
      const T value = index >= 0 ? static_cast<T>(value_at(index)) : T();
      std::memcpy(to, &value, sizeof(T));
      to += sizeof(T);
    }
  }

  void AddTexts(const std::string_view* texts, std::span<const int32_t> indices) {
    size_t end = ends_[rows_];
    size_t needed = end;
    for (const int32_t index : indices) needed += index >= 0 ? texts[index].size() : 0;
    if (needed > INT32_MAX) Fail("a batch of rows holds over 2 GB of text in one column");
    if (needed > bytes_.size()) bytes_.resize(std::max(needed, 2 * bytes_.size()));
    char* to = reinterpret_cast<char*>(bytes_.data());
    int32_t* ends = &ends_[rows_ + 1];
    for (const int32_t index : indices) {
      if (index >= 0) end += texts[index].copy(to + end, texts[index].size());
      *ends++ = static_cast<int32_t>(end);
    }
  }

  Type type_;
  arrow::Type::type id_;
  size_t width_;
  size_t rows_ = 0;  // so far
  std::vector<uint8_t> valid_;
  std::vector<uint8_t> bytes_;
  std::vector<int32_t> ends_;
};

// Takes the rows that lie in a run which begins at `start`, and gives the index of each one's value
// in the run or in its dictionary, or -1 for NULL.
std::span<const int32_t> TakeIndices(std::span<const int32_t>& rows, int32_t start,
                                     const ValueRun& run, std::span<int32_t> indices) {
  size_t count = 0;
  const size_t most = std::min(rows.size(), indices.size());
  for (; count < most && rows[count] - start < run.rows; ++count)
    indices[count] = rows[count] - start;
  rows = rows.subspan(count);
  indices = indices.first(count);
  if (run.count < run.rows) {
    std::array<int16_t, ValueRun::kMostRows> value_of_row;
    std::fill_n(value_of_row.begin(), run.rows, -1);
    for (int i = 0; i < run.count; ++i) value_of_row[run.places[i]] = static_cast<int16_t>(i);
    for (int32_t& index : indices) index = value_of_row[index];
  }
  if (run.dictionary != nullptr) {
    for (int32_t& index : indices)
      index = index < 0 ? -1 : static_cast<int32_t>(run.entries[index]);
  }
  return indices;
}

class CursorColumn final : public EncodedColumn {
 public:
  CursorColumn(Type type, std::unique_ptr<ColumnCursor> cursor)
      : type_(std::move(type)), ahead_{std::move(cursor)} {}

  bool AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) override {
    behind_ = {};
    ahead_.MoveTo(first);
    behind_ = {ahead_.cursor->Clone(), first};
    ValueRun& run = ScratchRun();
    for (; !sums.empty(); sums = sums.subspan(run.rows)) {
      ahead_.Read(std::ssize(sums), run);
      if (run.dictionary == nullptr) {
        zipchain::AddHashes(*type_, run, seed, sums.data());
        continue;
      }
      if (entry_hashes_.empty() || seed != entry_seed_) {
        entry_hashes_.assign(run.dictionary->count, 0);
        zipchain::AddHashes(*type_, *run.dictionary, entry_seed_ = seed, entry_hashes_.data());
      }
      AddEntries(run, entry_hashes_.data(), sums.data());
    }
    return true;
  }

  Array Pick(int64_t first, std::span<const int32_t> rows) override {
    // Decoding this many values costs about as much as stepping over them.
    constexpr int kNear = 16;
    Place& place = !rows.empty() && first + rows[0] < ahead_.row ? behind_ : ahead_;
    Gatherer picked(type_, rows.size());
    std::array<int32_t, ValueRun::kMostRows> indices;
    ValueRun& run = ScratchRun();
    while (!rows.empty()) {
      const int32_t start = rows[0];
      int32_t last = start;
      for (const int32_t row : rows) {
        if (row - last > kNear || row - start >= ValueRun::kMostRows) break;
        last = row;
      }
      place.MoveTo(first + start);
      place.Read(last - start + 1, run);
      const PlainValues values = run.dictionary != nullptr ? *run.dictionary : run.Own();
      while (!rows.empty() && rows[0] - start < run.rows)
        picked.Add(values, TakeIndices(rows, start, run, indices));
    }
    return picked.Finish();
  }

 private:
  struct Place {
    void MoveTo(int64_t to) {
      Invariant(to >= row, "an encoded column is read forwards");
      if (to > row) cursor->Skip(to - std::exchange(row, to));
    }
    void Read(int64_t most, ValueRun& run) {
      run.dictionary = nullptr;
      cursor->Read(static_cast<int>(std::min<int64_t>(most, ValueRun::kMostRows)), run);
      row += run.rows;
    }

    std::unique_ptr<ColumnCursor> cursor;
    int64_t row = 0;
  };

  Type type_;
  Place ahead_;
  Place behind_;  // among the rows that were hashed last
  std::vector<uint64_t> entry_hashes_;
  uint64_t entry_seed_ = 0;
};

}  // namespace

ValueRun& ScratchRun() {
  thread_local const auto run = std::make_unique<ValueRun>();
  return *run;
}

void ValueRun::PlaceByEntries() {
  int found = 0;
  for (int row = 0, end = rows; row < end; ++row) {
    places[found] = static_cast<uint16_t>(row);
    found += static_cast<int>(entries[row]);
  }
  count = found;
}

void ValueRun::UseDictionary(const PlainValues& values) {
  if (count > 0 && GreatestOf(entries.data(), count) >= values.count)
    Malformed("a value is not in its dictionary");
  dictionary = &values;
}

void ValueRun::UseBooleans() {
  static std::array<int64_t, 2> both = {0, 1};
  static const PlainValues kBooleans{.count = 2, .numbers = both.data()};
  dictionary = &kBooleans;
}

const PlainValues& OwnedValues::Allocate(const arrow::DataType& type, int64_t count) {
  const bool is_text = arrow::is_binary_like(type.id());
  const bool is_decimal = type.id() == arrow::Type::DECIMAL128;
  static_assert(sizeof(std::string_view) == sizeof(Int128));
  room_ = AllocatePadded(
      count * (is_text || is_decimal ? int64_t{sizeof(Int128)} : int64_t{sizeof(int64_t)}));
  return values_ = {count, room_->mutable_data_as<int64_t>(), room_->mutable_data_as<Int128>(),
                    room_->mutable_data_as<std::string_view>()};
}

std::unique_ptr<EncodedColumn> ColumnOf(Type type, std::unique_ptr<ColumnCursor> cursor) {
  return std::make_unique<CursorColumn>(std::move(type), std::move(cursor));
}

void AddHashes(const arrow::DataType& type, ValueRun& run, uint64_t seed, uint64_t* sums) {
  if (run.count == run.rows) return AddHashes(type, run.Own(), seed, sums);
  std::array<uint64_t, ValueRun::kMostRows> hashes;
  std::fill_n(hashes.begin(), run.count, 0);
  AddHashes(type, run.Own(), seed, hashes.data());
  for (int i = 0; i < run.count; ++i) sums[run.places[i]] += hashes[i];
}

}  // namespace zipchain
