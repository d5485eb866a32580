#include "input/opened_input.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/check.h"
#include "base/error.h"
#include "base/parallel.h"
#include "input/formats.h"
#include "input/source.h"
#include "values/convert.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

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

  const InputUnit* file;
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
  Cursor(Context context, const std::vector<InputUnit>& files, InputPass pass)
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
  const std::vector<InputUnit>& files_;
  InputPass pass_;
  size_t file_ = 0;
  InputPieces pieces_;
  double share_ = 0;
  int64_t file_first_ = 0;
  int64_t end_ = 0;
};

}  // namespace

InputBatch InputBatch::Only(std::span<const int32_t> picks) const {
  DebugCheckSorted(picks);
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
                       : Cat(file->name, ", ", file->label(lines[row]));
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
    Array converted =
        ConvertLazily(column, type, {zone, file->notation, file->date_format, file->date});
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
    : OpenedInput(context, input, hints, OpenSource(context, input)->Open(hints, once)) {}

OpenedInput::OpenedInput(const Context& context, const Input& input, const TableHints& hints,
                         OpenedUnits opened)
    : context_(context), zone_(hints.zone) {
  files_ = std::move(opened.units);
  name_ = std::move(opened.name);
  warnings_ = std::move(opened.warnings);
  spans_days_ = std::move(opened.spans_days);
  source_tables_ = std::move(opened.source_tables);
  require_unchanged_ = std::move(opened.require_unchanged);
  for (InputUnit& file : files_) {
    file.date_format = input.date_format;
    file.date = hints.date;
  }
  const auto is_empty = [](const InputUnit& file) { return !file.read || file.columns.empty(); };
  std::ranges::copy_if(files_, std::back_inserter(empty_files_), is_empty);
  std::erase_if(files_, is_empty);
  for (InputUnit& file : empty_files_)
    file.indices = NameIndex(arrow::Schema(file.columns).field_names());
  const auto layer = LayerOf(input);
  for (InputUnit& file : files_) {
    if (layer && !file.is_from_server && !file.only_deletes) layer(file);
  }
}

OpenedInput OpenedInput::With(std::vector<InputUnit> files) const {
  OpenedInput other = *this;
  other.files_ = std::move(files);
  other.spans_days_.clear();
  return other;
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
  DebugCheckSorted(ordinals);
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
