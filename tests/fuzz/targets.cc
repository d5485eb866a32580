#include "fuzz/targets.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/type.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cpp/memory_storage.h"
#include "cpp/random_arrays.h"
#include "cpp/scripted_log.h"
#include "encoded/orc_column.h"
#include "encoded/parquet_column.h"
#include "encoded/thrift.h"
#include "hashing/hashing.h"
#include "history/time_text.h"
#include "input/formats.h"
#include "input/source_types.h"
#include "table/index/run.h"
#include "values/condition.h"
#include "values/convert.h"
#include "values/date_pattern.h"
#include "values/json.h"
#include "values/natural_order.h"

namespace zipchain::test {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

const Context& OneThread() {
  static const Context context({.threads = 1});
  return context;
}

constexpr size_t kEnvelopeBytes = 31;

// The checksum is made right, so that the bytes reach the parser.
void LogEntry(const std::string& rest) {
  const TableState state =
      DecodeState(Cat(R"({"checksum":")", Hex(HashBytes(rest)), "\",", rest), "entry");
  EncodeState(state);
}

std::string ExampleEntry() {
  TableState state{.definition = TableDefinition::From({.key = {"id"}}, 1),
                   .recent = {{Load()}, {RowsFile()}},
                   .runs = {{RunFile()}}};
  state.definition.AddColumn(1, "id", ParseType("array<int>"), 0);
  return EncodeState(state).substr(kEnvelopeBytes);
}

// The first bytes choose the layout, and the rest is sealed as the records and their fences.
void IndexRun(const std::string& bytes) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(bytes.at(i)); };
  RunFile file{.hashes = kFullRange,
               .loads = {0, byte(0)},
               .instants = {0, (int64_t{1} << (byte(1) % 63)) - 1},
               .rows = {1, byte(2)}};
  const std::string_view rest = std::string_view(bytes).substr(5);
  const std::string_view body =
      rest.substr(0, rest.size() - std::min<size_t>(rest.size(), byte(4)));
  MemoryStorage storage;
  SealedWriter out(storage, "run", byte(3) + 1);
  Check(out.Write(body.data(), std::ssize(body)));
  out.EndBody();
  Check(out.Write(body.end(), std::ssize(rest) - std::ssize(body)));
  static_cast<FileRef&>(file) = out.Finish();
  const RunReader reader(OneThread(), storage, {{file}});
  std::vector<Statement> statements;
  reader.Scan(kFullRange, statements);
  RadixSort(statements);
  std::vector<uint64_t> hashes(statements.size());
  std::ranges::transform(statements, hashes.begin(), &Statement::hash_high);
  reader.Probe<uint64_t>(hashes, statements);
}

void Date(const std::string& text) {
  const auto time = ParseTime(text);
  if (!time) throw BadValue(WhyNotATime(text));
  const auto again = ParseTime(FormatTime(time->instant));
  Require(time->zoned || (again && again->instant == time->instant));
}

void TypeNames(const std::string& text) {
  for (const auto& field : ParseTypedColumns(text))
    Require(ParseType(TypeName(*field->type()))->Equals(*field->type()));
}

// A type, a line break, and a value.
void TypedValue(const std::string& text) {
  const size_t cut = text.find('\n');
  const Array texts = FromTexts({text.substr(cut + 1)});
  CheckText(texts);
  const TextConventions reading{Zone("UTC"),
                                text.starts_with(' ') ? Notation::kHive : Notation::kText};
  ValueText(Convert(texts, ParseType(text.substr(0, cut)), reading), 0);
}

// Hashes some rows and picks among them, and then steps far ahead.
void Exercise(EncodedColumn& column, int64_t rows) {
  std::vector<uint64_t> sums(std::clamp<int64_t>(rows, 2, 4000) / 2);
  const auto half = static_cast<int32_t>(sums.size());
  column.AddHashes(0, 1, sums);
  Require(column.Pick(0, std::array{0, half / 2, half - 1})->Validate().ok());
  Require(column.Pick(half, std::array{half - 1})->Validate().ok());
}

