#include "encoded/parquet_column.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <bit>

#include "encoded/chain.h"
#include "encoded/cursor.h"
#include "encoded/parquet_chunk_pages.h"
#include "encoded/parquet_runs.h"

namespace zipchain {
namespace {

using Encoding = parquet::Encoding;
using Physical = parquet::Type;

Type TypeOfTimes(const parquet::TimestampLogicalType& time) {
  using Unit = parquet::LogicalType::TimeUnit;
  return arrow::timestamp(time.time_unit() == Unit::NANOS    ? arrow::TimeUnit::NANO
                          : time.time_unit() == Unit::MILLIS ? arrow::TimeUnit::MILLI
                                                             : arrow::TimeUnit::MICRO,
                          time.is_adjusted_to_utc() ? "UTC" : "");
}

Type TypeOfLeaf(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& logical = *column.logical_type();
  const Physical::type physical = column.physical_type();
  const bool is_integer = physical == Physical::INT32 || physical == Physical::INT64;
  if (logical.is_decimal()) {
    const bool fits = is_integer || (physical == Physical::FIXED_LEN_BYTE_ARRAY &&
                                     std::cmp_less_equal(column.type_length(), sizeof(Int128)));
    return fits && column.type_precision() <= kMostDigits
               ? arrow::decimal128(column.type_precision(), column.type_scale())
               : nullptr;
  }
  if (logical.is_string()) return arrow::utf8();
  if (logical.is_date()) return arrow::date32();
  if (logical.is_timestamp())
    return TypeOfTimes(static_cast<const parquet::TimestampLogicalType&>(logical));
  if (!logical.is_none() &&
      !(logical.is_int() && static_cast<const parquet::IntLogicalType&>(logical).is_signed()))
    return nullptr;
  switch (physical) {
    case Physical::BOOLEAN:
      return arrow::boolean();
    case Physical::INT32:
      return arrow::int32();
    case Physical::INT64:
      return arrow::int64();
    case Physical::INT96:
      return TimestampType();
    case Physical::FLOAT:
      return arrow::float32();
    case Physical::DOUBLE:
      return arrow::float64();
    case Physical::BYTE_ARRAY:
      return arrow::binary();
    default:
      return nullptr;
  }
}

struct DataPage {
  Bytes bytes;
  int64_t first = 0;  // its rows
  int64_t end = 0;
  Encoding::type encoding = Encoding::PLAIN;
  ByteCursor levels;
  ByteCursor values;
};

// What the cursors of one column share.
class ColumnChunk {
 public:
  ColumnChunk(ChunkPages pages, const parquet::ColumnDescriptor& column, WrittenTimes times)
      : pages_(std::move(pages)),
        column_(column),
        type_(TypeOfLeaf(column_)),
        physical_(column_.physical_type()),
        width_(physical_ == Physical::FIXED_LEN_BYTE_ARRAY ? column_.type_length()
                                                           : parquet::GetTypeByteSize(physical_)),
        times_(std::move(times)) {}

  const Type& type() const { return type_; }
  Physical::type physical() const { return physical_; }
  bool is_optional() const { return column_.max_definition_level() > 0; }
  const PlainValues& dictionary() const { return dictionary_.values(); }

  // The next page that holds `row`.
  DataPage PageOf(int64_t row) {
    const auto skips = [&](const parquet::DataPageStats& page) {
      first_ = std::exchange(end_, end_ + page.num_values);
      return end_ <= row;
    };
    for (ChunkPages::Page page; (page = pages_.Next(skips)).header;) {
      if (page.header->type() != parquet::PageType::DICTIONARY_PAGE)
        return Split(static_cast<const parquet::DataPage&>(*page.header), page.bytes);
      KeepDictionary(static_cast<const parquet::DictionaryPage&>(*page.header), page.bytes);
    }
    Malformed("a column has fewer values than rows");
  }

  void SkipPlain(ByteCursor& bytes, int64_t count) const {
    if (physical_ != Physical::BYTE_ARRAY) return static_cast<void>(bytes.Take(count * width_));
    ByteCursor rest = bytes;
    for (; count > 0; --count) rest.TakeCounted();
    bytes = rest;
  }

