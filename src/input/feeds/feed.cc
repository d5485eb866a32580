#include "input/feeds/feed.h"

#include <fnmatch.h>

#include <ranges>

#include "base/error.h"
#include "input/feeds/spelling.h"
#include "input/text/json_records.h"

namespace zipchain {
namespace {

std::string FullName(const TableName& name) {
  std::string full;
  for (const std::string_view part : {name.database, name.schema, name.table}) {
    if (!part.empty()) full.append(full.empty() ? "" : ".").append(part);
  }
  return full;
}

bool Matches(const std::string& pattern, const TableName& name) {
  const auto parts = Split(pattern, ".");
  const auto fits = [&](size_t from_end, std::string_view text) {
    std::string glob;
    for (const char c : parts.end()[-static_cast<int64_t>(from_end)])
      glob.append(c == '*' ? "" : "\\").append(1, c);
    return fnmatch(glob.c_str(), std::string(text).c_str(), FNM_CASEFOLD) == 0;
  };
  if (SameName(pattern, name.table)) return true;
  if (parts.size() > 3 || !fits(1, name.table)) return false;
  if (parts.size() == 2)
    return fits(2, name.database) || (!name.schema.empty() && fits(2, name.schema));
  return parts.size() == 1 || (fits(2, name.schema) && fits(3, name.database));
}

}  // namespace

class Feed::Decoder final : public RecordDecoder {
 public:
  Decoder(std::shared_ptr<Feed> feed, Records records)
      : feed_(std::move(feed)),
        records_(std::move(records)),
        document_({"schema", "mysqlType", "sqlType"}) {
    dialect_ = feed_->make_dialect_(feed_->settings_, document_, findings_);
  }

  ~Decoder() override {
    const std::scoped_lock lock(feed_->mutex_);
    feed_->settled_.settled |= findings_.settled;
    feed_->first_event_ = std::min(feed_->first_event_, first_event_);
    for (const auto& [doubt, raised] : findings_.raised) {
      const std::tuple own(records_.name, raised.first,
                           Cat(WhereIs(raised.first), " ", raised.second));
      auto& first = feed_->refusals_.try_emplace(doubt, own).first->second;
      first = std::min(first, own);
    }
  }

  void Decode(std::string_view record, int64_t line, const Emit& emit) override {
    const JsonValue root = document_.Parse(record);
    const JsonValue& message = dialect_->MessageIn(root);
    if (message.is_null()) return;
    if (message.kind != JsonValue::Kind::kObject) Malformed("it is not a JSON object");
    const TableName table = dialect_->TableOf(message);
    const Verdict& verdict = VerdictOn(table);
    if (!verdict.wanted) return;

    events_.clear();
    findings_.line = line;
    dialect_->Read(message, events_);
    if (events_.empty()) return;
    if (events_[0].row == nullptr) {
      const std::scoped_lock lock(feed_->mutex_);
      feed_->removals_.push_back(
          {WhereIs(line), verdict.full_name, table.table.empty(), events_[0].note.utc});
      return;
    }
    first_event_ = std::min(first_event_, events_[0].note.utc);
    if (verdict.full_name != chosen_) feed_->Choose(chosen_.emplace(verdict.full_name));
    if (dialect_->TypesText() != types_text_) {
      types_text_ = dialect_->TypesText();
      columns_.clear();
      places_.clear();
    }
    for (FeedEvent& event : events_) {
      event.note.trace.table = verdict.hash;
      EmitRows(event, emit);
    }
  }

  std::map<std::string, Type> DeclaredTypes() const override { return declared_; }

 private:
  struct Verdict {
    std::array<std::string, 3> parts;
    std::string full_name;
    bool wanted = true;
    uint32_t hash = ShortHash(full_name);
  };

  std::string WhereIs(int64_t line) const { return Cat(records_.name, ", ", records_.label(line)); }

  const Verdict& VerdictOn(const TableName& table) {
    if (table.database != last_.parts[0] || table.schema != last_.parts[1] ||
        table.table != last_.parts[2]) {
      last_ = {{std::string(table.database), std::string(table.schema), std::string(table.table)},
               FullName(table),
               feed_->Wants(table)};
    }
    return last_;
  }

  // Rows mostly repeat the order of their members, so `likely` is tried first. The result lasts
  // until the next call.
  const FeedColumn& ColumnOf(const JsonValue& cell, size_t likely) {
    return likely < columns_.size() && cell.IsNamed(columns_[likely].name) ? columns_[likely]
                                                                           : FindColumn(cell.name);
  }

