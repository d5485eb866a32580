// Parquet and ORC files, a row group or a stripe to a piece.
#include <arrow/adapters/orc/adapter.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "base/error.h"
#include "input/input_file.h"
#include "storage/ranged.h"
#include "values/calendar.h"
#include "values/orc_tail.h"
#include "values/parquet.h"

namespace zipchain {
namespace {

using arrow::adapters::orc::ORCFileReader;

// What the libraries cannot decode is a fault of the input.
template <typename Body>
auto Decoding(const std::string& name, std::string_view format, const Body& body) {
  auto result = Guard(body);
  if (result.ok()) return std::move(result).ValueUnsafe();
  if (KindOf(result.status()) != ErrorKind::kFailed) Check(result.status());
  Refuse(name, " cannot be read as ", format, ": ", EscapeControls(result.status().message()),
         ". If it is cut short or damaged, extract it again");
}

struct Projection {
  Projection(const arrow::FieldVector& columns, const ColumnFilter& needed) {
    for (int i = 0; i < std::ssize(columns); ++i) {
      if (!needed(columns[i]->name())) continue;
      fields.push_back(i);
      names.push_back(columns[i]->name());
    }
  }

  DecodedRows Named(const Batch& rows) const {
    return {rows ? MakeBatch(names, rows->columns()) : rows};
  }

  std::vector<int> fields;
  std::vector<std::string> names;
};

int64_t BatchRows(const Context& context, int64_t rows, int64_t bytes) {
  const int64_t row_bytes = (bytes / std::max<int64_t>(rows, 1)) + 1;
  return std::clamp<int64_t>(context.memory().batch() / row_bytes, 1,
                             context.tuning().row_group_rows);
}

std::unique_ptr<ORCFileReader> OpenOrc(const InputBytes& bytes) {
  return Unwrap(ORCFileReader::Open(bytes, arrow::default_memory_pool()));
}

class Stripe {
 public:
  Stripe(InputBytes bytes, int64_t index, int64_t batch_rows,
         std::shared_ptr<const Projection> projection, bool hybrid)
      : bytes_(std::move(bytes)),
        index_(index),
        batch_rows_(batch_rows),
        projection_(std::move(projection)),
        hybrid_(hybrid) {}

  DecodedRows Next(const std::string& file) {
    const bool is_first = !batches_;
    if (is_first) reader_ = OpenOrc(bytes_);
    const auto next = [&]() -> arrow::Result<Batch> {
      if (is_first) {
        ARROW_ASSIGN_OR_RAISE(batches_, Read(projection_->fields));
      }
      return batches_->Next();
    };
    auto rows = next();
    if (is_first && rows.status().message().find("/GMT") != std::string::npos) {
      batches_.reset();
      MoveToUtc();
      rows = next();
    }
    if (!rows.ok()) BlameTimestamps(file);
    return projection_->Named(WrittenTimes{hybrid_}.Mend(Unwrap(rows), projection_->fields));
  }

 private:
  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> Read(const std::vector<int>& fields) {
    const Schema schema = Unwrap(reader_->ReadSchema());
    std::vector<std::string> names;
    for (const int field : fields) names.push_back(schema->field(field)->name());
    return reader_->GetStripeReader(index_, batch_rows_, names);
  }

  void MoveToUtc() {
    const auto stripe = reader_->GetStripeInformation(index_);
    const int64_t end = stripe.offset + stripe.length;
    const std::string tail = TailInUtc(*reader_, std::exchange(index_, 0));
    reader_ = OpenOrc(RangedFile(
        end + std::ssize(tail), [file = bytes_, end, tail](int64_t offset, int64_t bytes) {
          std::string read =
              offset < end ? Unwrap(file->ReadAt(offset, std::min(bytes, end - offset)))->ToString()
                           : "";
          read.append(tail, std::max<int64_t>(offset - end, 0), bytes - read.size());
          return arrow::Buffer::FromString(std::move(read));
        }));
  }

  // Arrow reads ORC's timestamps as nanoseconds, and its error does not name the column.
  void BlameTimestamps(const std::string& file) {
    for (size_t i = 0; i < projection_->fields.size(); ++i) {
      const auto column = Unwrap(Read({projection_->fields[i]}));
      if (TypeName(*StoredType(column->schema()->field(0)->type())).find("timestamp") ==
          std::string::npos)
        continue;
      const auto all = column->ToRecordBatches();
      if (all.ok()) continue;
      Refuse(file, ", column ", Quoted(projection_->names[i]), ": ",
             EscapeControls(all.status().message()),
             ". Timestamps outside the years 1677 to 2262 cannot be read from ORC; extract the "
             "column as text, or the file as Parquet");
    }
  }

