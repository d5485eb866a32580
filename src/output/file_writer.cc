#include "output/file_writer.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"
#include "encoded/calendar.h"
#include "encoded/orc_tail.h"
#include "encoded/parquet_file.h"
#include "history/time.h"
#include "values/render.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

// Keeps the last bytes back, and does not pass a Close on.
class HeldBack final : public arrow::io::OutputStream {
 public:
  explicit HeldBack(OutputBytes out) : out_(std::move(out)) {}

  arrow::Status Write(const void* data, int64_t bytes) override {
    constexpr size_t kKept = 256;
    constexpr size_t kBuffered = size_t{1} << 16;
    position_ += bytes;
    const std::string_view added(static_cast<const char*>(data), bytes);
    if (added.size() < kBuffered) {
      tail += added;
      if (tail.size() < kBuffered) return arrow::Status::OK();
      const std::string all = std::exchange(tail, tail.substr(tail.size() - kKept));
      return out_->Write(all.data(), std::ssize(all) - int64_t{kKept});
    }
    ARROW_RETURN_NOT_OK(out_->Write(std::exchange(tail, added.substr(added.size() - kKept))));
    return out_->Write(data, bytes - int64_t{kKept});
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  void Release() { Check(out_->Write(tail)); }

  std::string tail;

 private:
  OutputBytes out_;
  int64_t position_ = 0;
};

class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(Context context, const OutputBytes& out, Schema schema, const ParquetStyle& style,
                std::shared_ptr<arrow::KeyValueMetadata> notes, FooterTaker take_footer = {})
      : context_(std::move(context)),
        out_(std::make_shared<HeldBack>(out)),
        writer_(out_, std::move(schema), style),
        notes_(std::move(notes)),
        take_footer_(std::move(take_footer)) {}

  void Add(const Batch& rows) override {
    pending_.push_back(rows);
    pending_rows_ += rows->num_rows();
    pending_bytes_ += BytesOf(*rows);
    if (4 * pending_rows_ >= 3 * context_.tuning().row_group_rows ||
        pending_bytes_ >= context_.memory().batch())
      WriteGroup();
  }

  void Finish() override {
    if (pending_rows_ > 0) WriteGroup();
    const auto footer = writer_.Finish(notes_);
    out_->Release();
    if (take_footer_) take_footer_(*footer);
  }

 private:
  void WriteGroup() {
    pending_rows_ = pending_bytes_ = 0;
    writer_.WriteGroup(context_, std::exchange(pending_, {}));
  }

  Context context_;
  std::shared_ptr<HeldBack> out_;
  ParquetFileWriter writer_;
  std::shared_ptr<arrow::KeyValueMetadata> notes_;
  FooterTaker take_footer_;
  std::vector<Batch> pending_;
  int64_t pending_rows_ = 0;
  int64_t pending_bytes_ = 0;
};

// How Hive and Spark learn the calendar and the zone. Spark 3 fails on an old date in a file that
// names none of its versions.
std::shared_ptr<arrow::KeyValueMetadata> NotesFor(const FileFormat& format) {
  auto notes = arrow::key_value_metadata(
      {kHiveProleptic, "org.apache.spark.version"},
      {format.hybrid_days ? "false" : "true", format.hybrid_days ? "2.4.0" : "3.1.0"});
  if (format.int96_times) notes->Append("writer.time.zone", "UTC");
  return notes;
}

// Arrow gives such a time negative nanoseconds, on which Hive and Spark fail.
void CheckOrcTimes(const Array& column, const std::string& name) {
  MapLeaves(column, [&](const Array& leaf) {
    if (leaf->type_id() != arrow::Type::TIMESTAMP) return leaf;
    const bool has_nanoseconds =
        static_cast<const arrow::TimestampType&>(*leaf->type()).unit() == arrow::TimeUnit::NANO;
    const std::vector<int64_t> times = ToNumbers(*leaf);
    for (int64_t i = 0; i < std::ssize(times); ++i) {
      if (times[i] >= 0 || times[i] % (has_nanoseconds ? 1000 * kSecond : kSecond) == 0) continue;
      Refuse("the column ", Quoted(name), " has the time ", ValueText(leaf, i),
             ", and a fraction of a second before 1970 ",
             "cannot be written as ORC that Hive and Spark read; use Parquet");
    }
    return leaf;
  });
}

