#include "table/span_writer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "values/parquet.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

constexpr int64_t kBlock = int64_t{1} << 14;

std::shared_ptr<parquet::WriterProperties> PropertiesFor(const arrow::RecordBatch& sample) {
  parquet::WriterProperties::Builder properties;
  properties.compression(parquet::Compression::ZSTD)
      ->disable_dictionary()
      ->disable_statistics()
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_store_decimal_as_integer();
  for (int i = 0; i < sample.num_columns(); ++i) {
    const std::string& name = sample.column_name(i);
    // Parquet would take a.b for the field b of a struct a, too.
    if (name.find('.') != std::string::npos) continue;
    const arrow::DataType& type = *sample.column(i)->type();
    const bool is_number = arrow::is_integer(type.id()) || arrow::is_temporal(type.id()) ||
                           (arrow::is_decimal(type.id()) &&
                            static_cast<const arrow::DecimalType&>(type).precision() <= 18);
    if (is_number) {
      properties.encoding(name, parquet::Encoding::DELTA_BINARY_PACKED);
    } else if (type.id() != arrow::Type::BOOL && HasFewValues(sample.column(i))) {
      properties.enable_dictionary(name);
    }
  }
  for (const char* name : kSpanColumns) properties.enable_statistics(name);
  return properties.build();
}

arrow::Schema SchemaOf(const std::vector<Column>& columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) {
    fields.push_back(
        arrow::field(column.name, column.type,
                     arrow::key_value_metadata({"PARQUET:field_id"}, {Cat(column.id)})));
  }
  for (const char* name : kSpanColumns) fields.push_back(arrow::field(name, arrow::int64(), false));
  return arrow::Schema(fields);
}

Batch InRowOrder(const Batch& versions, const std::vector<Span>& spans) {
  if (std::ranges::is_sorted(spans)) return versions;
  std::vector<int32_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t i) { return spans[i]; });
  return Take(versions, order);
}

}  // namespace

class SpanWriter::File {
 public:
  File(StagedFiles& staging, const std::vector<Column>& columns, const arrow::RecordBatch& sample)
      : out_(std::make_shared<SealedWriter>(
            staging.storage(), staging.NewName(columns.empty() ? "ends" : "rows", ".parquet"),
            kBlock)),
        writer_(Unwrap(parquet::arrow::FileWriter::Open(
            SchemaOf(columns), arrow::default_memory_pool(), out_, PropertiesFor(sample)))) {}

  int64_t groups() const { return groups_; }

  void WriteGroup(const Batch& versions) {
    const std::vector<Span> spans = SpansOf(*versions);
    for (const Span& span : spans) {
      file_.rows.Include(span.row);
      if (span.empty()) continue;
      file_.starts.Include(span.start);
      file_.ends.Include(span.end);
    }
    file_.count += std::ssize(spans);
    ++groups_;
    const Batch sorted = InRowOrder(versions, spans);
    Check(writer_->NewRowGroup());
    for (const Array& column : sorted->columns()) Check(writer_->WriteColumnChunk(*column));
  }

  SpanFile Finish() {
    // Each column was closed as it was written, so only the footer is still to come.
    out_->EndBody();
    Check(writer_->Close());
    static_cast<FileRef&>(file_) = out_->Finish();
    file_.bounded = true;
    return file_;
  }

 private:
  std::shared_ptr<SealedWriter> out_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  SpanFile file_;
  int64_t groups_ = 0;
};

SpanWriter::SpanWriter(const Context& context, StagedFiles& staging, std::vector<Column> columns)
    : staging_(staging),
      columns_(std::move(columns)),
      group_rows_(context.tuning().row_group_rows),
      group_bytes_(context.memory().batch()),
      file_groups_(columns_.empty() ? INT64_MAX : context.tuning().file_row_groups) {}

SpanWriter::SpanWriter(SpanWriter&& other) noexcept = default;
SpanWriter::~SpanWriter() = default;

void SpanWriter::Add(const Batch& versions) {
  for (int64_t done = 0; done < versions->num_rows();) {
    const Batch part = FirstBytes(versions->Slice(done, group_rows_ - pending_rows_), group_bytes_);
    done += part->num_rows();
    pending_.push_back(part);
    pending_rows_ += part->num_rows();
    pending_bytes_ += BytesOf(*part);
    // A batch that nearly fills a group is written as it is, which saves a copy.
    if (pending_rows_ * 4 >= group_rows_ * 3 || pending_bytes_ >= group_bytes_) WriteGroup();
  }
}

void SpanWriter::WriteGroup() {
  const Batch group = Concatenate(std::exchange(pending_, {}));
  pending_rows_ = pending_bytes_ = 0;
  if (!file_) file_ = std::make_unique<File>(staging_, columns_, *group);
  file_->WriteGroup(group);
  if (file_->groups() == file_groups_) files_.push_back(std::exchange(file_, nullptr)->Finish());
}

std::vector<SpanFile> SpanWriter::Finish() {
  if (!pending_.empty()) WriteGroup();
  if (file_) files_.push_back(std::exchange(file_, nullptr)->Finish());
  return std::exchange(files_, {});
}

RowsWriter::RowsWriter(const Context& context, StagedFiles& staging,
                       const std::vector<Column>& columns) {
  for (int i = 0; i < context.threads(); ++i) writers_.emplace_back(context, staging, columns);
}

std::vector<SpanFile> RowsWriter::Finish() {
  std::vector<SpanFile> files;
  for (SpanWriter& writer : writers_) Append(files, writer.Finish());
  std::ranges::sort(files, {}, [](const SpanFile& file) { return file.rows.least; });
  return files;
}

}  // namespace zipchain
