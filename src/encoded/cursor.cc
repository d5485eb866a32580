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

// Makes an array of values that are taken one by one.
class Gatherer {
 public:
  Gatherer(Type type, size_t rows)
      : type_(std::move(type)), id_(type_->id()), width_(std::max(type_->byte_width(), 1)) {
    valid_.reserve(rows);
    if (!arrow::is_binary_like(id_)) bytes_.resize(rows * width_);
  }

  // A negative index is NULL.
  void Add(const PlainValues& values, int64_t index) {
    const size_t row = valid_.size();
    valid_.push_back(index >= 0 ? 1 : 0);
    if (arrow::is_binary_like(id_)) {
      if (index >= 0)
        bytes_.insert(bytes_.end(), values.texts[index].begin(), values.texts[index].end());
      if (bytes_.size() > INT32_MAX) Fail("a batch of rows holds over 2 GB of text in one column");
      ends_.push_back(static_cast<int32_t>(bytes_.size()));
    } else if (index >= 0 && id_ == arrow::Type::FLOAT) {
      const auto narrow = static_cast<float>(std::bit_cast<double>(values.numbers[index]));
      std::memcpy(&bytes_[row * width_], &narrow, sizeof narrow);
    } else if (index >= 0 && id_ == arrow::Type::DECIMAL128) {
      std::memcpy(&bytes_[row * width_], &values.decimals[index], sizeof(Int128));
    } else if (index >= 0) {
      std::memcpy(&bytes_[row * width_], &values.numbers[index], width_);
    }
  }

  Array Finish() {
    const int64_t nulls = std::ranges::count(valid_, 0);
    arrow::BufferVector buffers = {nulls > 0 ? BitmapOf(valid_) : nullptr};
    if (arrow::is_binary_like(id_)) buffers.push_back(arrow::Buffer::FromVector(std::move(ends_)));
    buffers.push_back(id_ == arrow::Type::BOOL ? BitmapOf(bytes_)
                                               : CopyPadded(bytes_.data(), std::ssize(bytes_)));
    return arrow::MakeArray(arrow::ArrayData::Make(type_, std::ssize(valid_), buffers, nulls));
  }

 private:
  Type type_;
  arrow::Type::type id_;
  size_t width_;
  std::vector<uint8_t> valid_;
  std::vector<uint8_t> bytes_;
  std::vector<int32_t> ends_ = {0};
};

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
      for (int at = 0; !rows.empty() && rows[0] - start < run.rows; rows = rows.subspan(1)) {
        const int row = rows[0] - start;
        if (run.count == run.rows) at = row;
        while (run.count < run.rows && at < run.count && run.places[at] < row) ++at;
        const bool is_null = run.count < run.rows && (at == run.count || run.places[at] != row);
        picked.Add(values, is_null                     ? -1
                           : run.dictionary != nullptr ? int64_t{run.entries[at]}
                                                       : at);
      }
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
