#include "cpp/iceberg_reader.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <gtest/gtest.h>
#include <parquet/arrow/reader.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "cpp/random_arrays.h"
#include "values/render.h"

namespace zipchain::test {
namespace {

using Tree = nlohmann::json;

// Decodes by the schema in the file's header.
class AvroReader {
 public:
  explicit AvroReader(std::string_view file) : rest_(file) {}

  std::vector<Tree> Records() {
    EXPECT_EQ(Take(4), "Obj\1");
    std::map<std::string, std::string> header;
    Blocks([&] {
      const std::string key = Take(Long());
      header[key] = Take(Long());
    });
    const std::string marker = Take(16);
    std::vector<Tree> records;
    const Tree schema = Tree::parse(header.at("avro.schema"));
    while (!rest_.empty()) {
      int64_t count = Long();
      const int64_t bytes = Long();
      const int64_t after = std::ssize(rest_) - bytes;
      for (; count > 0; --count) records.push_back(Value(schema));
      EXPECT_EQ(std::ssize(rest_), after);
      EXPECT_EQ(Take(16), marker);
    }
    return records;
  }

 private:
  std::string Take(int64_t count) {
    return std::string(std::exchange(rest_, rest_.substr(count)).substr(0, count));
  }

  int64_t Long() {
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      bits |= uint64_t{byte & 127U} << shift;
      if (byte < 128) return static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1)));
    }
  }

  void Blocks(const std::function<void()>& item) {
    while (int64_t count = Long()) {
      for (; count > 0; --count) item();
    }
  }

  Tree Value(const Tree& type) {
    if (type.is_array()) return Value(type.at(Long()));
    if (type == "null") return {};
    if (type == "int" || type == "long") return Long();
    if (type.is_string()) return Take(Long());
    Tree value;
    if (type.at("type") == "array") {
      Blocks([&] { value.push_back(Value(type.at("items"))); });
      return value;
    }
    for (const Tree& field : type.at("fields"))
      value[field.at("name").get<std::string>()] = Value(field.at("type"));
    return value;
  }

  std::string_view rest_;
};

// A simulation reads the same files after every step.
Batch ParquetRows(const std::string& content) {
  constexpr size_t kRemembered = 500;
  static std::map<std::string, Batch> known;
  if (known.size() > kRemembered) known.clear();
  Batch& rows = known[content];
  if (rows) return rows;
  const auto reader =
      Unwrap(parquet::arrow::OpenFile(BytesAsFile(content), arrow::default_memory_pool()));
  return rows = Unwrap(Unwrap(reader->ReadTable())->CombineChunksToBatch());
}

// Some readers count rows by a snapshot's totals, and others by its manifests.
void CheckTotals(const Tree& summary, const std::vector<Tree>& entries, size_t rows) {
  std::array<int64_t, 2> records = {0, 0};
  std::array<int64_t, 2> files = {0, 0};
  int64_t bytes = 0;
  for (const Tree& entry : entries) {
    const Tree& file = entry.at("data_file");
    records.at(file.at("content")) += file.at("record_count").get<int64_t>();
    ++files.at(file.at("content"));
    bytes += file.at("file_size_in_bytes").get<int64_t>();
  }
  EXPECT_EQ(records[0] - records[1], rows);
  const std::map<std::string, int64_t> totals = {
      {"records", records[0]},    {"position-deletes", records[1]}, {"data-files", files[0]},
      {"delete-files", files[1]}, {"equality-deletes", 0},          {"files-size", bytes}};
  for (const auto& [name, total] : totals) EXPECT_EQ(summary.at("total-" + name), Cat(total));
}

class SnapshotReader {
 public:
  SnapshotReader(const MemoryStorage::Files& files, const Tree& table,
                 std::set<std::string>& unused)
      : files_(files), table_(table), unused_(unused) {}

  // The entries of the snapshot's live files, each of which must be there.
  std::vector<Tree> Entries(const Tree& snapshot) {
    std::vector<Tree> entries;
    for (const Tree& manifest : AvroReader(Content(snapshot.at("manifest-list"))).Records()) {
      const std::string& content = Content(manifest.at("manifest_path"));
      EXPECT_EQ(manifest.at("manifest_length"), content.size());
      for (const Tree& entry : AvroReader(content).Records()) {
        if (entry.at("status") == 2) continue;
        const Tree& file = entry.at("data_file");
        EXPECT_EQ(file.at("content"), manifest.at("content"));
        EXPECT_EQ(file.at("file_size_in_bytes"), Content(file.at("file_path")).size());
        EXPECT_LE(manifest.at("min_sequence_number"), entry.at("sequence_number"));
        entries.push_back(entry);
      }
    }
    return entries;
  }

  Lines Rows(const Tree& snapshot, const Lines& names) {
    const std::vector<Tree> entries = Entries(snapshot);
    const auto dead = Dead(entries);
    Lines rows;
    for (const Tree& entry : entries) {
      const Tree& file = entry.at("data_file");
      if (file.at("content") != 0) continue;
      std::map<int, Array> columns = Columns(file);
      for (int64_t row = 0; row < file.at("record_count"); ++row) {
        const auto deleted = dead.find({file.at("file_path"), row});
        if (deleted != dead.end() && deleted->second >= entry.at("sequence_number")) continue;
        Lines fields;
        for (const std::string& name : names) {
          const Array& column = columns[FieldId(name)];
          fields.push_back(column ? ValueText(column, row) : "");
        }
        rows.push_back(Join(fields, ","));
      }
    }
    CheckTotals(snapshot.at("summary"), entries, rows.size());
    std::ranges::sort(rows);
    return rows;
  }

