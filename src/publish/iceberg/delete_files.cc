#include "publish/iceberg/delete_files.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>

#include "base/error.h"
#include "encoded/parquet_reader.h"
#include "publish/iceberg/schema.h"

namespace zipchain::iceberg {
namespace {

constexpr int kPathField = 2147483546;
constexpr int kPositionField = 2147483545;

std::shared_ptr<parquet::WriterProperties> DeleteProperties() {
  return parquet::WriterProperties::Builder()
      .compression(parquet::Compression::ZSTD)
      ->data_page_version(parquet::ParquetDataPageVersion::V1)
      ->disable_dictionary("pos")
      ->disable_write_page_index()
      ->build();
}

}  // namespace

std::vector<int64_t> ReadDeadPositions(const Draft& draft, std::span<const DeadRows> stretches) {
  std::vector<int64_t> positions;
  for (const DeadRows& dead : stretches) {
    const InputBytes bytes = draft.folder.files->Open(dead.file, Access::kBulk);
    const Batch group =
        RowGroupReader(bytes, parquet::ReadMetaData(bytes), dead.group, {1}, dead.count, false)
            .Next();
    Append(positions, ToNumbers(*group->column(0)));
  }
  std::ranges::sort(positions);
  return positions;
}

DeleteFile WriteDeleteFile(Draft& draft, std::vector<DataFile*> files,
                           const std::function<std::vector<int64_t>(const DataFile&)>& dead) {
  std::ranges::sort(files, {}, &DataFile::name);
  DeleteFile written{
      {.name = draft.staged.NewName("data", ".deletes.parquet"), .added = draft.snapshot}};
  const arrow::Schema schema({FieldWithId("file_path", arrow::utf8(), kPathField, false),
                              FieldWithId("pos", arrow::int64(), kPositionField, false)});
  const OutputBytes out = draft.folder.files->Create(written.name);
  const auto writer = Unwrap(parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(),
                                                              out, DeleteProperties()));
  for (int group = 0; DataFile* file : files) {
    const Array positions = FromNumbers(dead(*file), arrow::int64());
    const Array zeros = FromNumbers(std::vector<int64_t>(positions->length()), arrow::int32());
    Check(writer->NewRowGroup());
    Check(writer->WriteColumnChunk(*Unwrap(
        arrow::DictionaryArray::FromArrays(zeros, FromTexts({draft.folder.Uri(file->name)})))));
    Check(writer->WriteColumnChunk(*positions));
    file->deletes.push_back({written.name, group++, positions->length()});
    written.rows += positions->length();
  }
  Check(writer->Close());
  written.bytes = Unwrap(out->Tell());
  Check(out->Close());
  // Readers match these against whole paths, so they must not be cut short.
  written.metrics = {
      {kPathField, 0, draft.folder.Uri(files.front()->name), draft.folder.Uri(files.back()->name)}};
  return written;
}

}  // namespace zipchain::iceberg
