#include "encoded/parquet_file.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_writer.h>

#include "base/error.h"
#include "base/parallel.h"
#include "encoded/parquet_chunk.h"
#include "encoded/parquet_reader.h"

namespace zipchain {
namespace {

std::shared_ptr<parquet::WriterProperties> PropertiesOf(const ParquetStyle& style,
                                                        arrow::Compression::type codec) {
  parquet::WriterProperties::Builder properties;
  properties.compression(codec)
      ->data_page_version(parquet::ParquetDataPageVersion::V1)
      ->disable_dictionary()
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  if (style.decimals_as_integers) properties.enable_store_decimal_as_integer();
  if (style.page_checksums) properties.enable_page_checksum();
  return properties.build();
}

// A column of a row group, and the arrays that it was encoded from. It does not keep those alive.
struct EncodedField {
  bool IsOf(const std::vector<Array>& arrays) const {
    return std::ranges::equal(parts, arrays, [](const auto& part, const Array& array) {
      return part.lock() == array->data();
    });
  }

  std::vector<ParquetChunk> chunks;
  std::vector<std::weak_ptr<arrow::ArrayData>> parts;
};

}  // namespace

struct ParquetFileWriter::State {
  OutputBytes out;
  Schema schema;
  ParquetStyle style;
  std::shared_ptr<parquet::WriterProperties> properties;
  std::shared_ptr<parquet::ArrowWriterProperties> of_arrow;
  std::shared_ptr<parquet::SchemaDescriptor> leaves;
  std::vector<int> first_leaves;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer;
  // Arrow's footer takes each chunk's codec from these, so they are changed from chunk to chunk.
  std::shared_ptr<parquet::WriterProperties> of_footer;
  std::shared_ptr<parquet::WriterProperties> uncompressed;
  std::vector<PagePlan> plans;  // of each field
  std::shared_ptr<arrow::io::BufferOutputStream> indexes =
      Unwrap(arrow::io::BufferOutputStream::Create());
  parquet::IndexLocations index_locations;  // within `indexes`
  int32_t groups = 0;
  int64_t position = 0;
  int64_t pending_rows = 0;
  std::vector<EncodedField> pending;

  void Write(const void* bytes, int64_t size) {
    Check(out->Write(bytes, size));
    position += size;
  }

  void WriteChunk(ParquetChunk& chunk, parquet::ColumnChunkMetaDataBuilder& described) {
    const bool has_dictionary = chunk.dictionary_bytes > 0;
    std::map<parquet::Encoding::type, int32_t> dictionary_pages;
    if (has_dictionary) dictionary_pages[parquet::Encoding::PLAIN] = 1;
    chunk.statistics.ApplyStatSizeLimits(style.longest_bound);
    chunk.statistics.set_is_signed(described.descr()->sort_order() == parquet::SortOrder::SIGNED);
    if (chunk.statistics.is_set()) described.SetStatistics(chunk.statistics);
    described.Finish(chunk.values, has_dictionary ? position : 0, -1,
                     position + chunk.dictionary_bytes, chunk.bytes->size(),
                     chunk.uncompressed_bytes, has_dictionary, false, dictionary_pages,
                     chunk.data_pages);
    Write(chunk.bytes->data(), chunk.bytes->size());
  }

  // For the chunk that is written next.
  void AddOffsetIndex(const ParquetChunk& chunk, int32_t leaf) {
    const auto index = parquet::OffsetIndexBuilder::Make();
    for (const parquet::PageLocation& page : chunk.locations)
      index->AddPage(page.offset, page.compressed_page_size, page.first_row_index);
    index->Finish(position);
    const int64_t start = Unwrap(indexes->Tell());
    index->WriteTo(indexes.get());
    index_locations.push_back(
        {{groups, leaf}, {start, static_cast<int32_t>(Unwrap(indexes->Tell()) - start)}});
  }

  void WriteOffsetIndexes() {
    if (index_locations.empty()) return;
    // A sealed file has put its checksums after the pages, which `position` does not count.
    const int64_t start = Unwrap(out->Tell());
    for (auto& [chunk, location] : index_locations) location.offset += start;
    footer->SetIndexLocations(parquet::IndexKind::kOffsetIndex, index_locations);
    const Bytes bytes = Unwrap(indexes->Finish());
    Write(bytes->data(), bytes->size());
  }

