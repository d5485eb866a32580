#include <arrow/adapters/orc/adapter.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "encoded/calendar.h"
#include "encoded/orc_column.h"
#include "encoded/orc_tail.h"
#include "input/files/columnar.h"
#include "input/formats.h"
#include "storage/ranged.h"

namespace zipchain {
namespace {

using arrow::adapters::orc::ORCFileReader;

constexpr std::string_view kOrc = "ORC";

std::unique_ptr<ORCFileReader> OpenOrc(const InputBytes& bytes) {
  return Unwrap(ORCFileReader::Open(bytes, arrow::default_memory_pool()));
}

class Stripe {
 public:
  Stripe(InputBytes bytes, int64_t index, int64_t batch_rows, bool hybrid)
      : bytes_(std::move(bytes)), index_(index), batch_rows_(batch_rows), hybrid_(hybrid) {}

  DecodedRows Next(const InputUnit& file, const ColumnChoice& choice) {
    const bool is_first = !batches_;
    if (is_first) Open(file, choice);
    const auto next = [&]() -> arrow::Result<Batch> {
      if (is_first) {
        ARROW_ASSIGN_OR_RAISE(batches_, Read(projection_->fields()));
      }
      return batches_->Next();
    };
    auto rows = next();
    if (is_first && rows.status().message().find("/GMT") != std::string::npos) {
      batches_.reset();
      MoveToUtc();
      rows = next();
    }
    if (!rows.ok()) BlameTimestamps(file.name);
    return projection_->Complete(WrittenTimes{hybrid_}.Mend(Unwrap(rows), projection_->fields()));
  }

 private:
  void Open(const InputUnit& file, const ColumnChoice& choice) {
    reader_ = OpenOrc(bytes_);
    const EncodedStripe streams(bytes_, reader_->GetSerializedFileTail(), index_, hybrid_);
    projection_ = std::make_unique<Projection>(
        file, kOrc, choice,
        Projection::Encoded{[&](int field) { return streams.TypeOf(field); },
                            [&](int field) { return streams.Open(field); }});
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> Read(const std::vector<int>& fields) {
    const Schema schema = Unwrap(reader_->ReadSchema());
    std::vector<std::string> names;
    for (const int field : fields) names.push_back(schema->field(field)->name());
    return reader_->GetStripeReader(index_, projection_->RowsAtOnce(batch_rows_), names);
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
    for (size_t i = 0; i < projection_->fields().size(); ++i) {
      const auto column = Unwrap(Read({projection_->fields()[i]}));
      if (TypeName(*StoredType(column->schema()->field(0)->type())).find("timestamp") ==
          std::string::npos)
        continue;
      const auto all = column->ToRecordBatches();
      if (all.ok()) continue;
      Refuse(file, ", column ", Quoted(projection_->names()[i]), ": ",
             EscapeControls(all.status().message()), ". ", kOrcTimesBeyondReach);
    }
  }

  InputBytes bytes_;
  int64_t index_;
  int64_t batch_rows_;
  std::unique_ptr<Projection> projection_;
  std::unique_ptr<ORCFileReader> reader_;
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  bool hybrid_;
};

// Spark writes a TIMESTAMP_NTZ as a bigint of microseconds, and says so in an attribute.
Type TypeMeant(const arrow::Field& field) {
  const auto& notes = field.metadata();
  if (field.type()->id() == arrow::Type::INT64 && notes &&
      notes->Get("spark.sql.catalyst.type").ValueOr("") == "timestamp_ntz")
    return TimestampType();
  const arrow::Type::type id = field.type()->id();
  if (id != arrow::Type::LIST && id != arrow::Type::MAP && id != arrow::Type::STRUCT)
    return field.type();
  arrow::DataTypeVector children;
  for (const auto& child :
       (id == arrow::Type::MAP ? field.type()->field(0)->type() : field.type())->fields())
    children.push_back(TypeMeant(*child));
  return WithChildren(field.type(), children);
}

void RetypeSparksTimes(InputUnit& file, const TableHints& hints) {
  for (auto& field : file.columns) {
    const Type meant = TypeMeant(*field);
    if (meant->Equals(field->type())) continue;
    // A table that has the column as numbers goes on with those.
    if (const Type stored = hints.type_of(field->name()); stored && stored->Equals(field->type()))
      continue;
    field = field->WithType(meant);
    const auto retype = [field](const Batch& rows) {
      const int place = rows->schema()->GetFieldIndex(field->name());
      return Unwrap(
          rows->SetColumn(place, field, Unwrap(rows->column(place)->View(field->type()))));
    };
    MapRows(file, retype, {field->name()});
  }
}

InputUnit OpenOrcInput(const Context& context, const FileBytes& file, const Input& input,
                       const TableHints& hints) {
  InputUnit opened{.name = file.name, .has_own_time_units = false};
  const bool has_rows = Decoding(file.name, kOrc, [&] {
    const auto reader = OpenOrc(file.open());
    opened.columns = Unwrap(reader->ReadSchema())->fields();
    if (OrcTail::Of(*reader).predates_calendars)
      opened.reader = OrcTail::Of(*reader).hybrid_calendar ? "hive2" : "hive3";
    return reader->NumberOfRows() > 0;
  });
  if (!has_rows || opened.columns.empty()) return opened;
  NameColumns(opened, input.columns);
  opened.read = [context, file, described = std::make_shared<const InputUnit>(opened)](
                    const ColumnChoice& choice) -> InputPieces {
    const InputBytes bytes = file.open();
    const std::shared_ptr reader = Decoding(file.name, kOrc, [&] { return OpenOrc(bytes); });

    return [=, tail = OrcTail::Of(*reader),
            index = int64_t{0}]() mutable -> std::optional<InputPiece> {
      if (index == reader->NumberOfStripes()) return std::nullopt;
      const auto info = reader->GetStripeInformation(index);
      // The library holds each batch twice. A stripe's own length is of compressed bytes.
      const int64_t rows =
          std::min(BatchRows(context, reader->NumberOfRows(), 2 * tail.decoded_bytes),
                   BatchRows(context, info.num_rows, 6 * info.length));
      const auto stripe = std::make_shared<Stripe>(bytes, index++, rows, tail.hybrid_calendar);
      return InputPiece{info.num_rows, 1.0 / static_cast<double>(reader->NumberOfStripes()),
                        [stripe, described, choice] {
                          return Decoding(described->name, kOrc,
                                          [&] { return stripe->Next(*described, choice); });
                        }};
    };
  };
  RetypeSparksTimes(opened, hints);
  return opened;
}

// A header may start with ORCID, say, but text does not end in a postscript.
bool StartsAsOrc(const FileBytes& file, const Input& input) {
  const InputBytes bytes = file.open();
  const std::string head = Unwrap(bytes->ReadAt(0, 8, true))->ToString();
  if (!head.starts_with("ORC")) return false;
  const int64_t size = Unwrap(bytes->GetSize());
  const std::string tail =
      Unwrap(bytes->ReadAt(std::max<int64_t>(size - 32, 0), 32, true))->ToString();
  // Hive's text has control characters too.
  if (!input.format.empty()) return tail.find("\3ORC") != std::string::npos;
  return std::ranges::any_of(head + tail, [](uint8_t c) { return c < '\t'; });
}

}  // namespace

InputFormat OrcFormat() {
  return {.name = "orc",
          .reader =
              [](const FileReading& reading) {
                return FormatReader{[reading](const FileBytes& file, const TableHints& hints) {
                  return OpenOrcInput(reading.context, file, reading.input, hints);
                }};
              },
          .detect = StartsAsOrc,
          .overrules_text = true};
}

}  // namespace zipchain
