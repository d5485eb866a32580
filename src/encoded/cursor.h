// What the decoder of a format must do, so that its columns can be hashed and picked from: give a
// column in runs that fit the processor's cache, and step over rows cheaply.
#pragma once

#include <array>
#include <vector>

#include "encoded/bits.h"
#include "encoded/column.h"
#include "values/plain_values.h"

namespace zipchain {

// Some rows of a column. A cursor's next call ends it.
struct ValueRun {
  static constexpr int kMostRows = 1024;

  // Of a run whose `entries` are 1 for a row with a value and 0 for NULL.
  void PlaceByEntries();
  // `count` values, in the run's own lists.
  PlainValues Own() { return {count, numbers.data(), decimals.data(), texts.data()}; }
  // Throws if an entry is not in it.
  void UseDictionary(const PlainValues& values);
  // For entries that are 0 and 1.
  void UseBooleans();

  int rows = 0;
  int count = 0;                            // of those that are not NULL
  const PlainValues* dictionary = nullptr;  // to which `entries` refer; the same for a whole column
  std::array<uint16_t, kMostRows> places;   // the row of each value, if count < rows
  std::array<uint32_t, kMostRows> entries;
  std::array<int64_t, kMostRows> numbers;
  std::array<Int128, kMostRows> decimals;
  std::array<std::string_view, kMostRows> texts;
};

// The calling thread's own, since a run is too large for the stack.
ValueRun& ScratchRun();

// Room for a dictionary.
class OwnedValues {
 public:
  const PlainValues& Allocate(const arrow::DataType& type, int64_t count);
  const PlainValues& values() const { return values_; }

 private:
  PlainValues values_;
  Bytes room_;
};

class ColumnCursor {
 public:
  virtual ~ColumnCursor() = default;

  // The copy may follow this cursor, and must not pass it.
  virtual std::unique_ptr<ColumnCursor> Clone() const = 0;
  virtual void Skip(int64_t rows) = 0;
  // From one to `most` rows.
  virtual void Read(int most, ValueRun& run) = 0;
};

std::unique_ptr<EncodedColumn> ColumnOf(Type type, std::unique_ptr<ColumnCursor> cursor);

// Adds the hashes of a run that has no dictionary to the sums of its rows.
void AddHashes(const arrow::DataType& type, ValueRun& run, uint64_t seed, uint64_t* sums);

}  // namespace zipchain
