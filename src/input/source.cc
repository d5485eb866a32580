#include "input/source.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "input/feeds/feed.h"
#include "input/files/partition_columns.h"
#include "input/listing.h"
#include "input/text/json_records.h"
#include "input/text/text_stream.h"
#include "values/convert.h"
#include "values/date_pattern.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

void CheckOptions(const Input& input) {
  const std::vector<std::string> formats = {"csv",   "jsonl",    "orc",     "parquet", "hive",
                                            "mysql", "postgres", "maxwell", "canal",   "debezium"};
  if (!input.format.empty() && std::ranges::count(formats, input.format) == 0) {
    WrongCall("--input-format is one of ", Join(formats), ", not ", Quoted(input.format));
  }
  if (!input.source_table.empty() && !IsFeed(input.format)) {
    WrongCall("--source-table needs --input-format maxwell, canal or debezium");
  }
  if (!input.decimals.empty() && input.decimals != "base64" && input.decimals != "text")
    WrongCall("--decimals is base64 or text, not ", Quoted(input.decimals));
  if (input.escape.size() > 1)
    WrongCall("--escape takes one character, such as \\, not ", Quoted(input.escape));
  CheckDatePattern(input.date_format);
  ParseSourceTypes(input.source_types);
  if (input.paths.empty() == !input.stream)
    WrongCall("give the input either as paths or as a stream");
}

std::string FormatOf(const FileBytes& file, const Input& input) {
  if (!input.format.empty() && input.format != "csv" && input.format != "hive") return input.format;
  const std::string head = Unwrap(file.open()->ReadAt(0, 8, true))->ToString();
  if (head.starts_with("PAR1") && head.size() > 4 && head[4] <= '\x15') return "parquet";
  // A header may start with ORCID, say, but text does not end in a postscript.
  if (head.starts_with("ORC")) {
    const InputBytes bytes = file.open();
    const int64_t size = Unwrap(bytes->GetSize());
    const std::string tail =
        Unwrap(bytes->ReadAt(std::max<int64_t>(size - 32, 0), 32, true))->ToString();
    const auto is_control = [](uint8_t c) { return c < '\t'; };
    if (input.format.empty() ? std::ranges::any_of(head + tail, is_control)
                             : tail.find("\3ORC") != std::string::npos)
      return "orc";
  }
  if (!input.format.empty()) return input.format;
  constexpr size_t kEnough = 4096;
  return StartsAsJson(TextStream(file, input.encoding).Peek(kEnough)) ? "jsonl" : "csv";
}

InputFile OpenFile(const Context& context, const FileBytes& file, const std::string& format,
                   const Input& input, const TableHints& hints, const DecoderMaker& feed,
                   int64_t& room) {
  if (format == "parquet") return OpenParquetInput(context, file, input);
  if (format == "orc") return OpenOrcInput(context, file, input);
  if (format != "jsonl" && !feed) return OpenDelimitedInput(context, file, input, hints);
  return OpenJsonInput(context, file, input, feed, room);
}

// A piece and its place in the input.
struct PlacedPiece {
  std::optional<InputBatch> Next() {
    while (!rest.rows || rest.rows->num_rows() == 0) {
      rest = piece.next();
      if (!rest.rows) return std::nullopt;
      if (rest.rows->num_rows() > end - first)
        Refuse(file->name, " is damaged: it has more rows than it declares");
    }
    const Batch rows = FirstBytes(rest.rows->Slice(0, most_rows), most_bytes);
    const int64_t count = rows->num_rows();
    InputBatch batch{file,
                     rows,
                     first,
                     first - file_first,
                     {},
                     NameIndex(rows->schema()->field_names()),
                     rest.undecoded};
    rest.undecoded.first += count;
    rest.rows = rest.rows->Slice(count);
    if (!rest.lines.empty()) {
      batch.lines.assign(rest.lines.begin(), rest.lines.begin() + count);
      rest.lines.erase(rest.lines.begin(), rest.lines.begin() + count);
    }
    first += count;
    return batch;
  }

  const InputFile* file;
  InputPiece piece;
  int64_t file_first;
  int64_t first;
  int64_t end;
  int64_t most_rows;
  int64_t most_bytes;
  DecodedRows rest;
};

class Cursor {
 public:
  Cursor(Context context, const std::vector<InputFile>& files, InputPass pass)
      : context_(std::move(context)), files_(files), pass_(std::move(pass)) {
    pass_.columns.is_whole_input = files.size() == 1;
  }

  int64_t end() const { return end_; }

  std::optional<PlacedPiece> operator()() {
    while (file_ < files_.size()) {
      if (!pieces_) pieces_ = files_[file_].read(pass_.columns);
      if (auto piece = pieces_()) {
        constexpr int64_t kSteps = 1000;
        context_.Report(pass_.stage,
                        static_cast<int64_t>(kSteps * (static_cast<double>(file_) + share_)),
                        kSteps * std::ssize(files_));
        share_ = std::min(share_ + piece->share, 1.0);
        const int64_t first = std::exchange(end_, end_ + piece->most_rows);
        if (!pass_.rows(first, end_)) continue;
        const int64_t absent =
            std::max<int64_t>(pass_.width - std::ssize(files_[file_].columns), 0);
        return PlacedPiece{&files_[file_],
                           std::move(*piece),
                           file_first_,
                           first,
                           end_,
                           RowsOfCells(context_, absent),
                           context_.memory().batch()};
      } else {
        ++file_;
        pieces_ = nullptr;
        file_first_ = end_;
        share_ = 0;
      }
    }
    return std::nullopt;
  }

 private:
  Context context_;
  const std::vector<InputFile>& files_;
  InputPass pass_;
  size_t file_ = 0;
  InputPieces pieces_;
  double share_ = 0;
  int64_t file_first_ = 0;
  int64_t end_ = 0;
};

}  // namespace

