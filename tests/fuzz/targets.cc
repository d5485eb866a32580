#include "fuzz/targets.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "cpp/memory_storage.h"
#include "hashing/hashing.h"
#include "input/feeds/binlog.h"
#include "table/run.h"
#include "values/convert.h"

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
                   .recent = {{Load()}, {SpanFile()}},
                   .runs = {{RunFile()}}};
  state.definition.AddColumn(1, "id", ParseType("array<int>"), 0);
  return EncodeState(state).substr(kEnvelopeBytes);
}

// The first bytes choose the layout, and the rest is sealed as the records and their fences.
void IndexRun(const std::string& bytes) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(bytes.at(i)); };
  RunFile file{.hashes = kAllPlaces,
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
  const RunReader reader(OneThread(), storage, {{file}}, Access::kBulk);
  std::vector<Statement> statements;
  reader.Scan(kAllPlaces, statements);
  SortByPlace(statements);
  std::vector<uint64_t> hashes(statements.size());
  std::ranges::transform(statements, hashes.begin(), &Statement::hash_high);
  reader.Probe(hashes, statements);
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

// Reads the bytes as a file, as far as its columns of text.
void TextFile(const std::string& format, const std::string& bytes) {
  const FileBytes file{
      "file",
      [&] { return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(bytes)); }};
  const Input input{.format = format};
  const TableHints expected{{{"id"}}, [](const std::string& name) {
                              return Guard([&] { return ParseType(name); }).ValueOr(nullptr);
                            }};
  const InputFile opened =
      format == "csv" ? OpenDelimitedInput(OneThread(), file, input, expected)
                      : OpenJsonInput(OneThread(), file, input, BinlogDecoder(input, expected));
  if (opened.columns.empty()) Refuse("no rows");
  const InputPieces pieces = opened.read([](const std::string& /*name*/) { return true; });
  while (const auto piece = pieces()) Require(std::ssize(piece->next().lines) <= piece->most_rows);
}

void Binlog(const std::string& text) {
  TextFile(std::array{"maxwell", "canal", "debezium"}[static_cast<uint8_t>(text.at(0)) % 3],
           text.substr(1));
}

FuzzTarget Target(const std::function<void(const std::string&)>& parse,
                  std::vector<std::string> examples) {
  return {[parse](const std::string& bytes) { return Guard([&] { parse(bytes); }).ok(); },
          std::move(examples)};
}

}  // namespace

std::map<std::string, FuzzTarget> FuzzTargets() {
  return {
      {"log", Target(LogEntry, {ExampleEntry()})},
      {"run", Target(IndexRun, {std::string("\1\1\1\x16\x10") + std::string((2 * 23) + 16, 'x')})},
      {"date", Target(Date, {"2022-01-02T09:05:00.123456789+08:00", "20220102", "2022年1月2日",
                             "Jan 2, 2022 9:05 PM"})},
      {"type",
       Target(TypeNames, {"a:decimal(12,2),`b c`:map<string,array<struct<x:timestamp(9)>>>"})},
      {"value", Target(TypedValue, {"decimal(12,2)\n1.5e3",
                                    "map<int,struct<a:binary>>\n{\"1\":{\"a\":\"AA==\"}}",
                                    " array<date>\n2022-01-02\2\\N"})},
      {"csv", Target([](const std::string& text) { TextFile("csv", text); },
                     {"title\r\nid;v\r\n1;\"a\"\"\n\"\r\n;\r\n"})},
      {"binlog",
       Target(
           Binlog,
           {R"(0{"database":"d","table":"t","type":"update","ts":1,"position":"b.1:4","xoffset":0,"data":{"id":2,"v":[1.5]},"old":{"id":1}})",
            R"(1{"type":"UPDATE","isDdl":false,"es":1000,"data":[{"id":"2"}],"old":[{"id":"1"}]})",
            R"j(2{"op":"c","source":{"ts_ms":1,"file":"b.1","pos":4},"after":{"id":1,"date":5,"timestamp":7,"decimal(9,2)":"AQ=="}})j",
            R"(2{"schema":{"fields":[{"field":"after","fields":[{"field":"v","name":"a.Decimal","parameters":{"scale":"2"}},)"
            R"({"field":"t","name":"a.MicroTime"}]}]},"payload":{"op":"r","source":{"ts_ms":0},"after":{"id":1,"v":"AQ==","t":5}}})"})},
  };
}

}  // namespace zipchain::test
