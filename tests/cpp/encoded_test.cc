// Our decoders and our encoder, against Arrow's.
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <gmock/gmock.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/statistics.h>

#include <filesystem>

#include "base/error.h"
#include "cpp/helpers.h"
#include "cpp/random_arrays.h"
#include "encoded/parquet_file.h"
#include "encoded/parquet_reader.h"
#include "hashing/hashing.h"
#include "input/formats.h"
#include "input/input_unit.h"
#include "storage/local.h"
#include "values/convert.h"

namespace zipchain::test {
namespace {

void ExpectSameColumn(EncodedColumn& ours, int64_t first, const Array& decoded, Random& random) {
  const bool has_nanoseconds = decoded->type()->ToString().starts_with("timestamp[ns");
  const Array stored = has_nanoseconds ? decoded : Convert(decoded, StoredType(decoded->type()));
  // A reading that fetches rows only picks.
  if (random() % 4 != 0) {
    std::vector<uint64_t> expected(stored->length(), 5);
    std::vector<uint64_t> sums = expected;
    AddHashes(*stored, 77, expected);
    ASSERT_TRUE(ours.AddHashes(first, 77, sums));
    ASSERT_TRUE(sums == expected);
  }
  const std::vector<int32_t> picks = RandomPicks(stored->length(), random);
  const Array picked = Convert(ours.Pick(first, picks), stored->type());
  ASSERT_TRUE(picked->Equals(Take(stored, picks), arrow::EqualOptions().nans_equal(true)))
      << picked->Diff(*Take(stored, picks));
}

// Returns the names of the columns that were left encoded.
std::set<std::string> ExpectSameAsArrow(const std::string& bytes, Random& random) {
  const Context context({.threads = 1},
                        {.row_group_rows = static_cast<int64_t>(500 + (random() % 5000))});
  const FileBytes stored{"file", [&] { return BytesAsFile(bytes); }};
  int64_t room = 0;
  const InputUnit file = FormatOf(stored, {}).reader({context, {}, {}, room}).open(stored, {});
  std::set<std::string> names;
  if (!file.read) return names;
  const InputPieces decoded = file.read({});
  const InputPieces encoded = file.read({.hash_as = [&](const std::string& name) {
    return StoredType(arrow::Schema(file.columns).GetFieldByName(name)->type());
  }});
  while (const auto piece = decoded()) {
    const InputPiece ours = encoded().value();
    while (const Batch rows = piece->next().rows) {
      const UndecodedColumns left = ours.next().undecoded;
      for (const auto& [name, column] : left.columns) {
        SCOPED_TRACE(Cat(name, " from row ", left.first));
        ExpectSameColumn(*column, left.first, rows->GetColumnByName(name), random);
        names.insert(name);
      }
      if (testing::Test::HasFailure()) return names;
    }
  }
  return names;
}

// Returns how many of the flat types were left encoded in some file.
size_t ExpectSameOnRandomFiles(decltype(RandomOrc) write) {
  std::vector<Type> types = FlatTypes();
  types.push_back(arrow::list(arrow::int32()));
  std::set<std::string> names;
  for (int seed = 0; seed < 60 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    Random random(seed);
    const Batch rows = RandomBatch(types, static_cast<int64_t>(1 + (random() % 8000)), random);
    names.merge(ExpectSameAsArrow(write(rows, random, seed % 3 != 0), random));
  }
  return names.size();
}

TEST(Encoded, ParquetGivesWhatArrowDoes) {
  EXPECT_EQ(ExpectSameOnRandomFiles(RandomParquet), FlatTypes().size());
}

TEST(Encoded, OrcGivesWhatArrowDoes) {
  EXPECT_EQ(ExpectSameOnRandomFiles(RandomOrc), FlatTypes().size());
}

// Arrow's writer names only GMT, so other zones of three letters are put in its place.
TEST(Encoded, OrcTimestampsAreThoseOfTheWritersClocks) {
  Random random(1);
  // The times reach to 2160, with any number of digits after the second.
  const auto times_from = [&](int year, const char* zone) {
    const int64_t first = StartOfYear(year) / kSecond;
    std::string times = Cat("[null,", first * 1'000'000'000);
    for (int i = 0; i < 3000; ++i) {
      const int64_t second = first + static_cast<int64_t>(random() % (6'000'000'000 - first));
      const int64_t unit = std::array{1, 1000, 1'000'000, 1'000'000'000}.at(i % 4);
      const auto fraction = static_cast<int64_t>(random() % 1'000'000'000) / unit * unit;
      times += Cat(",", (second * 1'000'000'000) + fraction);
    }
    return ArrayOf(arrow::timestamp(arrow::TimeUnit::NANO, zone), times + "]");
  };
  const Batch rows = MakeBatch(
      {"ancient", "wall", "instant", "last"},
      {times_from(1800, ""), times_from(1930, ""), times_from(1800, "UTC"), times_from(2000, "")});
  for (const char* zone : {"GMT", "PRC", "ROK", "ROC"}) {
    SCOPED_TRACE(zone);
    std::string bytes = RandomOrc(rows, random, false);
    for (size_t at = 0; (at = bytes.find("\x1a\x03GMT", at)) != std::string::npos; at += 5)
      bytes.replace(at + 2, 3, zone);
    ASSERT_THAT(bytes, testing::HasSubstr(Cat("\x1a\x03", zone)));
    EXPECT_THAT(ExpectSameAsArrow(bytes, random), testing::IsSupersetOf({"instant", "wall"}));
  }
}

// Neither lists an encoding for the levels of its nullable columns.
TEST(Encoded, NullableColumnsOfDuckDbAndOfSparksSecondPageVersionStayEncoded) {
  Random random(1);
  for (const char* name : {"duckdb-v1.parquet", "duckdb-v2.parquet", "spark-v2.parquet"}) {
    EXPECT_THAT(ExpectSameAsArrow(OpenLocal(SAMPLES_FOLDER "/files")->Read(name), random),
                testing::ElementsAre("amount", "at", "day", "flag", "id", "label", "name", "score"))
        << name;
  }
}

// ZIPCHAIN_SAMPLES names another folder, such as one with Apache's own test files.
TEST(Encoded, RealFilesGiveWhatArrowDoes) {
  const char* other = std::getenv("ZIPCHAIN_SAMPLES");
  Random random(1);
  size_t columns = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(other != nullptr ? other : SAMPLES_FOLDER)) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".orc" && path.extension() != ".parquet") continue;
    SCOPED_TRACE(path);
    const std::string bytes = OpenLocal(path.parent_path())->Read(path.filename());
    // Some are there to be refused.
    const auto names = Guard([&] { return ExpectSameAsArrow(bytes, random); });
    EXPECT_TRUE(names.ok() || KindOf(names.status()) == ErrorKind::kRefused) << names.status();
    columns += names.ok() ? names->size() : 0;
    RecordProperty(path.filename(), names.ok() ? Cat(names->size()) : names.status().message());
  }
  EXPECT_GT(columns, 10);
}

void ExpectSameStatistics(const parquet::FileMetaData& ours, const arrow::Table& rows,
                          bool as_integers) {
  parquet::WriterProperties::Builder properties;
  if (as_integers) properties.enable_store_decimal_as_integer();
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(rows, arrow::default_memory_pool(), out, rows.num_rows(),
                                   properties.build()));
  const auto theirs = parquet::ReadMetaData(BytesAsFile(Unwrap(out->Finish())->ToString()));
  for (int leaf = 0; leaf < ours.num_columns(); ++leaf) {
    const auto said = [&](const parquet::FileMetaData& file) {
      const auto chunk = file.RowGroup(0)->ColumnChunk(leaf);
      const parquet::EncodedStatistics statistics = chunk->statistics()->Encode();
      return std::tuple(chunk->num_values(), statistics.null_count, statistics.has_min,
                        statistics.min(), statistics.max());
    };
    EXPECT_EQ(said(ours), said(*theirs)) << "leaf " << leaf;
  }
}

TEST(Encoded, ArrowReadsWhatWeWriteWithTheStatisticsThatItWouldGive) {
  std::vector<Type> types = FlatTypes();
  types.push_back(ParseType("array<struct<a:int,b:string>>"));
  for (int seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    Random random(seed);
    const auto count = static_cast<int64_t>(2 + (random() % (seed < 4 ? 40'000 : 3000)));
    const Batch rows = RandomBatch(types, count, random);
    const ParquetStyle style{.decimals_as_integers = seed % 2 == 0, .deltas = seed % 4 < 2};
    const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
    ParquetFileWriter writer(out, rows->schema(), style);
    const Context context({.threads = 1 + (seed % 3)});
    writer.WriteGroup(context, {rows->Slice(0, count / 2), rows->Slice(count / 2)});
    writer.WriteGroup(context, {rows->Slice(1)});
    const auto footer = writer.Finish();
    const std::string bytes = Unwrap(out->Finish())->ToString();

    const auto expected = Unwrap(arrow::Table::FromRecordBatches({rows, rows->Slice(1)}));
    const auto read = Unwrap(OpenParquet(BytesAsFile(bytes))->ReadTable());
    for (int i = 0; i < rows->num_columns(); ++i)
      EXPECT_TRUE(read->column(i)->Equals(expected->column(i))) << *types[i];
    ExpectSameStatistics(*footer, *expected->Slice(0, count), style.decimals_as_integers);
    ExpectSameAsArrow(bytes, random);
  }
}

TEST(Encoded, GroupsThatShareSomeArraysKeepTheirOwnRows) {
  const std::vector<Type> types = {arrow::utf8(), arrow::int64(), ParseType("array<int>")};
  Random random(1);
  const Batch first = RandomBatch(types, 500, random);
  const Batch other = RandomBatch(types, 500, random);
  const Batch mixed = Unwrap(first->SetColumn(1, first->schema()->field(1), other->column(1)));
  const std::vector<std::vector<Batch>> groups = {
      {first},        {first},        {mixed}, {mixed, other},      {mixed, other},
      {mixed, first}, {first, first}, {first}, {first->Slice(0, 9)}};
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  ParquetFileWriter writer(out, first->schema(), {});
  std::vector<Batch> written;
  for (const std::vector<Batch>& group : groups) {
    writer.WriteGroup(Context({.threads = 2}), group);
    Append(written, group);
  }
  writer.Finish();

  const std::string bytes = Unwrap(out->Finish())->ToString();
  const auto expected = Unwrap(arrow::Table::FromRecordBatches(written));
  const auto read = Unwrap(OpenParquet(BytesAsFile(bytes))->ReadTable());
  for (int i = 0; i < first->num_columns(); ++i)
    EXPECT_TRUE(read->column(i)->Equals(expected->column(i))) << *types[i];
}

}  // namespace
}  // namespace zipchain::test
