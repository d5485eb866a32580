#include "input/servers/hive_storage.h"

#include <arrow/type.h>

#include "base/error.h"

namespace zipchain {
namespace {

struct HiveClasses {
  std::string_view format;
  std::string_view input;  // each follows org.apache.hadoop.
  std::string_view output;
  std::string_view serde;
};

constexpr std::string_view kHadoopPackage = "org.apache.hadoop.";
constexpr std::string_view kMultiDelimit = "hive.serde2.MultiDelimitSerDe";
constexpr std::array kHiveClasses = {
    HiveClasses{"orc", "hive.ql.io.orc.OrcInputFormat", "hive.ql.io.orc.OrcOutputFormat",
                "hive.ql.io.orc.OrcSerde"},
    HiveClasses{"parquet", "hive.ql.io.parquet.MapredParquetInputFormat",
                "hive.ql.io.parquet.MapredParquetOutputFormat",
                "hive.ql.io.parquet.serde.ParquetHiveSerDe"},
    HiveClasses{"hive", "mapred.TextInputFormat", "hive.ql.io.HiveIgnoreKeyTextOutputFormat",
                "hive.serde2.lazy.LazySimpleSerDe"},
};

// As in Hive, a property of the table overrules one of the SerDe.
class SerdeSettings {
 public:
  SerdeSettings(const HiveTable& table, const HiveStorage& storage) : all_(table.parameters) {
    all_.insert(storage.serde_parameters.begin(), storage.serde_parameters.end());
  }

  std::string Text(const std::string& key, const std::string& otherwise = "") const {
    return all_.contains(key) ? all_.at(key) : otherwise;
  }

  // Hive takes a number for the code of a byte, and of any other text the first byte alone.
  std::string Byte(const std::string& key, const std::string& otherwise = "") const {
    const std::string text = Text(key);
    const std::optional<int64_t> code = ParseInteger(text);
    if (code && *code >= INT8_MIN && *code <= INT8_MAX) return {static_cast<char>(*code)};
    return text.empty() ? otherwise : text.substr(0, 1);
  }

 private:
  HiveParameters all_;
};

void RequirePlainFiles(const std::string& name, const HiveTable& table,
                       const SerdeSettings& settings) {
  const auto refuse = [&](const std::string& kind) {
    Refuse(
        Quoted(name), " is ", EscapeControls(kind),
        ", so its files are not plain rows; copy those into an external table of ORC, Parquet or "
        "text, and name that");
  };
  if (table.type.ends_with("VIEW")) refuse("a view");
  if (SameName(settings.Text("transactional"), "true")) refuse("an ACID table");
  for (const char* key : {"table_type", "storage_handler", "spark.sql.sources.provider"}) {
    const std::string kind = settings.Text(key);
    if (!FindName({"", "hive", "orc", "parquet"}, kind)) refuse("a table of " + kind);
  }
}

HiveText TextOf(const std::string& name, const HiveStorage& storage,
                const SerdeSettings& settings) {
  const auto require = [&](const std::string& key, bool is_usual) {
    if (is_usual) return;
    Refuse(Quoted(name), " has ", key, " = ", Quoted(settings.Text(key)),
           ", which zipchain does not follow; unset that, or to read the table, give its folder as "
           "the input, with the flags that describe the text");
  };
  for (const char* key : {"skip.header.line.count", "skip.footer.line.count"})
    require(key, settings.Text(key, "0") == "0");
  require("line.delim", settings.Byte("line.delim", "\n") == "\n");
  const auto is_nested = [](const HiveColumn& column) { return column.type.ends_with('>'); };
  if (std::ranges::any_of(storage.columns, is_nested)) {
    // Hive 2 misspells the first.
    for (const char* key : {"colelction.delim", "collection.delim"})
      require(key, settings.Byte(key, "\2") == "\2");
    require("mapkey.delim", settings.Byte("mapkey.delim", "\3") == "\3");
  }
  HiveText text;
  text.delimiter = storage.serde.ends_with("MultiDelimitSerDe")
                       ? settings.Text("field.delim", text.delimiter)
                       : settings.Byte("field.delim", settings.Byte("serialization.format", "\1"));
  text.null = settings.Text("serialization.null.format", text.null);
  text.escape = settings.Byte("escape.delim");
  text.encoding = settings.Text("serialization.encoding");
  if (FindName({"utf-8", "utf8"}, text.encoding)) text.encoding.clear();
  return text;
}

}  // namespace

HiveFormat HiveFormatOf(const std::string& name, const HiveTable& table,
                        const HiveStorage& storage) {
  const SerdeSettings settings(table, storage);
  RequirePlainFiles(name, table, settings);
  for (const HiveClasses& classes : kHiveClasses) {
    const bool is_text = classes.format == kHiveTextFormat;
    // Before Hive 4 it lay in another package.
    const bool is_serde = storage.serde == Cat(kHadoopPackage, classes.serde) ||
                          (is_text && storage.serde.ends_with(".MultiDelimitSerDe"));
    if (!is_serde || storage.input_format != Cat(kHadoopPackage, classes.input)) continue;
    return {std::string(classes.format), is_text ? TextOf(name, storage, settings) : HiveText()};
  }
  Refuse(Quoted(name), " has the SerDe ", EscapeControls(storage.serde), " and the input format ",
         EscapeControls(storage.input_format),
         ", and zipchain knows only those of ORC, Parquet and Hive's plain text; give its folder "
         "with --input-format, or copy the rows into such a table");
}

HiveStorage HiveStorageFor(const std::string& format, const std::string& delimiter) {
  const HiveClasses& classes = *std::ranges::find(kHiveClasses, format, &HiveClasses::format);
  HiveStorage storage{.input_format = Cat(kHadoopPackage, classes.input),
                      .output_format = Cat(kHadoopPackage, classes.output),
                      .serde = Cat(kHadoopPackage, classes.serde),
                      .serde_parameters = {{"serialization.format", "1"}}};
  if (format != kHiveTextFormat) return storage;
  const bool is_digit = delimiter.size() == 1 && ParseInteger(delimiter);
  storage.serde_parameters["field.delim"] = is_digit ? Cat(int{delimiter[0]}) : delimiter;
  if (delimiter.size() > 1) storage.serde = Cat(kHadoopPackage, kMultiDelimit);
  return storage;
}

Type TypeOfHiveColumn(const std::string& table, const HiveColumn& column) {
  const auto type = Guard([&] { return ParseType(column.type); });
  if (!type.ok())
    Refuse(Quoted(table), ", column ", Quoted(column.name), ": ", type.status().message());
  return *type;
}

std::string HiveTypeName(const arrow::DataType& type) {
  if (type.id() == arrow::Type::TIMESTAMP && !IsZoned(type)) return "timestamp";
  if (type.num_fields() == 0) return TypeName(type);
  std::vector<std::string> parts;
  for (const Type& child : ChildTypes(type)) parts.push_back(HiveTypeName(*child));
  if (type.id() != arrow::Type::STRUCT)
    return Cat(type.id() == arrow::Type::MAP ? "map<" : "array<", Join(parts, ","), ">");
  for (int i = 0; i < type.num_fields(); ++i) parts[i] = Cat(type.field(i)->name(), ":", parts[i]);
  return Cat("struct<", Join(parts, ","), ">");
}

}  // namespace zipchain