// Reads the bytes as a file, as far as its columns of text.
void TextFile(const Input& input, const std::string& bytes) {
  const FileBytes file{input.format == "csv" && bytes.starts_with('\0') ? "file.snappy" : "file",
                       [&] { return BytesAsFile(bytes); }};
  const TableHints expected{{{"id"}},
                            [](const std::string& name) {
                              return Guard([&] { return ParseType(name); }).ValueOr(nullptr);
                            },
                            nullptr,
                            [](const std::string& name) { return name.size() % 2 == 0; },
                            [](const std::string& /*name*/) { return false; },
                            [](const std::string& name) { return name; },
                            Zone("+08:00")};
  int64_t room = bytes.size() % 2 == 0 ? INT64_MAX : 0;
  const Context& context = OneThread();
  const InputUnit opened =
      InputFormatNamed(input.format)->reader({context, input, expected, room}).open(file, expected);
  if (opened.columns.empty()) Refuse("no rows");
  const InputPieces pieces =
      opened.read({.hash_as = bytes.size() % 3 == 0 ? expected.type_of : ColumnChoice().hash_as});
  while (const auto piece = pieces()) {
    const DecodedRows rows = piece->next();
    Require(std::ssize(rows.lines) <= piece->most_rows);
    if (rows.lines.size() < 2) continue;
    for (const auto& [name, column] : rows.undecoded.columns)
      Exercise(*column, std::ssize(rows.lines));
  }
}

// The first byte chooses how the rest is read.
void TextFileAmong(const std::vector<Input>& inputs, const std::string& text) {
  TextFile(inputs[static_cast<uint8_t>(text.at(0)) % inputs.size()], text.substr(1));
}

void Binlog(const std::string& text) {
  const std::string types =
      "a:timestamp(3),b:bit(9),c:binary(3),d:set('x'),e:json,f:time(6),g:interval,h:numeric(9,2)[],"
      "i:bigint unsigned";
  TextFileAmong({{.format = "maxwell", .source_types = types},
                 {.format = "canal"},
                 {.format = "debezium", .source_types = types},
                 {.format = "debezium-flat", .source_types = types}},
                text);
}

void Conditions(const std::string& text) {
  const Array values = FromTexts({"5", "-0.5"});
  SequenceKeys({FromTexts({text})});
  for (const Comparison& comparison : ParseCondition(text, "--skip-when")) {
    std::vector<bool> marks(2, true);
    TypedComparison(comparison, arrow::utf8(), {}).Narrow(values, marks);
  }
}

void Dump(const std::string& text) {
  TextFileAmong({{.format = "mysql", .source_types = "v:bit(8)"},
                 {.format = "postgres", .source_types = "v:money"},
                 {.format = "csv", .escape = "\\"},
                 {.format = "hive", .columns = {"id", "v"}, .escape = "\\"}},
                text);
}

// The library that the log uses is the judge of what is JSON.
void JsonText(const std::string& text) {
  JsonDocument document;
  const auto ours = Guard([&] { return document.Parse(text).ToText(); });
  const nlohmann::json theirs = nlohmann::json::parse(text, nullptr, false);
  if (ours.ok() && theirs.is_structured()) Require(nlohmann::json::parse(*ours) == theirs);
  const bool is_ascii = std::ranges::all_of(text, [](uint8_t c) { return c > 0 && c < 0x80; });
  if (is_ascii && text.size() < 27 && text.find_first_of("eE") == std::string::npos)
    Require(ours.ok() != theirs.is_discarded());
  TextFileAmong({{.format = "jsonl", .rows_at = text.starts_with('{') ? "a.b" : ""}}, " " + text);
}

void SourceTypes(const std::string& text) {
  for (const auto& [name, type] : ParseSourceTypes(text)) type.Stored(false);
}

// A pattern, a line break, and a value.
void PatternedDate(const std::string& text) {
  const size_t cut = text.find('\n');
  CheckDatePattern(text.substr(0, cut));
  if (!ParseTimeAs(text.substr(cut + 1), text.substr(0, cut))) Refuse("no date");
}

void ParquetPages(const std::string& bytes) {
  const InputBytes file = BytesAsFile(bytes);
  const auto metadata = parquet::ReadMetaData(file);
  if (metadata->num_row_groups() == 0) Refuse("no rows");
  const EncodedRowGroup group(file, metadata, 0);
  for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
    if (group.TypeOf(leaf)) Exercise(*group.Open(leaf), metadata->RowGroup(0)->num_rows());
  }
}

constexpr int64_t kExampleRows = 90;

