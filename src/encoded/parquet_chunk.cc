#include "encoded/parquet_chunk.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <bit>

#include "base/bitmaps.h"
#include "base/check.h"
#include "base/error.h"
#include "encoded/dense_column.h"
#include "encoded/parquet_values.h"

namespace zipchain {
namespace {

using Encoding = parquet::Encoding;
using Physical = parquet::Type;

constexpr int64_t kPageBytes = 1 << 20;

int64_t ZstdBytes(const arrow::Buffer& page) {
  const auto codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::ZSTD));
  const Room<uint8_t> room(codec->MaxCompressedLen(page.size(), page.data()));
  return Unwrap(codec->Compress(page.size(), page.data(),
                                codec->MaxCompressedLen(page.size(), page.data()), room.data()));
}

template <typename T>
class ChunkEncoder {
 public:
  ChunkEncoder(const parquet::ColumnDescriptor& leaf, const std::vector<Array>& parts,
               const ChunkStyle& style)
      : leaf_(leaf),
        style_(style),
        in_deltas_(style.deltas && (leaf.physical_type() == Physical::INT32 ||
                                    leaf.physical_type() == Physical::INT64)),
        column_(parts, !in_deltas_ && leaf.physical_type() != Physical::BOOLEAN) {
    Invariant(leaf.max_definition_level() > 0 || column_.count == column_.rows,
              "a required column has no NULL");
  }

  ParquetChunk Encode(PagePlan& plan) {
    if (plan.chunks_left == 0 || plan.has_dictionary != column_.has_dictionary()) plan = Trial();
    --plan.chunks_left;
    chunk_.is_compressed = plan.compresses;
    // A page writer must have this, and uses it only when it is closed.
    const auto unused = parquet::ColumnChunkMetaDataBuilder::Make(style_.properties, &leaf_);
    pages_ = parquet::PageWriter::Open(
        sink_, plan.compresses ? codec() : arrow::Compression::UNCOMPRESSED, unused.get(), -1, -1,
        arrow::default_memory_pool(), false, nullptr, nullptr,
        style_.properties->page_checksum_enabled());
    if (column_.has_dictionary()) {
      const Bytes page = Filled(PlainBytes(column_.values),
                                [&](uint8_t* out) { return PutPlain(column_.values, leaf_, out); });
      chunk_.uncompressed_bytes = pages_->WriteDictionaryPage(
          {page, static_cast<int32_t>(column_.values.size()), Encoding::PLAIN});
      chunk_.dictionary_bytes = Unwrap(sink_->Tell());
    }
    for (Page page; page.row + page.rows < column_.rows;) {
      page = PageAt(page.row + page.rows, page.first + page.count, plan.rows);
      WritePage(page);
    }
    chunk_.values = column_.rows;
    chunk_.bytes = Unwrap(sink_->Finish());
    if (style_.statistics) chunk_.statistics = Statistics();
    return std::move(chunk_);
  }

 private:
  struct Page {
    int64_t row = 0;
    int64_t rows = 0;
    int64_t first = 0;  // these two are of the values, which leave out NULLs
    int64_t count = 0;
    Encoding::type encoding = Encoding::PLAIN;
    Bytes bytes;
  };

  arrow::Compression::type codec() const { return style_.properties->compression(leaf_.path()); }

  // Packed numbers seldom compress, and then zstd only costs its time at each write and read. A
  // small page makes one row cheap to read, but repeats that lie far apart no longer compress. So
  // one large page and one small page are compressed on trial.
  PagePlan Trial() const {
    constexpr int64_t kFewRows = 2048;
    constexpr int kChunksPerTrial = 8;
    // Up to 16 KiB zstd looks for shorter repeats, which is slower and gains nothing.
    constexpr int64_t kCompressedPageBytes = 17 << 10;
    constexpr int64_t kUncompressedPageBytes = 8 << 10;
    constexpr int64_t kRowsStep = 128;
    PagePlan plan{
        .rows = style_.page_rows, .has_dictionary = column_.has_dictionary(), .chunks_left = 1};
    if (codec() != arrow::Compression::ZSTD || column_.rows <= kFewRows) return plan;
    const int64_t middle = column_.rows / 2;
    const Page large =
        PageAt(middle, CountIn(0, middle), std::min(style_.page_rows, column_.rows / 4));
    const int64_t large_bytes = ZstdBytes(*large.bytes);
    // A dictionary is taken to shrink by half.
    const int64_t dictionary_saving =
        column_.has_dictionary() ? PlainBytes(column_.values) / 2 * large.rows / column_.rows : 0;
    plan.compresses = (large_bytes - dictionary_saving) * 12 < large.bytes->size() * 11;
    // A trial of NULLs alone says nothing of the values elsewhere.
    plan.compresses |= large.count * column_.rows < column_.count * large.rows / 2;
    plan.chunks_left = kChunksPerTrial;
    if (!style_.small_pages) return plan;

    const int64_t wanted = plan.compresses ? kCompressedPageBytes : kUncompressedPageBytes;
    const int64_t rows = ((wanted * large.rows / large.bytes->size() / kRowsStep) + 1) * kRowsStep;
    if (plan.compresses && rows < large.rows) {
      const Page small = PageAt(large.row, large.first, rows);
      if (ZstdBytes(*small.bytes) * large.bytes->size() * 12 >
          large_bytes * small.bytes->size() * 13)
        return plan;
    }
    plan.rows = std::min(plan.rows, rows);
    return plan;
  }

