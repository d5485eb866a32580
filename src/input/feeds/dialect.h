// The one notion of an event, and what a producer's dialect must do to give it.
//
// A dialect spells each value as the source's SELECT would, or in a way that the column's type
// reads as that value. Where the message does not tell which value it is, it refuses.
#pragma once

#include <arrow/type.h>

#include <set>

#include "base/words.h"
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
  const JsonValue* row = nullptr;
  const JsonValue* before = nullptr;  // of an update: the former values of some columns, or null
  FeedNote note;
};

// How Debezium was told to send decimals.
enum class Decimals : uint8_t { kBase64, kText };
inline const Words<Decimals> kDecimalsWords = {"base64", "text"};

struct FeedSettings {
  TableHints hints;
  std::map<std::string, SourceType> source_types;
  std::vector<std::string> nulls;
  std::optional<Decimals> decimals;
};

// What can be judged only when all messages have been seen.
struct FeedFindings {
  std::set<std::string> warnings;
  std::string doubtful_deletion;  // the refusal, unless the keys are shown to be real
  bool keys_are_real = false;
};

struct FeedColumn {
  std::string name;
  SourceType source;
  bool flagged = false;  // whether --source-types names it
  Type declared;         // for a new column, or null if its values must tell
  Type target;           // what the value is read as: the table's type, or else `declared`
  bool is_key = false;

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
// `why` goes on from "which".
[[noreturn]] void Undecodable(const JsonValue& value, const FeedColumn& column,
                              std::string_view why);
const JsonValue& Required(const JsonValue& message, const char* name, JsonValue::Kind kind);
// With the time that the member counts since 1970, which only a message of no table may lack.
FeedNote NoteWithTime(const JsonValue& message, const char* name, Instant unit);
// The digits at the end of a text such as "mysql-bin.000123", or 0.
uint64_t NumberAtEnd(std::string_view text);

}  // namespace zipchain