class OrcWriter final : public FileWriter {
 public:
  OrcWriter(const Context& context, const OutputBytes& out, const Schema& schema, bool hybrid_days)
      : out_(out), hybrid_days_(hybrid_days) {
    arrow::adapters::orc::WriteOptions options;
    options.compression = arrow::Compression::SNAPPY;
    options.batch_size = 4096;
    // Choosing among the runs of version 0.12 is a third of the library's time, and saves little
    // beside snappy.
    options.file_version = arrow::adapters::orc::FileVersion(0, 11);
    options.stripe_size = std::min<int64_t>(context.memory().output_stripe(), options.stripe_size);
    writer_ = Unwrap(arrow::adapters::orc::ORCFileWriter::Open(&out_, options));
    // With no write at all, the file would be left without a footer.
    Check(writer_->Write(*Unwrap(arrow::RecordBatch::MakeEmpty(schema))));
  }

  void Add(const Batch& rows) override {
    for (int i = 0; i < rows->num_columns(); ++i)
      CheckOrcTimes(rows->column(i), rows->column_name(i));
    Check(writer_->Write(*Decode(rows)));
  }

  void Finish() override {
    Check(writer_->Close());
    DeclareForHive(out_.tail, hybrid_days_);
    out_.Release();
  }

 private:
  HeldBack out_;
  bool hybrid_days_;
  std::unique_ptr<arrow::adapters::orc::ORCFileWriter> writer_;
};

}  // namespace

int64_t WriterBytes(const arrow::Schema& schema, FileType type) {
  // ORC's library gives each column, at any depth, buffers whose size Arrow does not let us choose.
  constexpr int64_t kOrcColumnBytes = 600 << 10;
  const auto count = [](const auto& self, const arrow::FieldVector& fields) -> int64_t {
    int64_t columns = std::ssize(fields);
    for (const auto& field : fields) columns += self(self, field->type()->fields());
    return columns;
  };
  return type == FileType::kOrc ? kOrcColumnBytes * count(count, schema.fields()) : 0;
}

std::unique_ptr<FileWriter> OpenWriter(const Context& context, const OutputBytes& out,
                                       const Schema& schema, const FileFormat& format) {
  if (const int64_t bytes = WriterBytes(*schema, format.type);
      bytes > context.memory().output_columns()) {
    Refuse("writing ", schema->num_fields(), " columns as ORC takes ", bytes >> 20,
           " MB; raise --memory-limit to ", (bytes * 4 / 3) >> 20, "MB, or use Parquet");
  }
  if (format.type == FileType::kParquet) {
    return std::make_unique<ParquetWriter>(context, out, schema,
                                           ParquetStyle{.codec = arrow::Compression::SNAPPY,
                                                        .decimals_as_integers = false,
                                                        .int96_times = format.int96_times},
                                           NotesFor(format));
  }
  if (format.type == FileType::kOrc)
    return std::make_unique<OrcWriter>(context, out, schema, format.hybrid_days);
  if (format.type == FileType::kAligned) return OpenAlignedWriter(out, schema);
  return OpenTextWriter(context, out, schema, format);
}

std::unique_ptr<FileWriter> OpenIcebergWriter(const Context& context, const OutputBytes& out,
                                              const Schema& schema, bool page_checksums,
                                              FooterTaker take_footer) {
  return std::make_unique<ParquetWriter>(
      context, out, schema, ParquetStyle{.page_checksums = page_checksums},
      arrow::key_value_metadata({kHiveProleptic}, {"true"}), std::move(take_footer));
}

}  // namespace zipchain
