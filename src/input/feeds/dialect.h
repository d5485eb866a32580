// The one notion of an event, and what a producer's dialect must do to give it.
//
// A dialect spells each value as the source's SELECT would, or in a way that the column's type
// reads as that value. Where the message does not tell which value it is, it refuses.
#pragma once

#include <arrow/type.h>

#include <set>

#include "base/words.h"
#include "input/feeds/connector_settings.h"
#include "input/input_unit.h"
#include "input/source_types.h"
#include "values/json.h"

namespace zipchain {

struct TableName {
  std::string_view database;
  std::string_view schema;
  std::string_view table;
};

struct FeedEvent {
  const JsonValue* row = nullptr;     // null for DDL that removes rows
  const JsonValue* before = nullptr;  // of an update: the former values of some columns, or null
  FeedNote note;
};

struct FeedSettings {
  TableHints hints;
  std::map<std::string, SourceType> source_types;
  std::vector<std::string> nulls;
  ConnectorSettings connector;
};

// Something that one message leaves open, and that another of the feed may settle.
enum class Doubt : uint8_t {
  kKeys,      // whether a deletion's key is real, or only fills its place
  kUnits,     // whether times are counted in the units of their types
  kBytes,     // whether bytes are in base64
  kDefaults,  // whether NULL is sent as NULL
};

// What can be judged only when all messages have been seen.
class FeedFindings {
 public:
  // `why` gives the refusal, as the rest of a sentence about the message at `line`.
  void Raise(Doubt doubt, const std::function<std::string()>& why) {
    if (!is_settled(doubt) && !raised.contains(doubt)) raised[doubt] = {line, why()};
  }
  void Settle(Doubt doubt) { settled |= 1U << static_cast<int>(doubt); }
  bool is_settled(Doubt doubt) const { return (settled >> static_cast<int>(doubt) & 1) != 0; }

  int64_t line = 0;
  std::map<Doubt, std::pair<int64_t, std::string>> raised;
  unsigned settled = 0;
};

struct FeedColumn {
  std::string name;
  SourceType source;
  bool flagged = false;  // whether --source-types names it
  Type declared;         // for a new column, or null if its values must tell
  Type target;           // what the value is read as: the table's type, or else `declared`
  bool is_key = false;
  bool is_nullable_key = false;
  std::optional<std::string> default_for_null;     // what may be sent in the place of NULL
  mutable std::optional<std::string> stored_text;  // see TableHints; it is asked for only in doubt

  bool IsInto(arrow::Type::type id) const { return target && target->id() == id; }
};

// For one thread. All its methods throw a BadValue.
class FeedDialect {
 public:
  FeedDialect(const FeedSettings& settings, JsonDocument& document, FeedFindings& findings)
      : settings_(settings), document_(document), findings_(findings) {}
  virtual ~FeedDialect() = default;

  // What a record holds without its envelope; null for a tombstone.
  virtual const JsonValue& MessageIn(const JsonValue& record) { return record; }
  virtual TableName TableOf(const JsonValue& message) const {
    return {message["database"].text, {}, message["table"].text};
  }
  // Appends none for a message that is of no row.
  virtual void Read(const JsonValue& message, std::vector<FeedEvent>& events) = 0;

  // The part of the last record that gives its columns' types. While it stays, so do they.
  virtual std::string_view TypesText() const { return {}; }
  // Fills in `source` and `declared`, which --source-types may have done.
  virtual void Describe(FeedColumn& /*column*/) const {}
  // Is given no NULL. Returns false if the value only stands in for one that did not change.
  virtual bool Respell(JsonValue& value, const FeedColumn& column) = 0;
  // Describes a row that arrives at its key or leaves it, if two rows can have one key for a while.
  virtual void Trace(const JsonValue& /*row*/, RowTrace& /*trace*/) const {}

 protected:
  void Set(JsonValue& value, std::string_view text) {
    value = {JsonValue::Kind::kString, value.name, document_.Keep(text)};
  }

  const FeedSettings& settings_;
  JsonDocument& document_;
  FeedFindings& findings_;
};

using MakeDialect = std::unique_ptr<FeedDialect>(const FeedSettings& settings,
                                                 JsonDocument& document, FeedFindings& findings);

template <typename Dialect>
std::unique_ptr<FeedDialect> MakeDialectOf(const FeedSettings& settings, JsonDocument& document,
                                           FeedFindings& findings) {
  return std::make_unique<Dialect>(settings, document, findings);
}

bool IsKeyName(const TableHints& hints, std::string_view name);

[[noreturn]] void Malformed(const std::string& why);
[[noreturn]] void Truncates();
// Whether DDL drops or empties a table, or some of its partitions.
bool RemovesRows(std::string_view sql);
// Gives "has VALUE in the column NAME, which " and then `why`.
std::string OfValue(const JsonValue& value, const FeedColumn& column, std::string_view why);
[[noreturn]] void Undecodable(const JsonValue& value, const FeedColumn& column,
                              std::string_view why);
const JsonValue& Required(const JsonValue& message, const char* name, JsonValue::Kind kind);
// With the time that the member counts since 1970. Flink writes these formats with no time.
FeedNote NoteWithTime(const JsonValue& message, const char* name, Instant unit, bool may_lack);
// Of a MySQL or MariaDB event, from the members that Debezium and Maxwell name alike.
LogPosition BinlogPosition(const JsonValue& source, const std::array<uint64_t, 3>& offset);
// Never 0.
uint32_t ShortHash(std::string_view text);
// The digits at the end of a text such as "mysql-bin.000123", or 0.
uint64_t NumberAtEnd(std::string_view text);

}  // namespace zipchain
