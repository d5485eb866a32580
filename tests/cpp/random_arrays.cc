#include "cpp/random_arrays.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/builder.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "base/error.h"
#include "hashing/hashing.h"

namespace zipchain::test {
namespace {

template <typename T>
T OneOf(std::initializer_list<T> choices, Random& random) {
  return choices.begin()[random() % choices.size()];
}

std::vector<std::optional<int64_t>> RandomNumbers(int64_t rows, Random& random) {
  std::vector<std::optional<int64_t>> numbers;
  const uint64_t widest = 1 + (random() % 64);
  const bool has_nulls = random() % 3 != 0;
  while (std::ssize(numbers) < rows) {
    const uint64_t shape = random() % 6;
    const uint64_t mask = UINT64_MAX >> (63 - (random() % widest));
    const uint64_t nulls = has_nulls ? OneOf({0, 0, 1, 50, 100}, random) : 0;
    const uint64_t step = random() % 9;
    const uint64_t base = random() % 2 == 0 ? random() & mask : -(random() & mask);
    uint64_t sum = base;
    for (uint64_t i = 0, count = 1 + (random() % OneOf({12, 700, 3000}, random)); i < count; ++i) {
      const std::array<uint64_t, 6> shapes = {base,
                                              base + (i * step),
                                              base + (random() % 7),
                                              base + (random() & (random() % 40 == 0 ? mask : 15)),
                                              sum -= random() % 100,
                                              random() & mask};
      numbers.emplace_back(static_cast<int64_t>(shapes.at(shape)));
      if (random() % 100 < nulls) numbers.back().reset();
    }
  }
  numbers.resize(rows);
  return numbers;
}

arrow::Status AppendAs(int64_t number, arrow::ArrayBuilder& builder) {
  const auto append = [&]<typename Builder>(Builder* /*type*/, auto value) {
    return static_cast<Builder&>(builder).Append(static_cast<typename Builder::value_type>(value));
  };
  const auto real = number % 101 == 1 ? INFINITY : static_cast<double>(number) / 8;
  switch (const Type type = builder.type(); type->id()) {
    case arrow::Type::BOOL:
      return static_cast<arrow::BooleanBuilder&>(builder).Append(number % 2 != 0);
    case arrow::Type::INT8:
      return append(static_cast<arrow::Int8Builder*>(nullptr), number);
    case arrow::Type::INT16:
      return append(static_cast<arrow::Int16Builder*>(nullptr), number);
    case arrow::Type::INT32:
      return append(static_cast<arrow::Int32Builder*>(nullptr), number);
    case arrow::Type::INT64:
      return append(static_cast<arrow::Int64Builder*>(nullptr), number);
    case arrow::Type::FLOAT:
      return append(static_cast<arrow::FloatBuilder*>(nullptr), real);
    case arrow::Type::DOUBLE:
      return append(static_cast<arrow::DoubleBuilder*>(nullptr), real);
    case arrow::Type::DATE32:
      return append(static_cast<arrow::Date32Builder*>(nullptr), number % 700'000);
    case arrow::Type::TIMESTAMP:
      return append(static_cast<arrow::TimestampBuilder*>(nullptr), number & (INT64_MAX >> 11));
    case arrow::Type::DECIMAL128: {
      const int digits = static_cast<const arrow::DecimalType&>(*type).precision();
      const auto wide = arrow::Decimal128(number) * arrow::Decimal128(number % 1'000'003);
      return static_cast<arrow::Decimal128Builder&>(builder).Append(
          wide % arrow::Decimal128::GetScaleMultiplier(digits));
    }
    default: {
      const uint64_t size = Mix(number) % (number % 50 == 7 ? 400 : 12);
      return static_cast<arrow::BinaryBuilder&>(builder).Append(
          number % 11 == 0 ? "" : Cat(number, std::string(size, 'x')));
    }
  }
}

// Lists of zero to three items, of which the empty ones may be NULL.
Array RandomLists(const Type& type, int64_t rows, Random& random) {
  std::vector<int32_t> starts = {0};
  const auto validity = Unwrap(arrow::AllocateEmptyBitmap(rows));
  for (int64_t row = 0; row < rows; ++row) {
    const auto items = static_cast<int32_t>(random() % 4);
    starts.push_back(starts.back() + items);
    arrow::bit_util::SetBitTo(validity->mutable_data(), row, items > 0 || random() % 2 == 0);
  }
  const Array items = RandomArray(type->field(0)->type(), starts.back(), random);
  return std::make_shared<arrow::ListArray>(type, rows, arrow::Buffer::FromVector(starts), items,
                                            validity);
}

}  // namespace

const std::vector<Type>& FlatTypes() {
  static const std::vector<Type> types = {
      arrow::boolean(), arrow::int8(),           arrow::int16(),           arrow::int32(),
      arrow::int64(),   arrow::float32(),        arrow::float64(),         arrow::date32(),
      TimestampType(),  arrow::decimal128(7, 2), arrow::decimal128(18, 0), arrow::decimal128(38, 9),
      arrow::utf8(),    arrow::binary()};
  return types;
}

Array RandomArray(const Type& type, int64_t rows, Random& random) {
  if (type->id() == arrow::Type::LIST) return RandomLists(type, rows, random);
  if (type->id() == arrow::Type::STRUCT) {
    std::vector<Array> fields;
    for (const auto& field : type->fields())
      fields.push_back(RandomArray(field->type(), rows, random));
    return std::make_shared<arrow::StructArray>(
        type, rows, fields, RandomArray(arrow::int8(), rows, random)->null_bitmap());
  }
  const auto builder = Unwrap(arrow::MakeBuilder(type));
  for (const auto number : RandomNumbers(rows, random))
    Check(number ? AppendAs(*number, *builder) : builder->AppendNull());
  return Unwrap(builder->Finish());
}

Batch RandomBatch(const std::vector<Type>& types, int64_t rows, Random& random) {
  std::vector<std::string> names;
  std::vector<Array> columns;
  for (const Type& type : types) {
    names.push_back(Cat("c", names.size()));
    columns.push_back(RandomArray(type, rows, random));
  }
  return MakeBatch(names, columns);
}

std::vector<int32_t> RandomPicks(int64_t rows, Random& random) {
  std::vector<int32_t> picks;
  const uint64_t stride = OneOf({3, 40, 5000}, random);
  for (uint64_t row = random() % stride; std::cmp_less(row, rows); row += random() % stride)
    picks.push_back(static_cast<int32_t>(row));
  return picks;
}

std::string RandomParquet(const Batch& rows, Random& random, bool compressed) {
  using arrow::Compression;
  using parquet::Encoding;
  parquet::WriterProperties::Builder properties;
  properties.data_pagesize(OneOf({64, 1000, 1 << 20}, random))
      ->write_batch_size(OneOf({7, 1024}, random))
      ->dictionary_pagesize_limit(OneOf({200, 1 << 20}, random))
      ->data_page_version(
          OneOf({parquet::ParquetDataPageVersion::V1, parquet::ParquetDataPageVersion::V2}, random))
      ->version(OneOf({parquet::ParquetVersion::PARQUET_1_0, parquet::ParquetVersion::PARQUET_2_6},
                      random))
      ->compression(compressed ? OneOf({Compression::SNAPPY, Compression::ZSTD}, random)
                               : Compression::UNCOMPRESSED);
  const bool has_integer_decimals = random() % 2 == 0;
  if (has_integer_decimals) properties.enable_store_decimal_as_integer();
  arrow::FieldVector fields = rows->schema()->fields();
  for (int i = 0; i < rows->num_columns(); ++i) {
    if (rows->column(i)->null_count() == 0) fields[i] = fields[i]->WithNullable(random() % 2 == 0);
    if (random() % 2 == 0) continue;
    const arrow::Type::type id = fields[i]->type()->id();
    Encoding::type other = Encoding::PLAIN;
    if (id == arrow::Type::BOOL) other = Encoding::RLE;
    if (arrow::is_integer(id) || id == arrow::Type::DATE32) other = Encoding::DELTA_BINARY_PACKED;
    if (arrow::is_floating(id)) other = Encoding::BYTE_STREAM_SPLIT;
    if (id == arrow::Type::INT64 && random() % 2 == 0) other = Encoding::BYTE_STREAM_SPLIT;
    if (arrow::is_binary_like(id))
      other = OneOf({Encoding::DELTA_BYTE_ARRAY, Encoding::DELTA_LENGTH_BYTE_ARRAY}, random);
    if (id == arrow::Type::DECIMAL128 && !has_integer_decimals)
      other = OneOf({Encoding::DELTA_BYTE_ARRAY, Encoding::BYTE_STREAM_SPLIT}, random);
    properties.disable_dictionary(fields[i]->name())
        ->encoding(fields[i]->name(), OneOf({Encoding::PLAIN, other}, random));
  }
  parquet::ArrowWriterProperties::Builder of_arrow;
  if (random() % 2 == 0) of_arrow.enable_deprecated_int96_timestamps();
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), rows->columns()), arrow::default_memory_pool(),
      out, OneOf({3000, 1 << 20}, random), properties.build(), of_arrow.build()));
  return Unwrap(out->Finish())->ToString();
}

std::string RandomOrc(const Batch& rows, Random& random, bool compressed) {
  using arrow::Compression;
  namespace orc = arrow::adapters::orc;
  orc::WriteOptions options;
  options.compression =
      compressed
          ? OneOf({Compression::SNAPPY, Compression::ZSTD, Compression::GZIP, Compression::LZ4},
                  random)
          : Compression::UNCOMPRESSED;
  options.compression_strategy =
      OneOf({orc::CompressionStrategy::kSpeed, orc::CompressionStrategy::kCompression}, random);
  options.dictionary_key_size_threshold = OneOf({0.0, 1.0}, random);
  options.stripe_size = OneOf({1 << 12, 1 << 26}, random);
  options.row_index_stride = compressed ? OneOf({1000, 10'000}, random) : 0;
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer = Unwrap(orc::ORCFileWriter::Open(out.get(), options));
  Check(writer->Write(*rows));
  Check(writer->Close());
  return Unwrap(out->Finish())->ToString();
}

InputBytes BytesAsFile(std::string bytes) {
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
}

}  // namespace zipchain::test