InputBatch InputBatch::Only(std::span<const int32_t> picks) const {
  std::vector<std::string> names = rows->schema()->field_names();
  std::vector<Array> columns = Take(rows->columns(), picks);
  for (const auto& [name, column] : undecoded.columns) {
    names.push_back(name);
    columns.push_back(column->Pick(undecoded.first, picks));
  }
  return {file,  MakeBatch(names, columns), first, number,
          lines, NameIndex(names),          {},    {picks.begin(), picks.end()}};
}

std::string InputBatch::Where(int64_t row) const {
  if (!picked.empty()) row = picked[row];
  return lines.empty() ? Cat(file->name, ", row ", number + row + 1)
                       : Cat(file->name, ", line ", lines[row]);
}

Array InputBatch::Column(std::string_view name) const {
  const auto place = indices.Find(name);
  return place ? rows->columns()[*place] : nullptr;
}

Array InputBatch::Convert(const Array& column, std::string_view name, const Type& type,
                          const Zone& zone, bool evolves) const {
  try {
    CheckLength(column);
    if (file->notation != Notation::kMysql || type->id() != arrow::Type::BINARY) CheckText(column);
    Array converted = ConvertLazily(column, type, {zone, file->notation, file->date_format});
    if (converted != column && file->typing == Typing::kExact) CheckText(converted);
    return converted;
  } catch (const BadValue& bad) {
    std::string why = bad.what();
    if (evolves && why.ends_with(kAdviceToEvolve))
      why.replace(why.size() - kAdviceToEvolve.size(), std::string::npos,
                  "; correct the value, or give the column another type with alter --type");
    Refuse(Where(bad.index), ", column ", Quoted(name), ": ", why);
  }
}

OpenedInput::OpenedInput(const Context& context, const Input& input, const TableHints& hints,
                         bool once)
    : context_(context) {
  CheckOptions(input);
  if (input.stream) {
    files_.push_back(OpenStreamInput(context, input, once));
    name_ = files_[0].name;
  }
  const auto feed = IsFeed(input.format) ? std::make_shared<Feed>(input, hints) : nullptr;
  NameIndex warned;
  int64_t room = context.memory().kept_stream();
  for (const std::string& path : input.paths) {
    if (name_.empty()) name_ = path == "-" ? "standard input" : EscapeControls(path);
    std::optional<std::string> first_day;
    for (const ListedFile& listed : ListInput(context, path)) {
      if (Unwrap(listed.bytes.open()->GetSize()) == 0) continue;
      const PartitionColumns folders(input, hints, path, listed);
      const std::string format = FormatOf(listed.bytes, input);
      InputFile& file =
          files_.emplace_back(OpenFile(context, listed.bytes, format, input, folders.hints(),
                                       feed ? feed->decoders() : nullptr, room));
      file.format = format;
      file.day = folders.day();
      for (const PartitionFolder& folder : folders.AddTo(file)) {
        if (!warned.Add(folder.name)) continue;
        warnings_.push_back(Cat("folders such as ", Quoted(folder.name + "=" + folder.value),
                                " are no column; name it in the table's --key or --types, or if "
                                "they are days, in --partition-name"));
      }
      if (!first_day) first_day = file.day;
      if (file.day == first_day) continue;
      spans_days_ = Cat(EscapeControls(path), " spans several days, such as ",
                        Quoted(PartitionNameOf(input) + "=" + *first_day), " and ",
                        Quoted(PartitionNameOf(input) + "=" + file.day),
                        "; apply one of its folders, or load them all with backfill");
    }
  }
  if (feed) Append(warnings_, feed->Conclude());
  for (InputFile& file : files_) file.date_format = input.date_format;
  const auto is_empty = [](const InputFile& file) { return !file.read || file.columns.empty(); };
  std::ranges::copy_if(files_, std::back_inserter(empty_files_), is_empty);
  std::erase_if(files_, is_empty);
  for (InputFile& file : empty_files_)
    file.indices = NameIndex(arrow::Schema(file.columns).field_names());
}

void OpenedInput::RequireOneDay() const {
  if (!spans_days_.empty()) Refuse(spans_days_);
}

int64_t OpenedInput::ForEachBatch(const InputPass& pass,
                                  const std::function<void(int, const InputBatch&)>& visit) const {
  Cursor cursor(context_, files_, pass);
  ForEachParallel(context_, cursor, [&](int worker, PlacedPiece& piece) {
    while (const auto batch = piece.Next()) {
      visit(worker, *batch);
      context_.CheckInterrupt();
    }
  });
  return cursor.end();
}

std::function<std::optional<InputBatch>()> OpenedInput::InOrder(const InputPass& pass) const {
  return [cursor = Cursor(context_, files_, pass), piece = std::optional<PlacedPiece>()]() mutable {
    std::optional<InputBatch> batch = piece ? piece->Next() : std::nullopt;
    while (!batch && (piece = cursor())) batch = piece->Next();
    return batch;
  };
}

void OpenedInput::Revisit(const std::vector<int64_t>& ordinals,
                          const std::function<void(const InputBatch&, int64_t)>& visit) const {
  const auto holds_one = [&](int64_t first, int64_t end) {
    const auto next = std::ranges::lower_bound(ordinals, first);
    return next != ordinals.end() && *next < end;
  };
  const auto next = InOrder({.rows = holds_one});
  while (const auto batch = ordinals.empty() ? std::nullopt : next()) {
    for (const int64_t ordinal : ordinals) {
      if (ordinal >= batch->first && ordinal < batch->first + batch->rows->num_rows())
        visit(*batch, ordinal - batch->first);
    }
  }
}

}  // namespace zipchain
