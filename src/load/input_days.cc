#include "load/input_days.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <mutex>

#include "base/error.h"
#include "bind/columns.h"
#include "bind/instants.h"

namespace zipchain {
namespace {

using DatesOfRows = std::function<std::vector<Instant>(const InputBatch&)>;

DatesOfRows DatesIn(const std::string& column, const TimeModel& time_model, const Zone& zone) {
  return [=](const InputBatch& batch) {
    std::vector<Instant> dates = batch.Column(column)
                                     ? InstantsIn(batch, column, time_model, zone)
                                     : std::vector(batch.rows->num_rows(), kNoInstant);
    for (int64_t row = 0; Instant& date : dates) {
      if (date == kNoInstant)
        Refuse(batch.Where(row), ": its --date-column ", Quoted(column),
               " is NULL; give every row a date");
      date = time_model.Floor(date);
      ++row;
    }
    return dates;
  };
}

// `first` counts the file's rows before the piece. Each row keeps its number, for messages.
InputPiece RowsOfDate(InputPiece piece, int64_t first, std::shared_ptr<const InputUnit> file,
                      Instant date, DatesOfRows dates_of) {
  piece.next = [next = std::move(piece.next), first, file = std::move(file), date,
                dates_of = std::move(dates_of)]() mutable {
    const DecodedRows all = next();
    if (!all.rows) return DecodedRows();
    std::vector<int32_t> picks;
    DecodedRows own;
    const InputBatch batch{.file = file.get(),
                           .rows = all.rows,
                           .number = first,
                           .lines = all.lines,
                           .indices = NameIndex(all.rows->schema()->field_names())};
    for (int32_t row = 0; const Instant its : dates_of(batch)) {
      if (its == date) {
        picks.push_back(row);
        own.lines.push_back(all.lines.empty() ? first + row + 1 : all.lines[row]);
      }
      ++row;
    }
    first += all.rows->num_rows();
    own.rows = Take(all.rows, picks);
    return own;
  };
  return piece;
}

}  // namespace

InputDays::InputDays(OpenedInput whole, TimeModel time_model, std::string column)
    : whole_(std::move(whole)), time_model_(std::move(time_model)), column_(std::move(column)) {
  RequireColumn(whole_.files(), {.name = column_}, "--date-column");
  const DatesOfRows dates_of = DatesIn(column_, time_model_, whole_.zone());
  std::mutex mutex;
  const InputPass pass{"finding the days",
                       {[&](const std::string& name) { return SameName(name, column_); }}};
  whole_.ForEachBatch(pass, [&](int /*worker*/, const InputBatch& batch) {
    std::map<Instant, Bounds<int64_t>> own;
    for (int64_t row = batch.number; const Instant date : dates_of(batch)) own[date].Include(row++);
    const std::scoped_lock lock(mutex);
    for (const auto& [date, rows] : own)
      rows_[date][batch.file - whole_.files().data()].Include(rows);
    constexpr size_t kMostDates = 100'000;
    if (rows_.size() > kMostDates)
      Refuse("--date-column ", Quoted(column_), " has more than ", Grouped(kMostDates),
             " values, and each is a load; for the times of changes, use --time-column");
  });
}

std::vector<Instant> InputDays::dates() const {
  std::vector<Instant> dates;
  for (const auto& [date, rows] : rows_) dates.push_back(date);
  return dates;
}

OpenedInput InputDays::Of(Instant date) const {
  std::vector<InputUnit> files;
  for (const auto& [place, rows] : rows_.at(date)) {
    const auto whole = std::make_shared<const InputUnit>(whole_.files()[place]);
    InputUnit& file = files.emplace_back(*whole);
    file.date = date;
    file.used_up.push_back(column_);
    if (file.typing == Typing::kExact) file.label = [](int64_t row) { return Cat("row ", row); };
    file.read = [whole, stretch = rows, date, column = column_,
                 dates_of = DatesIn(column_, time_model_, whole_.zone())](
                    const ColumnChoice& wanted) -> InputPieces {
      // Rows can be picked only from columns that are decoded.
      const ColumnChoice choice{.needed =
                                    [=](const std::string& name) {
                                      return SameName(name, column) || wanted.needed(name);
                                    },
                                .zone = wanted.zone};
      return [=, pieces = whole->read(choice),
              end = int64_t{0}]() mutable -> std::optional<InputPiece> {
        while (auto piece = end <= stretch.most ? pieces() : std::nullopt) {
          const int64_t first = std::exchange(end, end + piece->most_rows);
          if (end > stretch.least)
            return RowsOfDate(std::move(*piece), first, whole, date, dates_of);
        }
        return std::nullopt;
      };
    };
  }
  return whole_.With(std::move(files));
}

}  // namespace zipchain