  void ReadPlain(ByteCursor& bytes, const PlainValues& out) const {
    const int64_t count = out.count;
    if (physical_ == Physical::BYTE_ARRAY) {
      ByteCursor rest = bytes;
      std::generate_n(out.texts, count, [&] { return rest.TakeCounted(); });
      bytes = rest;
      return;
    }
    const uint8_t* from = bytes.Take(count * width_);
    const auto read = [&]<typename T>(T /*stored*/, auto* to, const auto& convert) {
      for (int64_t i = 0; i < count; ++i) to[i] = convert(LoadAs<T>(from + (i * sizeof(T))));
    };
    if (physical_ == Physical::FIXED_LEN_BYTE_ARRAY) return ReadBigEndian(from, out);
    if (physical_ == Physical::INT96) return ReadInt96(from, out);
    if (physical_ == Physical::FLOAT)
      return read(float{}, out.numbers, [](double value) { return std::bit_cast<int64_t>(value); });
    const auto widen = [&](auto* to) {
      width_ == 4 ? read(int32_t{}, to, std::identity()) : read(int64_t{}, to, std::identity());
    };
    type_->id() == arrow::Type::DECIMAL128 ? widen(out.decimals) : widen(out.numbers);
    MendDays(out);
  }

  void ReadDeltas(DeltaRuns& deltas, const PlainValues& out) const {
    const std::span numbers(out.numbers, out.count);
    deltas.Read(out.count, out.numbers);
    if (physical_ == Physical::INT32) {
      for (int64_t& number : numbers) number = static_cast<int32_t>(number);
    }
    if (type_->id() == arrow::Type::DECIMAL128) std::ranges::copy(numbers, out.decimals);
    MendDays(out);
  }

  void ReadTexts(DeltaTexts& deltas, const PlainValues& out) const {
    deltas.Read(out.count, out.texts);
    if (physical_ == Physical::BYTE_ARRAY) return;
    std::array<uint8_t, 2 * sizeof(Int128)> padded{};
    for (int64_t i = 0; i < out.count; ++i) {
      if (std::ssize(out.texts[i]) != width_) Malformed("a decimal has a wrong length");
      std::ranges::copy(out.texts[i], padded.begin());
      ReadBigEndian(padded.data(), {.count = 1, .decimals = &out.decimals[i]});
    }
  }

 private:
  void MendDays(const PlainValues& out) const {
    if (type_->id() == arrow::Type::DATE32) times_.MendDays(std::span(out.numbers, out.count));
  }

  void ReadBigEndian(const uint8_t* from, const PlainValues& out) const {
    for (int64_t i = 0; i < out.count; ++i, from += width_) {
      const UInt128 bits = (UInt128{__builtin_bswap64(LoadAs<uint64_t>(from))} << 64) |
                           __builtin_bswap64(LoadAs<uint64_t>(from + 8));
      out.decimals[i] = static_cast<Int128>(bits) >> (128 - (8 * width_));
    }
  }

  void ReadInt96(const uint8_t* from, const PlainValues& out) const {
    for (int64_t i = 0; i < out.count; ++i, from += width_) {
      const auto time = LoadAs<parquet::Int96>(from);
      if (LoadAs<uint64_t>(from) % 1000 != 0)
        Refuse("the Parquet column ", Quoted(column_.name()),
               " has digits beyond the microsecond; to keep them, give it the type timestamp(9) "
               "with alter --type");
      // As Arrow has it.
      out.numbers[i] = time.value[2] == 0 ? 0 : parquet::Int96GetMicroSeconds(time);
    }
    times_.MendInt96(std::span(out.numbers, out.count));
  }

  void KeepDictionary(const parquet::DictionaryPage& page, const Bytes& own) {
    const int64_t least = physical_ == Physical::BYTE_ARRAY ? 4 : width_;
    if (dictionary_bytes_ || physical_ == Physical::BOOLEAN ||
        page.num_values() * least > page.size())
      Malformed("a dictionary is out of place or larger than its page");
    dictionary_bytes_ = own;
    ByteCursor bytes(dictionary_bytes_->data(), page.size());
    ReadPlain(bytes, dictionary_.Allocate(*type_, page.num_values()));
  }

