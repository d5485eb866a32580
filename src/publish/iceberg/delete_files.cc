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

// Notes in each of `files` the positions that `dead` gives for it, of which there must be some.
DeleteFile WriteDeleteFile(Draft& draft, std::vector<DataFile*> files,
                           const std::function<std::vector<int64_t>(const DataFile&)>& dead) {
  std::ranges::sort(files, {}, &DataFile::name);
  DeleteFile written{
      {.name = draft.staged.NewName("data", ".deletes.parquet"), .added = draft.snapshot}};
  const arrow::Schema schema({FieldWithId("file_path", arrow::utf8(), kPathField, false),
                              FieldWithId("pos", arrow::int64(), kPositionField, false)});
  const OutputBytes out = draft.files->Create(written.name);
  const auto writer = Unwrap(parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(),
                                                              out, DeleteProperties()));
  for (int group = 0; DataFile* file : files) {
    const Array positions = FromNumbers(dead(*file), arrow::int64());
    const Array zeros = FromNumbers(std::vector<int64_t>(positions->length()), arrow::int32());
    Check(writer->NewRowGroup());
    Check(writer->WriteColumnChunk(
        *Unwrap(arrow::DictionaryArray::FromArrays(zeros, FromTexts({draft.Uri(file->name)})))));
    Check(writer->WriteColumnChunk(*positions));
    file->deletes.push_back({written.name, group++, positions->length()});
    written.rows += positions->length();
  }
  Check(writer->Close());
  written.bytes = Unwrap(out->Tell());
  Check(out->Close());
  // Readers match these against whole paths, so they must not be cut short.
  written.metrics = {
      {kPathField, 0, draft.Uri(files.front()->name), draft.Uri(files.back()->name)}};
  return written;
}

// The delete files that list rows of a data file that is leaving, or has left.
std::set<std::string> DanglingDeletes(const MirroredFiles& files, const std::set<size_t>& leaving) {
  std::map<std::string, int64_t> in_use;
  for (size_t i = 0; i < files.data.size(); ++i) {
    for (const DeadRows& dead : files.data[i].deletes)
      in_use[dead.file] += leaving.contains(i) ? 0 : dead.count;
  }
  std::set<std::string> dangling;
  for (const DeleteFile& file : files.deletes) {
    if (in_use[file.name] < file.rows) dangling.insert(file.name);
  }
  return dangling;
}

}  // namespace

std::vector<int64_t> ReadDeadPositions(const Draft& draft, std::span<const DeadRows> stretches) {
  std::vector<int64_t> positions;
  for (const DeadRows& dead : stretches) {
    const InputBytes bytes = draft.files->Open(dead.file, Access::kBulk);
    const Batch group =
        RowGroupReader(bytes, parquet::ReadMetaData(bytes), dead.group, {1}, dead.count, false)
            .Next();
    Append(positions, ToNumbers(*group->column(0)));
  }
  std::ranges::sort(positions);
  return positions;
}

// A publish writes one delete file. It takes over what is still of use in the dangling ones, so
// that a snapshot's totals are exact. After many publishes, one file for each data file replaces
// those.
void WriteDeletes(Draft& draft, const Removals& removals, MirroredFiles& files) {
  const auto dead_with = [&](size_t file, std::span<const DeadRows> earlier) {
    std::vector<int64_t> positions;
    std::ranges::merge(ReadDeadPositions(draft, earlier), removals.newly_dead(file),
                       std::back_inserter(positions));
    return positions;
  };
  const std::set<std::string> dangling = DanglingDeletes(files, removals.leaving);
  std::set<std::string> unmerged;
  int publishes = 1;
  int carried = 0;
  for (const DeleteFile& file : files.deletes) {
    if (file.merged) continue;
    unmerged.insert(file.name);
    publishes += 1 + file.carried;
    if (dangling.contains(file.name)) carried += 1 + file.carried;
  }
  const bool merges = publishes >= draft.context.tuning().published_folds;

  std::vector<DataFile*> touched;
  std::map<size_t, std::vector<DeadRows>> taken_over;
  for (size_t i = 0; i < files.data.size(); ++i) {
    DataFile& file = files.data[i];
    const auto is_replaced = [&](const DeadRows& dead) {
      return (merges ? unmerged : dangling).contains(dead.file);
    };
    if (removals.leaving.contains(i) ||
        (std::ranges::none_of(file.deletes, is_replaced) && removals.newly_dead(i).empty()))
      continue;
    if (merges) {
      const std::vector<int64_t> dead = dead_with(i, std::exchange(file.deletes, {}));
      files.deletes.push_back(
          WriteDeleteFile(draft, {&file}, [&](const DataFile&) { return std::vector(dead); }));
      files.deletes.back().merged = true;
    } else {
      std::ranges::copy_if(file.deletes, std::back_inserter(taken_over[i]), is_replaced);
      std::erase_if(file.deletes, is_replaced);
      touched.push_back(&file);
    }
  }
  if (touched.empty()) return;
  files.deletes.push_back(WriteDeleteFile(draft, touched, [&](const DataFile& file) {
    const size_t i = &file - files.data.data();
    return dead_with(i, taken_over[i]);
  }));
  files.deletes.back().carried = carried;
}

}  // namespace zipchain::iceberg