// A file of one column, its tail as ORC's library gives it, and that tail's length in two bytes.
void OrcStreams(const std::string& bytes) {
  const size_t end = bytes.size() - 2;
  const size_t size =
      static_cast<uint8_t>(bytes.at(end)) + (256 * static_cast<uint8_t>(bytes.back()));
  const EncodedStripe stripe(BytesAsFile(bytes), bytes.substr(end - size, size), 0, size % 2 == 0);
  if (stripe.TypeOf(0)) Exercise(*stripe.Open(0), kExampleRows);
}

std::string WithOrcTail(const std::string& file) {
  const std::string tail = Unwrap(arrow::adapters::orc::ORCFileReader::Open(
                                      BytesAsFile(file), arrow::default_memory_pool()))
                               ->GetSerializedFileTail();
  return file + tail + static_cast<char>(tail.size()) + static_cast<char>(tail.size() >> 8);
}

std::vector<std::string> ColumnarExamples(bool is_orc) {
  std::vector<std::string> files;
  Random random(1);
  for (int round = 0; round < 4; ++round) {
    for (const Type& type : FlatTypes()) {
      const Batch rows = RandomBatch({type}, kExampleRows, random);
      files.push_back(is_orc ? WithOrcTail(RandomOrc(rows, random, round == 0))
                             : RandomParquet(rows, random, round == 0));
    }
  }
  return files;
}

void Uri(const std::string& text) {
  const std::string bare = ServerUri::Parse(text).WithoutPassword();
  Require(ServerUri::Parse(bare).password.empty());
}

// The bytes are the messages of a replication stream, with a line of dashes between them.
void ReplicationStream(const std::string& bytes) {
  ScriptedLog server;
  for (const std::string_view message : Split(bytes, "\n--\n"))
    server.messages.emplace_back(message);
  WalStream stream(
      OneThread(), server, "slot", 0, 0, [](uint32_t /*oid*/, Lsn /*commit*/) { return true; },
      Midnight);
  const arrow::Status status =
      Guard([&] { stream.Receive(std::chrono::hours(1), UINT64_MAX, UINT64_MAX); });
  if (ReasonOf(status) != kDisconnected) Check(status);
  OpenChanges(OneThread(), stream, 0, {.header = {{"id"}}, .zone = Zone("UTC")});
}

std::string ExampleStream() {
  const std::string table = BigEndian(1, 4);
  const std::string row = TupleOf({"1", "a", ""});
  return Join(TransactionAt(100, StartOfYear(2022),
                            {"I" + table + "N" + row,
                             "U" + table + "O" + row + "N" + TupleOf({"2", "=", "b"}),
                             "D" + table + "K" + row}),
              "\n--\n");
}

std::string AsThriftReply(const Thrift& value) {
  std::string message = EncodeThriftCall("get_table", value);
  message[3] = 2;
  return message;
}

// What is read must be sent back as it came, since a table goes back with the fields that we lack.
void ThriftMessage(const std::string& bytes) {
  const auto read = [](std::string_view rest) {
    return ReadThriftReply([&](size_t count) {
      if (count > rest.size()) Fail("cut short");
      const std::string_view taken = rest.substr(0, count);
      rest.remove_prefix(count);
      return std::string(taken);
    });
  };
  const Thrift value = read(bytes).value;
  for (const Thrift& field : value.items) {
    field.ToTexts();
    field[1].ToStrings();
    field[2].ToNumber();
  }
  Require(AsThriftReply(read(AsThriftReply(value)).value) == AsThriftReply(value));
}

std::string ExampleThriftReply() {
  const Thrift column = Thrift::Struct({{1, Thrift::Strings({"id"})}, {2, Thrift::Int64(7)}});
  return AsThriftReply(Thrift::Struct({{0, Thrift::Structs({column, column})},
                                       {1, Thrift::Map({{"a", "b"}})},
                                       {2, Thrift::Bool(true)}}));
}

FuzzTarget Target(const std::function<void(const std::string&)>& parse,
                  std::vector<std::string> examples) {
  return {[parse](const std::string& bytes) { return Guard([&] { parse(bytes); }).ok(); },
          std::move(examples)};
}

}  // namespace

