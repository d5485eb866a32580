#include "input/feeds/feed.h"

#include <fnmatch.h>

#include "base/error.h"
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
    FeedFindings& all = feed_->findings_;
    all.warnings.merge(findings_.warnings);
    all.keys_are_real |= findings_.keys_are_real;
    if (all.doubtful_deletion.empty() && doubtful_line_ > 0)
      all.doubtful_deletion =
          Cat(records_.name, ", ", records_.label(doubtful_line_), findings_.doubtful_deletion);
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
    dialect_->Read(message, events_);
    if (events_.empty()) return;
    if (verdict.full_name != chosen_) feed_->Choose(chosen_ = verdict.full_name);
    if (doubtful_line_ == 0 && !findings_.doubtful_deletion.empty()) doubtful_line_ = line;
    if (dialect_->TypesText() != types_text_) {
      types_text_ = dialect_->TypesText();
      columns_.clear();
      places_.clear();
    }
    for (const FeedEvent& event : events_) EmitRows(event, emit);
  }

  std::map<std::string, Type> DeclaredTypes() const override { return declared_; }

 private:
  struct Verdict {
    std::array<std::string, 3> parts;
    std::string full_name;
    bool wanted = true;
  };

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
  const FeedColumn& ColumnNamed(std::string_view name, size_t likely) {
    return likely < columns_.size() && columns_[likely].name == name ? columns_[likely]
                                                                     : FindColumn(name);
  }

  const FeedColumn& FindColumn(std::string_view name) {
    if (const auto known = places_.find(name); known != places_.end())
      return columns_[known->second];
    const FeedSettings& settings = feed_->settings_;
    FeedColumn column{.name = std::string(name), .is_key = IsKeyName(settings.hints, name)};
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

  // False if it is a stand-in.
  bool Respell(JsonValue& value, const FeedColumn& column) {
    if (value.is_null()) return true;
    if (!dialect_->Respell(value, column)) return false;
    if (!value.is_nested() && std::ranges::count(feed_->settings_.nulls, value.text) > 0)
      value = {.name = value.name};
    return true;
  }

  void EmitRows(const FeedEvent& event, const Emit& emit) {
    FeedNote note = event.note;
    cells_.clear();
    for (size_t place = 0; JsonValue cell : event.row->items) {
      const FeedColumn& column = ColumnNamed(cell.name, place++);
      // The rest of a deleted row is not stored, and may be made up.
      if (note.image == FeedNote::Image::kDeletion && !column.is_key) cell = {.name = cell.name};
      if (Respell(cell, column)) {
        cells_.push_back(cell);
      } else if (note.image != FeedNote::Image::kDeletion) {
        note.image = FeedNote::Image::kPartial;
      }
    }
    if (event.before != nullptr) note.changes_key = EmitFormerKey(event, emit);
    emit(cells_, &note);
  }

  // Deletes the key that an update took from its row, if there is one, and adds to `cells_` what
  // only the image before has.
  bool EmitFormerKey(const FeedEvent& event, const Emit& emit) {
    const std::span<const JsonValue> now = event.row->items;
    former_.clear();
    bool differs = false;
    for (size_t place = 0; JsonValue old : event.before->items) {
      const bool is_there = (place < now.size() && now[place].name == old.name) ||
                            event.row->Find(old.name) != nullptr;
      const FeedColumn& column = ColumnNamed(old.name, place++);
      if (!column.is_key) {
        if (!is_there) cells_.push_back({.name = old.name});
      } else if (!old.is_null() && Respell(old, column)) {
        if (!is_there) cells_.push_back(old);
        const auto cell = std::ranges::find(cells_, old.name, &JsonValue::name);
        differs = differs || (cell != cells_.end() && cell->text != old.text);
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
    emit(row, &note);
    return true;
  }

  std::shared_ptr<Feed> feed_;
  Records records_;
  JsonDocument document_;
  FeedFindings findings_;
  int64_t doubtful_line_ = 0;
  std::unique_ptr<FeedDialect> dialect_;

  Verdict last_;
  std::string chosen_;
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
                        [feed] { return feed->Conclude(); }};
  };
  return {.name = std::move(name), .reader = reader, .is_feed = true};
}

Feed::Feed(const Input& input, const TableHints& hints, MakeDialect* make_dialect)
    : settings_{hints, ParseSourceTypes(input.source_types), input.nulls,
                kDecimalsWords.ParseIfGiven(input.decimals, "--decimals")},
      make_dialect_(make_dialect),
      pattern_(input.source_table) {}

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
  if (chosen_.empty()) chosen_ = table;
  if (SameName(chosen_, table) || pattern_.find('*') != std::string::npos) return;
  throw BadValue(
      Cat("is of the table ", Quoted(table), ", but the feed also has ", Quoted(chosen_),
          "; choose one with --source-table, or several with a pattern such as shop_*.orders"));
}

std::vector<std::string> Feed::Conclude() const {
  const std::scoped_lock lock(mutex_);
  if (!findings_.keys_are_real && !findings_.doubtful_deletion.empty())
    Refuse(findings_.doubtful_deletion);
  std::vector<std::string> warnings(findings_.warnings.begin(), findings_.warnings.end());
  if (chosen_.empty() && !others_.empty()) {
    warnings.push_back(Cat("--source-table ", Quoted(pattern_),
                           " matches no row of the feed, whose tables are ",
                           EscapeControls(Join({others_.begin(), others_.end()}))));
  }
  return warnings;
}

}  // namespace zipchain
