#include "encoded/parquet_reader.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/memory_plan.h"

namespace zipchain {
namespace {

parquet::ArrowReaderProperties ReaderProperties() {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  // As nanoseconds, 9999-12-31 would wrap into 1816.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  properties.set_arrow_extensions_enabled(true);  // which tell a UUID from any 16 bytes
  return properties;
}

// Arrow hashes every entry of a dictionary that it keeps, which pays only for a small one.
bool HasSmallDictionary(const parquet::ColumnChunkMetaData& chunk) {
  const auto is_plain_data = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
           pages.encoding != parquet::Encoding::RLE_DICTIONARY &&
           pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
  };
  return chunk.type() == parquet::Type::BYTE_ARRAY && chunk.has_dictionary_page() &&
         std::ranges::none_of(chunk.encoding_stats(), is_plain_data) &&
         chunk.data_page_offset() - chunk.dictionary_page_offset() < chunk.num_values() / 8;
}

int64_t LongestEntry(parquet::PageReader& pages) {
  const std::shared_ptr<parquet::Page> page = pages.NextPage();
  if (!page || page->type() != parquet::PageType::DICTIONARY_PAGE) return 0;
  int64_t longest = 0;
  uint32_t length = 0;
  for (int64_t at = 0; at + 4 <= page->size(); at += int64_t{4} + length) {
    std::memcpy(&length, page->data() + at, sizeof length);
    longest = std::max<int64_t>(longest, length);
  }
  return longest;
}

}  // namespace

std::unique_ptr<parquet::ParquetFileReader> OpenPages(
    std::shared_ptr<arrow::io::RandomAccessFile> file,
    std::shared_ptr<parquet::FileMetaData> metadata, int group) {
  parquet::ReaderProperties pages;
  // Otherwise each column is read whole before its first value.
  if (metadata->RowGroup(group)->total_compressed_size() > MemoryPlan::kLargestBatch)
    pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(std::move(file), pages, std::move(metadata));
}

RowGroupReader::RowGroupReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                               std::shared_ptr<parquet::FileMetaData> metadata, int group,
                               const std::vector<int>& fields, int64_t batch_rows,
                               bool dictionaries, arrow::TimeUnit::type int96_unit) {
  parquet::ArrowReaderProperties properties = ReaderProperties();
  properties.set_coerce_int96_timestamp_unit(int96_unit);
  properties.set_batch_size(batch_rows);
  const parquet::SchemaDescriptor& schema = *metadata->schema();
  const auto chunks = metadata->RowGroup(group);
  std::vector<int> leaves;
  for (int leaf = 0, field = -1; leaf < schema.num_columns(); ++leaf) {
    const parquet::schema::Node& root = *schema.GetColumnRoot(leaf);
    if (leaf == 0 || &root != schema.GetColumnRoot(leaf - 1)) ++field;
    if (!std::ranges::binary_search(fields, field)) continue;
    leaves.push_back(leaf);
    properties.set_read_dictionary(leaf, dictionaries && root.logical_type()->is_string() &&
                                             HasSmallDictionary(*chunks->ColumnChunk(leaf)));
  }
  file_ = Unwrap(parquet::arrow::FileReader::Make(
      arrow::default_memory_pool(), OpenPages(std::move(file), std::move(metadata), group),
      properties));
  batches_ = Unwrap(file_->GetRecordBatchReader({group}, leaves));
}

Batch RowGroupReader::Next() { return Unwrap(batches_->Next()); }

std::unique_ptr<parquet::arrow::FileReader> OpenParquet(
    std::shared_ptr<arrow::io::RandomAccessFile> file) {
  return Unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                                 parquet::ParquetFileReader::Open(std::move(file)),
                                                 ReaderProperties()));
}

std::vector<int> FirstLeaves(const parquet::SchemaDescriptor& schema) {
  std::vector<int> leaves;
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    if (leaf == 0 || schema.GetColumnRoot(leaf) != schema.GetColumnRoot(leaf - 1))
      leaves.push_back(leaf);
  }
  return leaves;
}

int64_t DecodedBytes(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                     const std::shared_ptr<parquet::FileMetaData>& metadata, int group) {
  parquet::ReaderProperties buffered;
  buffered.enable_buffered_stream();
  const auto reader = parquet::ParquetFileReader::Open(file, buffered, metadata);
  const auto pages = reader->RowGroup(group);
  int64_t bytes = 0;
  for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
    const auto chunk = pages->metadata()->ColumnChunk(leaf);
    if (chunk->type() != parquet::Type::BYTE_ARRAY) {
      const int width = metadata->schema()->Column(leaf)->type_length();
      bytes += chunk->num_values() * std::max(width, parquet::GetTypeByteSize(chunk->type()));
      continue;
    }
    int64_t text = chunk->total_uncompressed_size();
    if (const auto sizes = chunk->size_statistics();
        sizes && sizes->unencoded_byte_array_data_bytes) {
      text = *sizes->unencoded_byte_array_data_bytes;
    } else if (chunk->has_dictionary_page()) {
      text = std::max(text, chunk->num_values() * LongestEntry(*pages->GetColumnPageReader(leaf)));
    }
    bytes += text + (4 * chunk->num_values());
  }
  return bytes;
}

}  // namespace zipchain
