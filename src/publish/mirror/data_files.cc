#include "publish/mirror/data_files.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>

#include <numeric>

#include "encoded/parquet_reader.h"
#include "output/file_writer.h"
#include "table/rows/hidden_columns.h"
#include "table/rows/rows_file_writer.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

struct ShownVersions {
  Batch rows;  // or null
  std::vector<RowInterval> intervals;
};

class DataWriter {
 public:
  DataWriter(Draft& draft, const MirrorFormat& format, Schema schema)
      : draft_(draft),
        format_(format),
        schema_(std::move(schema)),
        positions_(draft.context, draft.staged_positions, PositionColumns()) {}

  // Ends with a file of its own.
  void Write(bool open, Tasks<ShownVersions> tasks) {
    Pipeline batches(draft_.context, std::move(tasks));
    while (const auto batch = batches.Next()) {
      if (batch->rows) Add(open, *batch);
    }
    Close();
  }

  std::vector<DataFile> files() && { return std::move(files_); }

 private:
  void Add(bool open, const ShownVersions& versions) {
    constexpr int64_t kFileBytes = int64_t{256} << 20;
    if (!writer_) {
      files_.push_back(
          {{.name = draft_.staged.NewName(kDataFolder, ".parquet"), .added = draft_.snapshot},
           open,
           !open});
      out_ = draft_.files->Create(files_.back().name);
      writer_ = format_.open_writer(draft_, out_, schema_, files_.back());
    }
    std::vector<int64_t> positions(versions.intervals.size());
    std::iota(positions.begin(), positions.end(), files_.back().rows);
    positions_.Add(WithIntervals(PositionColumns(),
                                 {FromNumbers(std::move(positions), arrow::int64())},
                                 versions.intervals));
    writer_->Add(versions.rows);
    files_.back().rows += versions.rows->num_rows();
    if (files_.back().rows >= draft_.context.tuning().published_rows ||
        Unwrap(out_->Tell()) >= kFileBytes)
      Close();
  }

  void Close() {
    if (!writer_) return;
    std::exchange(writer_, nullptr)->Finish();
    files_.back().bytes = Unwrap(out_->Tell());
    Check(out_->Close());
    files_.back().positions = positions_.Finish();
  }

  Draft& draft_;
  const MirrorFormat& format_;
  Schema schema_;
  RowsFileWriter positions_;
  OutputBytes out_;
  std::unique_ptr<FileWriter> writer_;
  std::vector<DataFile> files_;
};

bool HasFieldsOf(const parquet::FileMetaData& footer, const arrow::Schema& schema) {
  const parquet::schema::GroupNode& root = *footer.schema()->group_node();
  if (root.field_count() != schema.num_fields()) return false;
  for (int i = 0; i < root.field_count(); ++i) {
    if (Cat(root.field(i)->field_id()) !=
        Unwrap(schema.field(i)->metadata()->Get("PARQUET:field_id")))
      return false;
  }
  return true;
}

// Gives null if the row group has other types.
Batch ReadShown(const InputBytes& bytes, const std::shared_ptr<parquet::FileMetaData>& footer,
                int group, const arrow::Schema& shown) {
  std::vector<int> fields(shown.num_fields());
  std::iota(fields.begin(), fields.end(), 0);
  const int64_t count = footer->RowGroup(group)->num_rows();
  const Batch rows = RowGroupReader(bytes, footer, group, fields, count, false).Next();
  const auto has_type = [&](int field) {
    return rows->column(field)->type()->Equals(*shown.field(field)->type());
  };
  return rows && rows->num_rows() == count && std::ranges::all_of(fields, has_type) ? rows
                                                                                    : nullptr;
}

}  // namespace

DataFilesWriter::DataFilesWriter(Draft& draft, const MirrorFormat& format,
                                 const ShapePresenter& presenter, Schema schema)
    : draft_(draft),
      format_(format),
      presenter_(presenter),
      schema_(std::move(schema)),
      closed_(draft.context) {
  for (const auto& field : schema_->fields()) names_.push_back({.name = field->name()});
}

void DataFilesWriter::AddClosed(const Batch& shown, std::span<const RowInterval> intervals) {
  const Batch versions = WithIntervals(names_, shown->columns(), intervals);
  closed_.Add(versions, SortKeys({ColumnOf(*versions, HiddenColumn::kEnd),
                                  ColumnOf(*versions, HiddenColumn::kRow)}));
}

std::vector<RowInterval> DataFilesWriter::Copy(const DataFile& file,
                                               std::span<const PlacedVersion> versions) {
  if (file.open || !file.checksummed || versions.empty()) return WithoutPositions(versions);
  InputBytes bytes;
  std::shared_ptr<parquet::FileMetaData> footer;
  const auto is_usable = [&] {
    bytes = draft_.files->Open(file.name, Access::kBulk);
    footer = parquet::ReadMetaData(bytes);
    return footer->num_rows() == file.rows && HasFieldsOf(*footer, *schema_);
  };
  if (!Guard(is_usable).ValueOr(false)) return WithoutPositions(versions);

  int64_t first = 0;
  for (int group = 0; group < footer->num_row_groups() && !versions.empty(); ++group) {
    const int64_t end = first + footer->RowGroup(group)->num_rows();
    std::vector<int32_t> places;
    for (size_t i = 0; i < versions.size() && versions[i].position < end; ++i)
      places.push_back(static_cast<int32_t>(versions[i].position - first));
    first = end;
    if (places.empty()) continue;
    const Batch rows = Guard([&] {
                         return ReadShown(bytes, footer, group, *presenter_.schema());
                       }).ValueOr(nullptr);
    if (!rows) break;
    AddClosed(Take(rows, places), WithoutPositions(versions.first(places.size())));
    versions = versions.subspan(places.size());
  }
  return WithoutPositions(versions);
}

std::vector<DataFile> DataFilesWriter::Write(const Tasks<Batch>& versions) && {
  DataWriter writer(draft_, format_, schema_);
  writer.Write(true, Then(versions, [&](const Batch& batch) {
                 if (!batch) return ShownVersions();
                 std::vector<int32_t> open;
                 std::vector<int32_t> others;
                 for (int32_t i = 0;
                      const Instant end : ToNumbers(*ColumnOf(*batch, HiddenColumn::kEnd)))
                   (end == kOpenEnd ? open : others).push_back(i++);
                 if (!others.empty()) {
                   const Batch closed = Take(batch, others);
                   AddClosed(presenter_.Show(*closed), IntervalsOf(*closed));
                 }
                 if (open.empty()) return ShownVersions();
                 const Batch taken = Take(batch, open);
                 return ShownVersions{presenter_.Show(*taken), IntervalsOf(*taken)};
               }));
  writer.Write(false, Then(Then(closed_.Finish(), WithoutKeys), [&](const Batch& batch) {
                 return ShownVersions{MakeBatch(schema_->field_names(), ValuesOf(*batch)),
                                      IntervalsOf(*batch)};
               }));
  return std::move(writer).files();
}

}  // namespace zipchain