  const FeedColumn& FindColumn(std::string_view name) {
    if (const auto known = places_.find(name); known != places_.end())
      return columns_[known->second];
    const FeedSettings& settings = feed_->settings_;
    FeedColumn column{.name = std::string(name), .is_key = IsKeyName(settings.hints, name)};
    column.is_nullable_key = column.is_key && settings.hints.is_nullable(column.name);
    if (const auto given = settings.source_types.find(Lower(name));
        given != settings.source_types.end()) {
      column.source = given->second;
      column.flagged = true;
      column.declared = column.source.Stored(false);
    }
    dialect_->Describe(column);
    column.target = settings.hints.type_of(column.name);
    if (!column.target) column.target = column.declared;
    if (column.declared) declared_[column.name] = column.declared;
    places_[column.name] = columns_.size();
    return columns_.emplace_back(std::move(column));
  }

  // Flink drops the zeros at the end of a decimal, and text would keep it as another value.
  void RespellNumber(JsonValue& number, const FeedColumn& column) {
    if (const auto digits = WithoutExponent(number.text, column))
      number.text = document_.Keep(*digits);
    if (column.source.kind == SourceType::Kind::kDecimal &&
        number.text.find_first_of("eE") == std::string_view::npos)
      number.text = document_.Keep(WithFraction(std::string(number.text), column.source.digits));
  }

  void WeighDefault(const JsonValue& value, const FeedColumn& column) {
    if (value.is_null()) findings_.Settle(Doubt::kDefaults);
    if (value.is_null() || value.text != column.default_for_null) return;
    findings_.Raise(Doubt::kDefaults, [&] {
      return OfValue(value, column,
                     "is its default, and Debezium sends that in place of NULL too; set "
                     "value.converter.replace.null.with.default=false "
                     "and give that with --connector-config, or give it there as true to take the "
                     "values as they were sent");
    });
  }

  // False if it is a stand-in.
  bool Respell(JsonValue& value, const FeedColumn& column) {
    if (value.is_null()) return true;
    if (value.kind == JsonValue::Kind::kNumber &&
        (!column.target || column.IsInto(arrow::Type::STRING)))
      RespellNumber(value, column);
    if (!dialect_->Respell(value, column)) return false;
    if (!value.is_nested() && std::ranges::count(feed_->settings_.nulls, value.text) > 0)
      value = {.name = value.name};
    return true;
  }

  void EmitRows(const FeedEvent& event, const Emit& emit) {
    FeedNote note = event.note;
    cells_.clear();
    for (size_t place = 0; JsonValue cell : event.row->items) {
      const FeedColumn& column = ColumnOf(cell, place++);
      // The rest of a deleted row is not stored, and may be made up.
      if (note.image == FeedNote::Image::kDeletion && !column.is_key) cell = {.name = cell.name};
      if (note.image != FeedNote::Image::kDeletion && column.default_for_null)
        WeighDefault(cell, column);
      if (Respell(cell, column)) {
        cells_.push_back(cell);
      } else if (note.image != FeedNote::Image::kDeletion) {
        note.image = FeedNote::Image::kPartial;
      }
    }
    if (!feed_->table_column_.empty()) {
      if (last_.full_name.empty())
        throw BadValue("names no table, so --source-table-column has nothing to keep");
      cells_.push_back({JsonValue::Kind::kString, feed_->table_column_, last_.full_name});
    }
    if (event.before != nullptr) note.changes_key = EmitFormerKey(event, emit);
    note.trace.is_of_update = note.changes_key;
    if (note.changes_key) note.trace.move = RowTrace::Move::kArrives;
    if (note.image == FeedNote::Image::kDeletion) note.trace.move = RowTrace::Move::kLeaves;
    if (note.trace.move != RowTrace::Move::kStays) dialect_->Trace(*event.row, note.trace);
    emit(cells_, &note);
  }

  // Deletes the key that an update took from its row, if there is one, and adds to `cells_` what
  // only the image before has.
  bool EmitFormerKey(const FeedEvent& event, const Emit& emit) {
    const std::span<const JsonValue> now = event.row->items;
    former_.clear();
    bool differs = false;
    for (size_t place = 0; JsonValue old : event.before->items) {
      const bool is_there = (place < now.size() && now[place].IsNamed(old.name)) ||
                            event.row->Find(old.name) != nullptr;
      const FeedColumn& column = ColumnOf(old, place++);
      if (!column.is_key) {
        if (!is_there) cells_.push_back({.name = old.name});
      } else if ((!old.is_null() || column.is_nullable_key) && Respell(old, column)) {
        if (!is_there) cells_.push_back(old);
        const auto cell = std::ranges::find(cells_, old.name, &JsonValue::name);
        differs = differs || (cell != cells_.end() && (cell->is_null() != old.is_null() ||
                                                       (!old.is_null() && cell->text != old.text)));
        former_.push_back(old);
      }
    }
    if (!differs) return false;
    std::vector<JsonValue> row = cells_;  // the same members, so that the columns keep their order
    for (JsonValue& cell : row) {
      const auto key = std::ranges::find(former_, cell.name, &JsonValue::name);
      if (key != former_.end()) cell = *key;
    }
    FeedNote note = event.note;
    note.image = FeedNote::Image::kDeletion;
    note.trace.move = RowTrace::Move::kLeaves;
    note.trace.is_of_update = true;
    dialect_->Trace(*event.before, note.trace);
    // An update has its row before only if that is whole.
    note.trace.is_sure = true;
    note.trace.fillers = 0;
    emit(row, &note);
    return true;
  }