  void WritePending() {
    if (pending.empty()) return;
    parquet::RowGroupMetaDataBuilder& group = *footer->AppendRowGroup();
    group.set_num_rows(pending_rows);
    int64_t bytes = 0;
    for (int32_t leaf = 0; EncodedField& field : std::exchange(pending, {})) {
      for (ParquetChunk& chunk : field.chunks) {
        if (style.offset_index && !chunk.locations.empty()) AddOffsetIndex(chunk, leaf);
        ++leaf;
        *of_footer = chunk.is_compressed ? *properties : *uncompressed;
        WriteChunk(chunk, *group.NextColumnChunk());
        bytes += chunk.uncompressed_bytes;
      }
    }
    group.Finish(bytes);
    ++groups;
  }
};

ParquetFileWriter::ParquetFileWriter(OutputBytes out, Schema schema, const ParquetStyle& style)
    : state_(std::make_unique<State>(State{std::move(out), std::move(schema), style})) {
  State& file = *state_;
  file.properties = PropertiesOf(style, style.codec);
  file.uncompressed = PropertiesOf(style, arrow::Compression::UNCOMPRESSED);
  file.of_footer = PropertiesOf(style, style.codec);
  file.plans.resize(file.schema->num_fields());
  parquet::ArrowWriterProperties::Builder of_arrow;
  if (style.int96_times) of_arrow.enable_deprecated_int96_timestamps();
  file.of_arrow = of_arrow.build();
  Check(parquet::arrow::ToParquetSchema(file.schema.get(), *file.properties, *file.of_arrow,
                                        &file.leaves));
  file.first_leaves = FirstLeaves(*file.leaves);
  file.footer = parquet::FileMetaDataBuilder::Make(file.leaves.get(), file.of_footer);

  file.Write(parquet::kParquetMagic, sizeof parquet::kParquetMagic);
}

ParquetFileWriter::~ParquetFileWriter() = default;

void ParquetFileWriter::WriteGroup(const Context& context, const std::vector<Batch>& batches) {
  State& file = *state_;
  std::vector<EncodedField> fields(file.schema->num_fields());
  std::vector<std::vector<Array>> parts(fields.size());
  for (int field = 0; field < std::ssize(fields); ++field) {
    for (const Batch& batch : batches) parts[field].push_back(batch->column(field));
    // With --every, the same arrays come again for each day, and only the date differs.
    if (!file.pending.empty() && file.pending[field].IsOf(parts[field]))
      fields[field] = file.pending[field];
  }
  const auto encode = [&](int field) {
    if (!fields[field].parts.empty()) return;
    for (const Array& part : parts[field]) fields[field].parts.emplace_back(part->data());
    fields[field].chunks = EncodeField(
        file.schema->field(field), *file.leaves->Column(file.first_leaves.at(field)),
        std::move(parts[field]),
        {file.properties, file.of_arrow, file.style.deltas, file.style.offset_index,
         file.style.bounds_nested_values || file.schema->field(field)->type()->num_fields() == 0,
         context.tuning().page_rows},
        file.plans[field]);
  };
  // One thread writes the last group while the others begin on this one.
  ForEachParallel(context, Counter(std::ssize(fields) + 1), [&](int /*worker*/, int64_t step) {
    step == 0 ? file.WritePending() : encode(static_cast<int>(step - 1));
  });
  file.pending = std::move(fields);
  file.pending_rows = 0;
  for (const Batch& batch : batches) file.pending_rows += batch->num_rows();
  if (context.threads() == 1) file.WritePending();
}

void ParquetFileWriter::Flush() { state_->WritePending(); }

std::shared_ptr<parquet::FileMetaData> ParquetFileWriter::Finish(
    const std::shared_ptr<const arrow::KeyValueMetadata>& notes) {
  Flush();
  state_->WriteOffsetIndexes();
  std::shared_ptr footer = state_->footer->Finish(notes);
  const std::string bytes = footer->SerializeToString();
  const auto size = static_cast<uint32_t>(bytes.size());
  state_->Write(bytes.data(), size);
  state_->Write(&size, sizeof size);
  state_->Write(parquet::kParquetMagic, sizeof parquet::kParquetMagic);
  return footer;
}

}  // namespace zipchain
