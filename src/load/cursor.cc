// A row gets its cursor value when its statement runs, and is seen only when its transaction has
// committed. So each read goes back from the watermark by the overlap.
//
//   09:00:00  a transaction sets updated_at = 09:00:00 in row 1, and stays open
//   09:00:05  another sets 09:00:05 in row 2, and commits
//   09:00:10  a load sees only row 2, and stores the watermark 09:00:05
//   09:00:20  the first transaction commits
//
// The next load reads from 08:00:05 on, and so finds row 1. Row 2 comes again and changes nothing.
#include "load/cursor.h"

#include <arrow/type.h>

#include "base/error.h"
#include "hashing/hashing.h"
#include "history/time_text.h"
#include "values/types.h"

namespace zipchain {
namespace {

using CursorKind = SourceType::Kind;

constexpr int64_t kCountOverlap = 1000;

// Gives how many of its units make a second, if the number is a recent time since 1970.
std::optional<int64_t> EpochUnitsOf(int64_t number, Instant now) {
  for (const int64_t units : {1, 1'000, 1'000'000, 1'000'000'000}) {
    if (std::abs((number / units) - (now / kSecond)) < 3660 * (kDay / kSecond)) return units;
  }
  return std::nullopt;
}

int64_t IntegerOf(const std::string& text, const ServerColumn& column) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (!number)
    Refuse("the cursor ", Quoted(column.name), " has the value ", Quoted(text),
           ", which is too great");
  return *number;
}

// Gives the least value that is read again.
std::string LowerBound(const Database& database, const ServerColumn& column, int64_t watermark,
                       const std::string& overlap, Instant now) {
  const auto duration = [&] {
    return overlap.empty() ? kHour : ParseDuration(overlap, "--overlap");
  };
  switch (column.type.kind) {
    case CursorKind::kDate:
      return Cat("'", FormatDate(watermark - duration()), "'");
    case CursorKind::kDateTime:
      return Cat("'", FormatTime(watermark - duration()), "'");
    case CursorKind::kZoned:
      return database.InstantLiteral(watermark - duration());
    default:
      break;
  }
  const std::optional<int64_t> units = EpochUnitsOf(watermark, now);
  std::optional<int64_t> count = ParseInteger(overlap);
  if (!count && !units && !overlap.empty())
    WrongCall("the cursor ", Quoted(column.name),
              " holds no times, so --overlap is a count, such as 1000");
  if (count < 0 && count) WrongCall("--overlap must not be negative");
  if (!count)
    count = units ? std::min(duration() / kSecond, watermark / *units) * *units : kCountOverlap;
  return Cat(std::max(watermark, INT64_MIN + *count) - *count);
}

}  // namespace

bool IsOfCursor(const Load& load) { return load.position.contains("cursor"); }

CursorRead PlanCursor(Database& database, const ServerTable& table, const CursorOptions& options,
                      const SourcePosition& last, Instant now) {
  const auto found = std::ranges::find_if(table.columns, [&](const ServerColumn& column) {
    return SameName(column.name, options.column);
  });
  if (found == table.columns.end())
    Refuse(table.shown, " has no column ", Quoted(options.column), ", which --cursor names");
  ServerColumn column = *found;
  const std::string name = database.Identifier(column.name);
  const std::string shown = database.Selected(column, nullptr);
  // MySQL's timestamp is an instant, and PostgreSQL's a time on some wall clock.
  if (column.type.kind == CursorKind::kTimestamp)
    column.type.kind = shown == name ? CursorKind::kDateTime : CursorKind::kZoned;
  const CursorKind kind = column.type.kind;
  const bool is_time =
      kind == CursorKind::kDate || kind == CursorKind::kDateTime || kind == CursorKind::kZoned;
  if (!is_time && kind != CursorKind::kInteger && kind != CursorKind::kUnsigned64)
    Refuse("the cursor ", Quoted(column.name), " must be a date, a time or a whole number");

  // One row with a slip in its year would otherwise hide every change until then.
  const auto greatest = [&](const std::string& bound) {
    return database.client().Query(Cat("SELECT ", shown, " FROM (SELECT max(", name, ") AS ", name,
                                       " FROM ", table.from, bound, ") AS m"))[0][0];
  };
  std::string watermark = greatest(is_time ? Cat(" WHERE ", name, " <= CURRENT_TIMESTAMP(6)") : "");
  if (is_time && !ParseTime(watermark)) watermark.clear();  // as for MySQL's zero
  const auto number = [&](const std::string& text) {
    return is_time ? ParseServerTime(text) : IntegerOf(text, column);
  };
  if (const auto units =
          is_time || watermark.empty() ? std::nullopt : EpochUnitsOf(number(watermark), now);
      units && number(watermark) / *units > (now / kSecond) + 1)
    watermark = greatest(Cat(" WHERE ", name, " <= ", ((now / kSecond) + 1) * *units));

  // A new column's default changes every row and no cursor.
  std::string layout;
  for (const ServerColumn& one : table.columns)
    layout += Cat(one.name, " ", TypeName(*one.type.Stored(false)), "\n");
  CursorRead read{.position = {{"cursor", Lower(column.name)},
                               {"layout", Hex(HashBytes(layout))},
                               {"source", Cat(table.oid, is_time ? " time" : " number")}}};
  const bool goes_on = last.contains("watermark") && std::ranges::includes(last, read.position);
  if (watermark.empty()) return read;
  read.position["watermark"] = watermark;
  const std::string bound = LowerBound(
      database, column, number(goes_on ? last.at("watermark") : watermark), options.overlap, now);
  // If the greatest value has gone back, the source may be from a backup, with older rows anywhere.
  if (!goes_on || number(watermark) < number(last.at("watermark"))) return read;
  read.condition = Cat(name, " >= ", bound, " OR ", name, " IS NULL");
  // MySQL's zero date tells as little as NULL does.
  if (is_time && database.notation() == Notation::kMysql)
    read.condition += Cat(" OR ", name, " = 0");
  return read;
}

}  // namespace zipchain
