// The parts that move rows and records by their numbers.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <numeric>

#include "cpp/helpers.h"
#include "cpp/random_arrays.h"
#include "history/fold.h"
#include "sort/packed_rows.h"
#include "sort/record_sorter.h"
#include "sort/row_shuffle.h"
#include "sort/segment.h"

namespace zipchain::test {
namespace {

TEST(RecordSorter, GivesEachRecordOnceWhateverItsMemoryAndTheSpreadOfPlaces) {
  const Context context({.threads = 1}, kTiny);
  std::mt19937_64 random(1);
  for (const int64_t bytes : {1, 2000, 1 << 20}) {
    for (const uint64_t spread : {uint64_t{1}, uint64_t{40}, uint64_t{INT64_MAX}}) {
      RecordSorter<RowInterval> sorter(context, bytes);
      std::vector<RowInterval> given(300);
      for (RowInterval& interval : given)
        interval = {static_cast<RowId>(random() % spread), static_cast<Instant>(random()), -1};
      sorter.Add(0, given);
      sorter.Seal();
      std::vector<RowInterval> taken;
      for (const SortKeyRange range : sorter.Ranges(8)) Append(taken, sorter.Slice(range));
      EXPECT_TRUE(std::ranges::is_sorted(taken, {}, &RowInterval::row));
      std::ranges::sort(taken);
      std::ranges::sort(given);
      EXPECT_EQ(taken, given);
    }
  }
}

void ExpectRoundTrip(const Batch& rows, Random& random) {
  const int64_t first = rows->num_rows() / 3;
  const PackedRows packed(rows->columns(), first, rows->num_rows());
  std::vector<int32_t> picks;
  std::vector<std::string_view> chosen;
  for (int i = 0; i < 500; ++i) {
    const auto row = static_cast<int32_t>(first + (random() % (rows->num_rows() - first)));
    picks.push_back(i % 9 == 0 ? -1 : row);
    chosen.push_back(i % 9 == 0 ? std::string_view() : packed[row - first]);
  }
  const Batch expected = Decode(Take(rows, picks));
  for (int i = 0; const Array& column : UnpackRows(expected->schema()->fields(), chosen)) {
    ASSERT_TRUE(column->ValidateFull().ok()) << column->ValidateFull();
    EXPECT_TRUE(column->Equals(expected->column(i))) << column->Diff(*expected->column(i));
    ++i;
  }
}

TEST(PackedRows, ComeBackAsTheyWereAndAnEmptyOneAsNulls) {
  std::vector<Type> types = FlatTypes();
  types.push_back(ParseType("array<struct<a:decimal(30,2),b:array<string>>>"));
  types.push_back(ParseType("struct<a:boolean,b:struct<c:string>>"));
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    ExpectRoundTrip(RandomBatch(types, 900, random)->Slice(seed), random);
  }
  Random random(0);
  const Array words = ArrayOf(arrow::utf8(), R"(["", "a"])");
  const Array indices = ArrayOf(arrow::int32(), "[1, 1, null, 0]");
  ExpectRoundTrip(
      MakeBatch({"m", "d"}, {ArrayOf(ParseType("map<string,int>"),
                                     R"([[], [["a", 1], ["b", null]], null, []])"),
                             Unwrap(arrow::DictionaryArray::FromArrays(indices, words))}),
      random);
}

TEST(RowShuffle, GivesRowsByTheirNumbersHoweverLittleMemoryItHas) {
  for (const int64_t memory : {1 << 12, 1 << 20, 1 << 28}) {
    Random random(memory);
    std::vector<std::string> rows(9000);
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i] = i % 5 == 0 ? "" : Cat(i, std::string(i % 1000 == 1 ? 70'000 : i % 50, '.'));
    std::vector<int64_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    RowShuffle shuffle(Context({.threads = 2}).WithMemory(memory), std::ssize(rows));
    for (const int64_t number : order) {
      if (!rows[number].empty()) shuffle.Add(static_cast<int>(number % 2), number, rows[number]);
    }
    std::vector<std::string> given;
    while (given.size() < rows.size()) {
      const ShuffledRows some = shuffle.Next(700);
      ASSERT_TRUE(!some.rows.empty() && some.rows.size() <= 700);
      given.insert(given.end(), some.rows.begin(), some.rows.end());
    }
    EXPECT_TRUE(given == rows) << memory;
  }
}

TEST(Segment, GivesExactlyTheRecordsOfARange) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    // Spread evenly, or crowded at a few places.
    const auto place = [&] { return random() >> (seed % 2 == 0 ? seed % 64 : random() % 64); };
    std::vector<uint64_t> records(1 + (random() % 2000));
    std::ranges::generate(records, place);
    const Segment<uint64_t> segment(records);
    std::ranges::sort(records);
    for (int i = 0; i < 10; ++i) {
      SortKeyRange range;
      range.Include(place());
      range.Include(records[random() % records.size()]);
      std::vector<uint64_t> given;
      segment.ForEachPiece(range, [&](std::span<const uint64_t> piece) { Append(given, piece); });
      std::ranges::sort(given);
      ASSERT_EQ(given, std::vector(std::ranges::lower_bound(records, range.least),
                                   std::ranges::upper_bound(records, range.most)));
    }
  }
}

}  // namespace
}  // namespace zipchain::test
