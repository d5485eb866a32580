#include "encoded/parquet_chunk_pages.h"

#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <parquet/metadata.h>

#include "base/error.h"
#include "base/memory_plan.h"

namespace zipchain {
namespace {

// Arrow's pool, with kPadding readable bytes after whatever it gives.
class PaddedPool final : public arrow::ProxyMemoryPool {
 public:
  PaddedPool() : ProxyMemoryPool(arrow::default_memory_pool()) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    return pool_->Allocate(size + kPadding, alignment, out);
  }
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** memory) override {
    return pool_->Reallocate(old_size + kPadding, size + kPadding, alignment, memory);
  }
  void Free(uint8_t* memory, int64_t size, int64_t alignment) override {
    pool_->Free(memory, size + kPadding, alignment);
  }

 private:
  arrow::MemoryPool* pool_ = arrow::default_memory_pool();
};

arrow::MemoryPool* ThePaddedPool() {
  // It is never destroyed, since a page may be freed while the process ends.
  static auto* pool = new PaddedPool();
  return pool;
}

}  // namespace

ChunkPages::ChunkPages(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                       std::shared_ptr<parquet::FileMetaData> metadata, int group, int leaf)
    : metadata_(std::move(metadata)),
      leaf_(*metadata_->schema()->Column(leaf)),
      properties_(ThePaddedPool()) {
  const auto of_group = metadata_->RowGroup(group);
  const auto chunk = of_group->ColumnChunk(leaf);
  codec_ = chunk->compression();
  int64_t start = chunk->data_page_offset();
  if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0)
    start = std::min(start, chunk->dictionary_page_offset());
  const int64_t size = chunk->total_compressed_size();
  if (start < 0 || size < 0 || size > Unwrap(file->GetSize()) - start)
    Malformed("a column lies beyond its file");
  properties_.set_page_checksum_verification(true);
  // A local file is read a page at a time, which then stays in the processor's cache. Any other is
  // read in few requests, as far as memory allows.
  if (dynamic_cast<arrow::io::ReadableFile*>(file.get()) != nullptr ||
      of_group->total_compressed_size() > MemoryPlan::kLargestBatch)
    properties_.enable_buffered_stream();
  stream_ = properties_.GetStream(file, start, size);
}

// Arrow's reader uses its buffer again for the next page, so each page gets a reader of its own.
ChunkPages::Page ChunkPages::Next(const std::function<bool(const parquet::DataPageStats&)>& skips) {
  // Arrow before version 3 compressed even the pages that it marked as not compressed.
  const bool always_compressed = metadata_->writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  const auto reader =
      parquet::PageReader::Open(stream_, INT64_MAX, codec_, properties_, leaf_, always_compressed);
  reader->set_data_page_filter(skips);
  const std::shared_ptr<parquet::Page> page = reader->NextPage();
  if (!page) return {};
  // A page that was not compressed may be a slice of what was read.
  const bool is_own = dynamic_cast<arrow::ResizableBuffer*>(page->buffer().get()) != nullptr;
  return {page,
          is_own && page->size() > 0 ? page->buffer() : CopyPadded(page->data(), page->size())};
}

}  // namespace zipchain