  InputBytes bytes_;
  int64_t index_;
  int64_t batch_rows_;
  std::shared_ptr<const Projection> projection_;
  std::unique_ptr<ORCFileReader> reader_;
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  bool hybrid_;
};

}  // namespace

InputFile OpenParquetInput(const Context& context, const FileBytes& file, const Input& input) {
  InputFile opened{.name = file.name};
  const bool has_rows = Decoding(file.name, "Parquet", [&] {
    const auto reader = OpenParquet(file.open());
    Schema schema;
    Check(reader->GetSchema(&schema));
    opened.columns = schema->fields();
    return reader->parquet_reader()->metadata()->num_rows() > 0;
  });
  // pandas saves an index that has no name as last columns.
  while (!opened.columns.empty() && opened.columns.back()->name().starts_with("__index_level_"))
    opened.columns.pop_back();
  if (!has_rows || opened.columns.empty()) return opened;
  NameColumns(opened, input.columns);
  opened.read = [context, file, columns = opened.columns,
                 zone = input.time_zone](const ColumnFilter& needed) -> InputPieces {
    const InputBytes bytes = file.open();
    const auto metadata =
        Decoding(file.name, "Parquet", [&] { return parquet::ReadMetaData(bytes); });
    const auto projection = std::make_shared<const Projection>(columns, needed);
    return [=, times = WrittenTimes::Of(*metadata, zone),
            next_group = 0]() mutable -> std::optional<InputPiece> {
      if (next_group == metadata->num_row_groups()) return std::nullopt;
      const int group = next_group++;
      const int64_t count = metadata->RowGroup(group)->num_rows();

      return InputPiece{count, 1.0 / metadata->num_row_groups(),
                        [=, reader = std::shared_ptr<RowGroupReader>()]() mutable {
                          return Decoding(file.name, "Parquet", [&] {
                            if (!reader) {
                              const int64_t rows =
                                  BatchRows(context, count, DecodedBytes(bytes, metadata, group));
                              reader = std::make_shared<RowGroupReader>(
                                  bytes, metadata, group, projection->fields, rows, true);
                            }
                            const Batch next = reader->Next();
                            return projection->Named(times.Mend(next, projection->fields));
                          });
                        }};
    };
  };
  return opened;
}

InputFile OpenOrcInput(const Context& context, const FileBytes& file, const Input& input) {
  InputFile opened{.name = file.name};
  const bool has_rows = Decoding(file.name, "ORC", [&] {
    const auto reader = OpenOrc(file.open());
    opened.columns = Unwrap(reader->ReadSchema())->fields();
    return reader->NumberOfRows() > 0;
  });
  if (!has_rows || opened.columns.empty()) return opened;
  NameColumns(opened, input.columns);
  opened.read = [context, file,
                 columns = opened.columns](const ColumnFilter& needed) -> InputPieces {
    const InputBytes bytes = file.open();
    const std::shared_ptr reader = Decoding(file.name, "ORC", [&] { return OpenOrc(bytes); });
    const auto projection = std::make_shared<const Projection>(columns, needed);
    return [=, tail = OrcTail::Of(*reader),
            index = int64_t{0}]() mutable -> std::optional<InputPiece> {
      if (index == reader->NumberOfStripes()) return std::nullopt;
      const auto info = reader->GetStripeInformation(index);
      // The library holds each batch twice. A stripe's own length is of compressed bytes.
      const int64_t rows =
          std::min(BatchRows(context, reader->NumberOfRows(), 2 * tail.decoded_bytes),
                   BatchRows(context, info.num_rows, 6 * info.length));
      const auto stripe =
          std::make_shared<Stripe>(bytes, index++, rows, projection, tail.hybrid_calendar);
      return InputPiece{info.num_rows, 1.0 / static_cast<double>(reader->NumberOfStripes()),
                        [stripe, name = file.name] {
                          return Decoding(name, "ORC", [&] { return stripe->Next(name); });
                        }};
    };
  };
  return opened;
}

}  // namespace zipchain