  template <typename Put>
  static Bytes Filled(int64_t most, const Put& put) {
    const Bytes bytes = AllocatePadded(most);
    return arrow::SliceBuffer(bytes, 0, put(bytes->mutable_data()) - bytes->data());
  }

  int64_t CountIn(int64_t row, int64_t rows) const {
    return column_.validity ? CountSetBits(column_.validity->data(), row, rows) : rows;
  }

  uint8_t* PutLevels(int64_t row, int64_t rows, int64_t count, uint8_t* start) const {
    uint8_t* out = start + sizeof(uint32_t);
    if (count == 0 || count == rows) {
      out = PutVarint(rows << 1, out);
      *out++ = count == 0 ? 0 : 1;
    } else {
      const int64_t bytes = (rows + 7) / 8;
      out = PutVarint((bytes << 1) | 1, out);
      out[bytes - 1] = 0;
      CopyBits(column_.validity->data(), row, rows, out, 0);
      out += bytes;
    }
    const auto length = static_cast<uint32_t>(out - start - sizeof(uint32_t));
    std::memcpy(start, &length, sizeof length);
    return out;
  }

  uint8_t* PutEntries(int64_t first, int64_t count, uint8_t* out) const {
    const int width = static_cast<int>(std::bit_width((column_.values.size() - 1) | 1));
    const uint32_t* entries = column_.entries.data() + first;
    *out++ = static_cast<uint8_t>(width);
    if (count == 0) return out;
    if (std::equal(entries + 1, entries + count, entries)) {
      out = PutVarint(count << 1, out);
      std::memcpy(out, entries, sizeof *entries);
      return out + ((width + 7) / 8);
    }
    const int64_t eights = (count + 7) / 8;
    return Pack(entries, 8 * eights, width, PutVarint((eights << 1) | 1, out));
  }

  Encoding::type EncodingOf(int64_t count) const {
    if (column_.has_dictionary()) return Encoding::RLE_DICTIONARY;
    if (in_deltas_) return Encoding::DELTA_BINARY_PACKED;
    return style_.deltas && leaf_.physical_type() == Physical::BYTE_ARRAY && count > 0
               ? Encoding::DELTA_LENGTH_BYTE_ARRAY
               : Encoding::PLAIN;
  }

  Page PageAt(int64_t row, int64_t first, int64_t most_rows) const {
    Page page{.row = row, .rows = std::min(most_rows, column_.rows - row), .first = first};
    std::span<const T> values;
    int64_t plain_bytes = 0;
    for (;; page.rows /= 2) {
      page.count = CountIn(row, page.rows);
      if (!column_.has_dictionary()) values = column_.values.subspan(first, page.count);
      plain_bytes = PlainBytes(values);
      if (page.rows == 1 || plain_bytes <= kPageBytes) break;
    }
    page.encoding = EncodingOf(page.count);
    // Beside the values: levels, entries or the headers of deltas, and a last block that is filled
    // up.
    page.bytes = Filled(plain_bytes + (5 * page.rows) + (8 * kDeltaBlock), [&](uint8_t* out) {
      if (leaf_.max_definition_level() > 0) out = PutLevels(row, page.rows, page.count, out);
      if (column_.has_dictionary()) return PutEntries(first, page.count, out);
      if (page.encoding == Encoding::PLAIN) return PutPlain(values, leaf_, out);
      if constexpr (std::is_same_v<T, int64_t>) {
        return PutDeltas(values, leaf_.physical_type() == Physical::INT32, out);
      } else {
        return PutLengthsAndTexts(values, out);
      }
    });
    return page;
  }