  // Finds where the page's levels and values begin.
  DataPage Split(const parquet::DataPage& page, const Bytes& own) const {
    DataPage kept{own, first_, end_, page.encoding()};
    kept.values = ByteCursor(kept.bytes->data(), page.size());
    uint32_t length = 0;
    if (page.type() == parquet::PageType::DATA_PAGE_V2) {
      const auto& header = static_cast<const parquet::DataPageV2&>(page);
      kept.values.Take(header.repetition_levels_byte_length());
      length = header.definition_levels_byte_length();
    } else if (is_optional()) {
      if (static_cast<const parquet::DataPageV1&>(page).definition_level_encoding() !=
          Encoding::RLE)
        Malformed("a page has an encoding that its column does not declare");
      length = LoadAs<uint32_t>(kept.values.Take(sizeof length));
    }
    kept.levels = ByteCursor(kept.values.Take(length), length);
    if (kept.encoding == Encoding::BYTE_STREAM_SPLIT && physical_ != Physical::BYTE_ARRAY &&
        physical_ != Physical::BOOLEAN)
      JoinStreams(kept);
    return kept;
  }

  // Makes a plain page of one that has the first bytes of all its values, then the second, and so
  // on.
  void JoinStreams(DataPage& page) const {
    const auto size = static_cast<int64_t>(page.values.left());
    uint8_t* values = page.bytes->mutable_data() + (page.bytes->size() - size);
    const std::vector<uint8_t> streams(values, values + size);
    const int64_t count = size / width_;
    for (int64_t byte = 0; byte < width_; ++byte) {
      for (int64_t i = 0; i < count; ++i) values[(i * width_) + byte] = streams[(byte * count) + i];
    }
    page.encoding = Encoding::PLAIN;
  }

  ChunkPages pages_;  // which owns the description of the column
  const parquet::ColumnDescriptor& column_;
  Type type_;
  Physical::type physical_;
  int64_t width_;
  WrittenTimes times_;
  int64_t first_ = 0;  // the rows of the page whose header was read last
  int64_t end_ = 0;
  Bytes dictionary_bytes_;
  OwnedValues dictionary_;
};

class PageCursor final : public ColumnCursor {
 public:
  explicit PageCursor(std::shared_ptr<ColumnChunk> chunk) : chunk_(std::move(chunk)) {}

  std::unique_ptr<ColumnCursor> Clone() const override {
    return std::make_unique<PageCursor>(*this);
  }

  void Skip(int64_t rows) override { wanted_ += rows; }

  void Read(int most, ValueRun& run) override {
    if (wanted_ >= page_->part.end) TurnPage();
    if (const int64_t gap = wanted_ - row_; gap > 0)
      SkipValues(chunk_->is_optional() ? levels_.Skip(gap) : gap, run);
    run.count = run.rows = static_cast<int>(std::min<int64_t>(most, page_->part.end - wanted_));
    row_ = wanted_ += run.rows;
    if (chunk_->is_optional() && !levels_.SkipOnes(run.rows)) {
      levels_.Read(run.rows, run.entries.data());
      run.PlaceByEntries();
    }
    if (run.count == 0) return;
    switch (Start()) {
      case Form::kEntries:
        entries_.Read(run.count, run.entries.data());
        return chunk_->physical() == Physical::BOOLEAN ? run.UseBooleans()
                                                       : run.UseDictionary(chunk_->dictionary());
      case Form::kDeltas:
        return chunk_->ReadDeltas(deltas_, run.Own());
      case Form::kTexts:
        return chunk_->ReadTexts(texts_, run.Own());
      default:
        return chunk_->ReadPlain(values_, run.Own());
    }
  }

 private:
  enum class Form : uint8_t { kUnread, kPlain, kEntries, kDeltas, kTexts };

  void TurnPage() {
    while (wanted_ >= page_->part.end) {
      if (!page_->next) page_->next = std::make_shared<Link<DataPage>>(chunk_->PageOf(wanted_));
      page_ = std::shared_ptr(page_->next);
    }
    row_ = page_->part.first;
    levels_ = HybridRuns(page_->part.levels, 1);
    values_ = page_->part.values;
    form_ = Form::kUnread;
  }