  std::shared_ptr<Feed> feed_;
  Records records_;
  JsonDocument document_;
  FeedFindings findings_;
  Instant first_event_ = kOpenEnd;
  std::unique_ptr<FeedDialect> dialect_;

  Verdict last_;
  std::optional<std::string> chosen_;
  std::string types_text_;
  std::vector<FeedColumn> columns_;
  std::map<std::string, size_t, std::less<>> places_;
  std::map<std::string, Type> declared_;
  std::vector<FeedEvent> events_;
  std::vector<JsonValue> cells_;
  std::vector<JsonValue> former_;
};

InputFormat FeedFormat(std::string name, MakeDialect* make_dialect) {
  const auto reader = [make_dialect](const FileReading& reading) {
    const auto feed = std::make_shared<Feed>(reading.input, reading.hints, make_dialect);
    return FormatReader{[reading, feed](const FileBytes& file, const TableHints& /*hints*/) {
                          return OpenJsonInput(reading, JsonRecordsOf(file, reading.input),
                                               feed->decoders());
                        },
                        [feed](OpenedUnits& opened) { feed->Conclude(opened); }, feed->decoders()};
  };
  return {.name = std::move(name),
          .reader = reader,
          .is_feed = true,
          .takes = {"source-table", "source-table-column", "source-types", "null"}};
}

Feed::Feed(const Input& input, const TableHints& hints, MakeDialect* make_dialect)
    : settings_{hints, ParseSourceTypes(input.source_types), input.nulls,
                ConnectorSettings::Of(input)},
      make_dialect_(make_dialect),
      pattern_(input.source_table),
      table_column_(input.source_table_column) {}

DecoderMaker Feed::decoders() {
  return [self = shared_from_this()](const Records& records) {
    return std::make_unique<Decoder>(self, records);
  };
}

bool Feed::Wants(const TableName& table) {
  if (pattern_.empty() || table.table.empty() || Matches(pattern_, table)) return true;
  constexpr size_t kListed = 20;
  const std::scoped_lock lock(mutex_);
  others_.insert(FullName(table));
  if (others_.size() > kListed) others_.erase(std::prev(others_.end()));
  return false;
}

void Feed::Choose(const std::string& table) {
  const std::scoped_lock lock(mutex_);
  tables_[ShortHash(table)] = table;
  if (chosen_.empty()) chosen_ = table;
  if (table.empty() || SameName(chosen_, table) || pattern_.find('*') != std::string::npos) return;
  throw BadValue(
      Cat("is of the table ", Quoted(table), ", but the feed also has ", Quoted(chosen_),
          "; choose one with --source-table, or several with a pattern such as shop_*.orders"));
}

bool Feed::RemovesOwnRows(const Removal& removal) const {
  // A script that sets a table up drops it first.
  if (!settings_.hints.has_columns && removal.utc <= first_event_) return false;
  if (!removal.is_of_database)
    return !pattern_.empty() || chosen_.empty() || SameName(chosen_, removal.name);
  const auto is_in_it = [&](const std::string& table) {
    return Lower(table).starts_with(Lower(removal.name) + ".");
  };
  return (pattern_.empty() && chosen_.empty()) || is_in_it(pattern_) ||
         std::ranges::any_of(tables_ | std::views::values, is_in_it);
}

void Feed::Conclude(OpenedUnits& opened) const {
  const std::scoped_lock lock(mutex_);
  for (const Removal& removal : removals_) {
    if (!RemovesOwnRows(removal)) continue;
    Refuse(removal.where, " is DDL that removes rows of ", Quoted(removal.name),
           " and names no keys; load the table as it is afterwards with --snapshot, and the feed "
           "without this message",
           pattern_.empty() && chosen_.empty()
               ? ". If that is another table, name this one with --source-table"
               : "");
  }
  for (const auto& [doubt, refusal] : refusals_) {
    if (!settled_.is_settled(doubt)) Refuse(std::get<2>(refusal));
  }
  opened.source_tables = tables_;
  if (!tables_.empty() || others_.empty()) return;
  const std::string no_match =
      Cat("--source-table ", Quoted(pattern_), " matches no row of the feed, whose tables are ",
          EscapeControls(Join({others_.begin(), others_.end()})));
  // A table that has had rows may have a quiet day.
  if (!settings_.hints.has_columns && !settings_.hints.is_stretch)
    Refuse(no_match, "; correct it, or if the table had no changes, give an empty folder");
  opened.warnings.push_back(no_match);
}

}  // namespace zipchain