  void WritePage(const Page& page) {
    if (pages_->has_compressor()) pages_->Compress(*page.bytes, compressed_.get());
    const Bytes stored = pages_->has_compressor() ? compressed_ : page.bytes;
    const int64_t start = Unwrap(sink_->Tell());
    chunk_.uncompressed_bytes += pages_->WriteDataPage(
        parquet::DataPageV1(stored, static_cast<int32_t>(page.rows), page.encoding, Encoding::RLE,
                            Encoding::RLE, page.bytes->size()));
    chunk_.locations.push_back(
        {start, static_cast<int32_t>(Unwrap(sink_->Tell()) - start), page.row});
    ++chunk_.data_pages[page.encoding];
  }

  parquet::EncodedStatistics Statistics() const {
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(column_.rows - column_.count);
    const auto bounds =
        column_.count == 0 ? std::nullopt : BoundsOf(column_.values, leaf_.physical_type());
    if (!bounds) return statistics;
    const auto encoded = [&](T value) {
      if constexpr (std::is_same_v<T, int64_t>) {
        return Filled(sizeof value, [&](uint8_t* out) { return PutPlain({&value, 1}, leaf_, out); })
            ->ToString();
      } else {
        return std::string(value);
      }
    };
    statistics.set_min(encoded((*bounds)[0])).set_max(encoded((*bounds)[1]));
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    return statistics;
  }

  const parquet::ColumnDescriptor& leaf_;
  const ChunkStyle& style_;
  bool in_deltas_;
  DenseColumn<T> column_;
  std::shared_ptr<arrow::io::BufferOutputStream> sink_ =
      Unwrap(arrow::io::BufferOutputStream::Create());
  std::unique_ptr<parquet::PageWriter> pages_;
  std::shared_ptr<arrow::ResizableBuffer> compressed_ = Unwrap(arrow::AllocateResizableBuffer(0));
  ParquetChunk chunk_;
};

// Arrow writes a file of this field alone, and its chunks are cut out.
std::vector<ParquetChunk> EncodeWithArrow(const std::shared_ptr<arrow::Field>& field,
                                          std::vector<Array> parts, const ChunkStyle& style) {
  for (Array& part : parts) {
    if (field->type()->id() != arrow::Type::DICTIONARY) part = Decode(part);
  }
  const auto sink = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer =
      Unwrap(parquet::arrow::FileWriter::Open(arrow::Schema({field}), arrow::default_memory_pool(),
                                              sink, style.properties, style.of_arrow));
  Check(writer->NewRowGroup());
  Check(writer->WriteColumnChunk(std::make_shared<arrow::ChunkedArray>(std::move(parts))));
  Check(writer->Close());
  const Bytes file = Unwrap(sink->Finish());
  const auto group = writer->metadata()->RowGroup(0);
  std::vector<ParquetChunk> chunks(group->num_columns());
  for (int leaf = 0; ParquetChunk& chunk : chunks) {
    const auto written = group->ColumnChunk(leaf++);
    const int64_t start = written->has_dictionary_page() ? written->dictionary_page_offset()
                                                         : written->data_page_offset();
    chunk = {arrow::SliceBuffer(file, start, written->total_compressed_size()),
             written->num_values(), written->data_page_offset() - start,
             written->total_uncompressed_size()};
    for (const parquet::PageEncodingStats& pages : written->encoding_stats()) {
      if (pages.page_type != parquet::PageType::DICTIONARY_PAGE)
        chunk.data_pages[pages.encoding] += pages.count;
    }
    if (style.statistics && written->statistics())
      chunk.statistics = written->statistics()->Encode();
    // Arrow's bounds leave NaN out, and do not say whether there was one.
    if (written->type() == Physical::FLOAT || written->type() == Physical::DOUBLE)
      chunk.statistics = parquet::EncodedStatistics();
  }
  return chunks;
}

}  // namespace

std::vector<ParquetChunk> EncodeField(const std::shared_ptr<arrow::Field>& field,
                                      const parquet::ColumnDescriptor& first_leaf,
                                      std::vector<Array> parts, const ChunkStyle& style,
                                      PagePlan& plan) {
  const Type& type = field->type();
  if (!HasDenseForm(*type) || first_leaf.physical_type() == Physical::INT96)
    return EncodeWithArrow(field, std::move(parts), style);
  const bool is_text = arrow::is_binary_like(type->id());
  for (Array& part : parts) {
    const bool stays = is_text && part->type()->Equals(*arrow::dictionary(arrow::int32(), type)) &&
                       part->data()->dictionary->GetNullCount() == 0;
    if (!stays) part = Decode(part);
    Invariant(stays || part->type()->Equals(*type), "rows have the types of their file");
  }
  if (is_text) return {ChunkEncoder<std::string_view>(first_leaf, parts, style).Encode(plan)};
  return {ChunkEncoder<int64_t>(first_leaf, parts, style).Encode(plan)};
}

}  // namespace zipchain