  // A page of NULLs may lack even the header of its values, so that waits for the first of them.
  Form Start() {
    if (form_ != Form::kUnread) return form_;
    const Encoding::type encoding = page_->part.encoding;
    const Physical::type physical = chunk_->physical();
    if (physical == Physical::BOOLEAN) {
      if (encoding == Encoding::RLE) values_.Take(sizeof(uint32_t));
      entries_ = encoding == Encoding::RLE ? HybridRuns(values_, 1) : HybridRuns::OfBits(values_);
      if (encoding == Encoding::RLE || encoding == Encoding::PLAIN) return form_ = Form::kEntries;
    } else if (encoding == Encoding::PLAIN) {
      return form_ = Form::kPlain;
    } else if (encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY) {
      const int width = *values_.Take(1);
      entries_ = HybridRuns(values_, width);
      return form_ = Form::kEntries;
    } else if (encoding == Encoding::DELTA_BINARY_PACKED &&
               (physical == Physical::INT32 || physical == Physical::INT64)) {
      deltas_ = DeltaRuns(values_);
      return form_ = Form::kDeltas;
    } else if ((encoding == Encoding::DELTA_BYTE_ARRAY ||
                encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY) &&
               (physical == Physical::BYTE_ARRAY || physical == Physical::FIXED_LEN_BYTE_ARRAY)) {
      texts_ = DeltaTexts(values_, encoding == Encoding::DELTA_BYTE_ARRAY);
      return form_ = Form::kTexts;
    }
    Malformed("a page has an encoding that its column does not declare");
  }

  void SkipValues(int64_t count, ValueRun& scratch) {
    if (count == 0) return;
    if (Start() == Form::kEntries) entries_.Skip(count);
    if (form_ == Form::kPlain) chunk_->SkipPlain(values_, count);
    for (; form_ == Form::kDeltas && count > 0; count -= ValueRun::kMostRows)
      deltas_.Read(std::min<int64_t>(count, ValueRun::kMostRows), scratch.numbers.data());
    for (; form_ == Form::kTexts && count > 0; count -= ValueRun::kMostRows)
      texts_.Read(std::min<int64_t>(count, ValueRun::kMostRows), scratch.texts.data());
  }

  std::shared_ptr<ColumnChunk> chunk_;
  std::shared_ptr<Link<DataPage>> page_ = std::make_shared<Link<DataPage>>();
  int64_t wanted_ = 0;  // the next row to give
  int64_t row_ = 0;     // the one at which the members below stand
  Form form_ = Form::kUnread;
  HybridRuns levels_;
  ByteCursor values_;
  HybridRuns entries_;
  DeltaRuns deltas_;
  DeltaTexts texts_;
};

}  // namespace

EncodedRowGroup::EncodedRowGroup(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                 std::shared_ptr<parquet::FileMetaData> metadata, int group,
                                 WrittenTimes times)
    : file_(std::move(file)),
      metadata_(std::move(metadata)),
      group_(group),
      times_(std::move(times)) {}

Type EncodedRowGroup::TypeOf(int leaf) const {
  const parquet::SchemaDescriptor& schema = *metadata_->schema();
  const parquet::ColumnDescriptor& column = *schema.Column(leaf);
  if (!schema.GetColumnRoot(leaf)->is_primitive() || column.max_repetition_level() > 0 ||
      (!times_.leaves.empty() && times_.leaves[leaf] > WrittenTimes::Leaf::kInt96))
    return nullptr;
  // Parquet's Java library gave its chunks a wrong size until version 1.2.9.
  if (metadata_->writer_version().VersionLt(
          parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION()))
    return nullptr;
  const std::vector encodings = metadata_->RowGroup(group_)->ColumnChunk(leaf)->encodings();
  const auto has = [&](Encoding::type encoding) {
    return std::ranges::count(encodings, encoding) > 0;
  };
  // DuckDB, and Spark in pages of version 2, list no encoding for their levels, which are RLE.
  const bool has_old_levels =
      column.max_definition_level() > 0 && has(Encoding::BIT_PACKED) && !has(Encoding::RLE);
  const auto is_known = [](Encoding::type encoding) {
    return encoding <= Encoding::BYTE_STREAM_SPLIT;
  };
  return !encodings.empty() && !has_old_levels && std::ranges::all_of(encodings, is_known)
             ? TypeOfLeaf(column)
             : nullptr;
}

std::unique_ptr<EncodedColumn> EncodedRowGroup::Open(int leaf) const {
  const auto chunk = std::make_shared<ColumnChunk>(ChunkPages(file_, metadata_, group_, leaf),
                                                   *metadata_->schema()->Column(leaf), times_);
  return ColumnOf(chunk->type(), std::make_unique<PageCursor>(chunk));
}

}  // namespace zipchain