std::map<std::string, FuzzTarget> FuzzTargets() {
  return {
      {"parquet", Target(ParquetPages, ColumnarExamples(false))},
      {"orc", Target(OrcStreams, ColumnarExamples(true))},
      {"uri", Target(Uri, {"postgresql://ann:p%40ss@[::1]:5432,b/shop?sslmode=require&a=b"})},
      {"pgoutput", Target(ReplicationStream, {ExampleStream()})},
      {"thrift", Target(ThriftMessage, {ExampleThriftReply()})},
      {"log", Target(LogEntry, {ExampleEntry()})},
      {"run", Target(IndexRun, {std::string("\1\1\1\x16\x10") + std::string((2 * 23) + 16, 'x')})},
      {"date", Target(Date, {"2022-01-02T09:05:00.123456789+08:00", "20220102", "2022年1月2日",
                             "Jan 2, 2022 9:05 PM"})},
      {"type",
       Target(TypeNames, {"a:decimal(12,2),`b c`:map<string,array<struct<x:timestamp(9)>>>"})},
      {"value",
       Target(TypedValue,
              {"decimal(12,2)\n1.5e3", "map<int,struct<a:binary>>\n{\"1\":{\"a\":\"AA==\"}}",
               "array<binary>\n{\"\\\\x00\",NULL}", " array<date>\n2022-01-02\2\\N"})},
      {"csv", Target([](const std::string& text) { TextFile({.format = "csv"}, text); },
                     {"title\r\nid;v\r\n1;\"a\"\"\n\"\r\n;\r\n",
                      "id,int,string\n1,12,a\n2,,\"\"\"\"\n" + std::string(70, '3') + ",4,x\n",
                      std::string("\0\0\0\5\0\0\0\7\5\x10id\n1\n", 15)})},
      {"dump", Target(Dump, {"0id\tv\n1\ta\\\n\\0\n", "1id\tv\n1\t\\101\\x41$1,0\n",
                             "2id,v\n1,\"a\\\"\"\n", "31\1a\\\1\\n\n"})},
      {"json",
       Target(
           JsonText,
           {R"({"x":[{"b":1}],"a":{"b":[{"id":-1.5e3,"v":"\u00e9\ud83d\ude00\n"},{"id":null}]}})",
            "[\n{\"id\":[true,{}]}\n]"})},
      {"source_types",
       Target(SourceTypes,
              {"a:enum('x','it''s,'),`b:c`:numeric(6,2)[],d:timestamp(3) with time zone"})},
      {"condition",
       Target(Conditions, {"`a b` NOT IN ('it''s', 5) AND c IS NOT NULL AND d>=1.5", "op=D|X"})},
      {"pattern", Target(PatternedDate, {"%d/%m/%Y %H:%M:%S.%f%z\n03/04/1990 01:02:03.5+08"})},
      {"binlog",
       Target(
           Binlog,
           {R"(0{"database":"d","table":"t","type":"update","ts":1,"position":"b.1:4","xoffset":0,"data":{"id":2,"v":[1.5]},"old":{"id":1}})",
            R"(0{"type":"insert","data":{"id":1,"a":"2022-01-01 00:00:00","b":5,"c":"AA==","d":["x"],"e":{"k":1}}})",
            R"j(1{"type":"INSERT","mysqlType":{"e":"enum('a')","s":"set('a')","b":"blob"},"data":[{"id":"2","e":"1","s":"1","b":"ÿ"}]})j",
            R"(2{"op":"u","source":{"connector":"postgresql","lsn":1},"after":{"id":1,"a":5,"b":"AQ==","f":5,"g":5,"h":["AQ=="],"i":-1,"v":"__debezium_unavailable_value"}})",
            R"(3{"id":1,"a":5,"c":"cafe","__deleted":"false","__op":"u","__source_ts_ms":1,"__lsn":7})",
            R"(1{"isDdl":true,"type":"ALTER","es":1,"sql":"/* a */ ALTER TABLE `t` DROP PARTITION p"})"
            "\n"
            R"({"type":"INSERT","data":[{"id":"2"}]})",
            R"(1{"type":"UPDATE","isDdl":false,"es":1000,"data":[{"id":"2"}],"old":[{"id":"1"}]})",
            R"j(2{"op":"c","source":{"ts_ms":1,"file":"b.1","pos":4},"after":{"id":1,"date":5,"timestamp":7,"decimal(9,2)":"AQ=="}})j",
            R"(2{"schema":{"fields":[{"field":"after","fields":[{"field":"v","name":"a.Decimal","parameters":{"scale":"2"}},)"
            R"({"field":"t","name":"a.MicroTime"}]}]},"payload":{"op":"r","source":{"ts_ms":0},"after":{"id":1,"v":"AQ==","t":5}}})"})},
  };
}

}  // namespace zipchain::test
