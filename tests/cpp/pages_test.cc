// Small pages and their offset index: what is picked from them, and what they cost in room.
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>
#include <parquet/file_reader.h>

#include "base/error.h"
#include "cpp/random_arrays.h"
#include "encoded/parquet_file.h"
#include "encoded/parquet_pages.h"

namespace zipchain::test {
namespace {

std::string PagedFile(const Batch& rows, const ParquetStyle& style, int64_t page_rows) {
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  ParquetFileWriter writer(out, rows->schema(), style);
  writer.WriteGroup(Context({.threads = 1}, {.page_rows = page_rows}), {rows});
  writer.Finish();
  return Unwrap(out->Finish())->ToString();
}

Array PickedFrom(const std::string& file, const parquet::FileMetaData& footer, int leaf,
                 const Type& type, std::span<const int32_t> rows, int64_t gap) {
  return PickFromPages(*BytesAsFile(file), *footer.RowGroup(0)->ColumnChunk(leaf),
                       *footer.schema()->Column(leaf), type, rows, gap);
}

TEST(Pages, GiveTheRowsThatWereWritten) {
  for (int seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    Random random(seed);
    const auto count = static_cast<int64_t>(1 + (random() % (seed < 6 ? 40'000 : 3000)));
    const Batch rows = RandomBatch(FlatTypes(), count, random);
    const std::string file =
        PagedFile(rows, {.deltas = true, .offset_index = true}, seed % 2 == 0 ? 1 << 14 : 100);
    const auto footer = parquet::ReadMetaData(BytesAsFile(file));
    for (int leaf = 0; const Array& column : rows->columns()) {
      // Arrow writes the long decimals, with no index.
      const bool has_index =
          footer->RowGroup(0)->ColumnChunk(leaf++)->GetOffsetIndexLocation().has_value();
      ASSERT_EQ(has_index, !column->type()->Equals(arrow::decimal128(38, 9)));
      if (!has_index) continue;
      const std::vector<int32_t> picks = RandomPicks(count, random);
      const Array picked =
          PickedFrom(file, *footer, leaf - 1, column->type(), picks, seed % 3 * 500);
      ASSERT_TRUE(picked->Equals(Take(column, picks),
                                 arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false)))
          << picked->Diff(*Take(column, picks));
    }
  }
}

// Checksums stop a damaged stored file earlier. Without them, the values may be wrong but must be
// valid.
TEST(Pages, DamageIsRefusedOrGivesAValidArray) {
  int refused = 0;
  for (int seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const Type type = FlatTypes()[seed % FlatTypes().size()];
    const Batch rows = RandomBatch({type}, 400, random);
    const std::string file = PagedFile(
        rows, {.codec = arrow::Compression::UNCOMPRESSED, .deltas = true, .offset_index = true},
        30);
    const auto footer = parquet::ReadMetaData(BytesAsFile(file));
    if (!footer->RowGroup(0)->ColumnChunk(0)->GetOffsetIndexLocation()) continue;
    for (int trial = 0; trial < 50; ++trial) {
      std::string damaged = file;
      for (int i = 0; i < 3; ++i)
        damaged[random() % (file.size() - footer->size())] = static_cast<char>(random());
      const auto picked =
          Guard([&] { return PickedFrom(damaged, *footer, 0, type, RandomPicks(400, random), 0); });
      refused += picked.ok() ? 0 : 1;
      ASSERT_TRUE(!picked.ok() || (*picked)->Validate().ok()) << "seed " << seed;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Pages, StayLargeWhereRepeatsLieFarApart) {
  Random random(1);
  std::vector<std::string> words(4000);
  for (std::string& word : words) word = Cat(random(), random());
  std::vector<std::string> texts(60'000);
  for (std::string& text : texts) text = words[random() % words.size()];
  const Batch rows = MakeBatch({"text"}, {FromTexts(texts)});
  EXPECT_LT(PagedFile(rows, {.deltas = true, .offset_index = true}, 1 << 14).size(),
            PagedFile(rows, {}, 1 << 14).size() * 11 / 10);
}

TEST(Pages, AreCompressedOnlyWhereThatSavesRoom) {
  Random random(1);
  std::vector<int64_t> noise(20'000);
  std::vector<int64_t> pattern;
  for (int64_t& number : noise) number = static_cast<int64_t>(random() >> 32);
  for (size_t i = 0; i < noise.size(); ++i) pattern.push_back(noise[i % 16]);
  const Batch rows = MakeBatch({"noise", "pattern"}, {FromNumbers(noise, arrow::int64()),
                                                      FromNumbers(pattern, arrow::int64())});
  const auto footer =
      parquet::ReadMetaData(BytesAsFile(PagedFile(rows, {.deltas = true}, 1 << 14)));
  EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(0)->compression(), arrow::Compression::UNCOMPRESSED);
  EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(1)->compression(), arrow::Compression::ZSTD);
}

}  // namespace
}  // namespace zipchain::test