 private:
  using Position = std::pair<std::string, int64_t>;

  const std::string& Content(const std::string& uri) {
    const std::string name = "out" + uri.substr(table_.at("location").get<std::string>().size());
    unused_.erase(name);
    if (!files_.contains(name)) Fail("a snapshot lacks ", name);
    return files_.at(name);
  }

  int FieldId(const std::string& name) const {
    for (const Tree& schema : table_.at("schemas")) {
      for (const Tree& field : schema.at("fields")) {
        if (schema.at("schema-id") == table_.at("current-schema-id") && field.at("name") == name)
          return field.at("id");
      }
    }
    return 0;
  }

  // By field id.
  std::map<int, Array> Columns(const Tree& file) {
    const Batch rows = ParquetRows(Content(file.at("file_path")));
    EXPECT_EQ(file.at("record_count"), rows->num_rows());
    std::map<int, Array> columns;
    for (int i = 0; i < rows->num_columns(); ++i)
      columns[std::stoi(Unwrap(rows->schema()->field(i)->metadata()->Get("PARQUET:field_id")))] =
          rows->column(i);
    for (const Tree& nulls : file.at("null_value_counts"))
      EXPECT_EQ(nulls.at("value"), columns.at(nulls.at("key"))->null_count());
    for (size_t i = 0; i < file.at("lower_bounds").size(); ++i) {
      const Tree& lower = file["lower_bounds"][i];
      CheckBounds(columns.at(lower.at("key")), lower.at("value"),
                  file.at("upper_bounds").at(i).at("value"));
    }
    return columns;
  }

  static void CheckBounds(const Array& column, const std::string& lower, const std::string& upper) {
    const auto number = [](const std::string& bytes) {
      int64_t value = bytes.back() < 0 ? -1 : 0;
      std::memcpy(&value, bytes.data(), bytes.size());
      return value;
    };
    const bool is_text = column->type_id() == arrow::Type::STRING;
    const std::vector<int64_t> numbers = is_text ? std::vector<int64_t>() : ToNumbers(*column);
    for (int64_t row = 0; row < column->length(); ++row) {
      EXPECT_TRUE(column->IsNull(row) ||
                  (is_text ? lower <= ValueText(column, row) && ValueText(column, row) <= upper
                           : number(lower) <= numbers[row] && numbers[row] <= number(upper)));
    }
  }

  // Each with the sequence number of its delete.
  std::map<Position, int64_t> Dead(const std::vector<Tree>& entries) {
    std::map<Position, int64_t> dead;
    for (const Tree& entry : entries) {
      if (entry.at("data_file").at("content") != 1) continue;
      const std::map<int, Array> columns = Columns(entry.at("data_file"));
      Position last;
      for (int64_t row = 0; const int64_t position : ToNumbers(*columns.at(2147483545))) {
        const Position next = {ValueText(columns.at(2147483546), row++), position};
        EXPECT_LT(std::exchange(last, next), next);
        dead[next] = std::max(dead[next], entry.at("sequence_number").get<int64_t>());
      }
    }
    return dead;
  }

  const MemoryStorage::Files& files_;
  const Tree& table_;
  std::set<std::string>& unused_;
};

}  // namespace

Lines ParquetNames(const std::string& content) {
  return ParquetRows(content)->schema()->field_names();
}

Lines ParquetLines(const std::string& content, const Lines& names) {
  const Batch rows = ParquetRows(content);
  Lines lines;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    Lines fields;
    for (const std::string& name : names.empty() ? ParquetNames(content) : names)
      fields.push_back(ValueText(rows->GetColumnByName(name), row));
    lines.push_back(Join(fields, ","));
  }
  return lines;
}

IcebergView ReadIceberg(const MemoryStorage::Files& files, const Lines& names,
                        std::string metadata) {
  constexpr std::string_view kMetadata = "out/metadata/v";
  IcebergView view;
  int newest = 0;
  for (const auto& [name, content] : files) {
    if (name.starts_with(kMetadata) && name.ends_with(".metadata.json")) {
      newest = std::max(newest, std::stoi(name.substr(kMetadata.size())));
    } else if (name.starts_with("out/data/") || name.ends_with(".avro")) {
      view.unused.insert(name);
    }
  }
  if (metadata.empty() && newest == 0) return view;
  if (metadata.empty()) metadata = Cat(kMetadata, newest, ".metadata.json");
  const Tree table = Tree::parse(files.at(metadata));
  SnapshotReader reader(files, table, view.unused);
  for (const Tree& snapshot : table.at("snapshots")) {
    ++view.snapshots;
    if (snapshot.at("snapshot-id") == table.at("current-snapshot-id")) {
      view.rows = reader.Rows(snapshot, names);
    } else {
      reader.Entries(snapshot);
    }
  }
  return view;
}

}  // namespace zipchain::test
