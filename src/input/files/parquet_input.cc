#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/file_reader.h>

#include "base/parallel.h"
#include "encoded/parquet_column.h"
#include "encoded/parquet_reader.h"
#include "input/files/columnar.h"
#include "input/formats.h"

namespace zipchain {
namespace {

constexpr std::string_view kParquet = "Parquet";

// One reading of a file.
struct ParquetReading {
  Context context;
  InputUnit file;
  ColumnChoice choice;
  InputBytes bytes;
  std::shared_ptr<parquet::FileMetaData> metadata;
  WrittenTimes times;
};

// Opens its group only on the thread that reads it.
class GroupPiece {
 public:
  GroupPiece(std::shared_ptr<const ParquetReading> reading, int group)
      : reading_(std::move(reading)), group_(group) {}

  DecodedRows Next() {
    return Decoding(reading_->file.name, kParquet, [&] {
      if (readers_.empty()) Open(*reading_);
      return projection_->Complete(reading_->times.Mend(
          Decode(), projection_->fields(), nanoseconds_ ? nanoseconds_->Next() : nullptr));
    });
  }

 private:
  void Open(const ParquetReading& of) {
    const EncodedRowGroup pages(of.bytes, of.metadata, group_, of.times);
    const std::vector<int> leaves = FirstLeaves(*of.metadata->schema());
    projection_ = std::make_unique<Projection>(
        of.file, kParquet, of.choice,
        Projection::Encoded{[&](int field) {
                              const Type stored = of.choice.hash_as(of.file.columns[field]->name());
                              const bool loses_digits =
                                  of.times.HasInt96(field) && !stored->Equals(*TimestampType());
                              return loses_digits ? nullptr : pages.TypeOf(leaves.at(field));
                            },
                            [&](int field) { return pages.Open(leaves.at(field)); }});
    const int64_t rows =
        projection_->RowsAtOnce(BatchRows(of.context, of.metadata->RowGroup(group_)->num_rows(),
                                          DecodedBytes(of.bytes, of.metadata, group_)));
    // The threads share the columns of a small day.
    const std::vector<int>& fields = projection_->fields();
    const bool is_alone = of.choice.is_whole_input && of.metadata->num_row_groups() == 1;
    const int64_t count = std::ssize(fields);
    const int64_t shares = is_alone ? std::min<int64_t>(count, (4 * of.context.threads()) - 3) : 1;
    for (int64_t i = 0; i < shares; ++i) {
      const std::vector<int> own(fields.begin() + (count * i / shares),
                                 fields.begin() + (count * (i + 1) / shares));
      readers_.push_back(
          std::make_unique<RowGroupReader>(of.bytes, of.metadata, group_, own, rows, true));
    }
    // No one unit holds both the range of INT96 and its precision, so it is read in two.
    std::vector<int> fine = fields;
    std::erase_if(fine, [&](int field) { return !of.times.HasInt96(field); });
    if (!fine.empty())
      nanoseconds_ = std::make_unique<RowGroupReader>(of.bytes, of.metadata, group_, fine, rows,
                                                      false, arrow::TimeUnit::NANO);
  }

  Batch Decode() {
    if (readers_.size() == 1) return readers_[0]->Next();
    std::vector<Batch> parts(readers_.size());
    ForEachParallel(reading_->context, Counter(std::ssize(parts)),
                    [&](int /*worker*/, int64_t i) { parts[i] = readers_[i]->Next(); });
    if (std::ranges::count(parts, nullptr) == std::ssize(parts)) return nullptr;
    std::vector<Array> columns;
    for (const Batch& part : parts) {
      if (!part || (!columns.empty() && part->num_rows() != columns[0]->length()))
        Fail("its columns differ in length");
      Append(columns, part->columns());
    }
    return MakeBatch(projection_->names(), columns);
  }

  std::shared_ptr<const ParquetReading> reading_;
  int group_;
  std::unique_ptr<Projection> projection_;
  std::vector<std::unique_ptr<RowGroupReader>> readers_;
  std::unique_ptr<RowGroupReader> nanoseconds_;
};

InputUnit OpenParquetInput(const Context& context, const FileBytes& file, const Input& input,
                           const Zone& zone) {
  InputUnit opened{.name = file.name};
  const bool has_rows = Decoding(file.name, kParquet, [&] {
    const auto reader = OpenParquet(file.open());
    Schema schema;
    Check(reader->GetSchema(&schema));
    const parquet::FileMetaData& metadata = *reader->parquet_reader()->metadata();
    opened.columns = schema->fields();
    const WrittenTimes times = WrittenTimes::Of(metadata, zone);
    for (int field = 0; auto& column : opened.columns) {
      const Batch none =
          times.HasInt96(field) ? MakeBatch({""}, {Nulls(column->type(), 0)}) : nullptr;
      if (none) column = column->WithType(times.Mend(none, {field})->column(0)->type());
      ++field;
    }
    opened.reader = ReaderLike(metadata);
    // Some writers leave the file's own count of rows at 0.
    for (int group = 0; group < metadata.num_row_groups(); ++group) {
      if (metadata.RowGroup(group)->num_rows() > 0) return true;
    }
    return false;
  });
  // pandas saves an index that has no name as last columns.
  while (!opened.columns.empty() && opened.columns.back()->name().starts_with("__index_level_"))
    opened.columns.pop_back();
  if (!has_rows || opened.columns.empty()) return opened;
  NameColumns(opened, input.columns);
  opened.read = [context, file, described = opened,
                 zone](const ColumnChoice& choice) -> InputPieces {
    const InputBytes bytes = file.open();
    const auto metadata =
        Decoding(file.name, kParquet, [&] { return parquet::ReadMetaData(bytes); });
    const auto reading = std::make_shared<const ParquetReading>(ParquetReading{
        context, described, choice, bytes, metadata, WrittenTimes::Of(*metadata, zone)});
    return [reading, metadata, group = 0]() mutable -> std::optional<InputPiece> {
      if (group == metadata->num_row_groups()) return std::nullopt;
      const auto piece = std::make_shared<GroupPiece>(reading, group);
      return InputPiece{metadata->RowGroup(group++)->num_rows(), 1.0 / metadata->num_row_groups(),
                        [piece] { return piece->Next(); }};
    };
  };
  return opened;
}

bool StartsAsParquet(const FileBytes& file, const Input& /*input*/) {
  const std::string head = Unwrap(file.open()->ReadAt(0, 8, true))->ToString();
  return head.starts_with("PAR1") && head.size() > 4 && head[4] <= '\x15';
}

}  // namespace

InputFormat ParquetFormat() {
  return {.name = "parquet",
          .reader =
              [](const FileReading& reading) {
                return FormatReader{[reading](const FileBytes& file, const TableHints& /*hints*/) {
                  return OpenParquetInput(reading.context, file, reading.input, reading.hints.zone);
                }};
              },
          .detect = StartsAsParquet,
          .overrules_text = true};
}

}  // namespace zipchain
