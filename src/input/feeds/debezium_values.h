// Debezium sends decimals and bytes as base64, and dates and times as counts since 1970. Its schema
// says which is which; without one, --source-types does, or else the table's types where they can.
#pragma once

#include "input/feeds/dialect.h"

namespace zipchain {

// `field` is a column's entry in a message's schema.
SourceType SourceTypeOf(const JsonValue& field);

class DebeziumValues {
 public:
  DebeziumValues(const FeedSettings& settings, JsonDocument& document, FeedFindings& findings)
      : settings_(settings), document_(document), findings_(findings) {}

  // At any depth. Throws a BadValue.
  void Respell(JsonValue& value, const FeedColumn& column);

  std::string connector;  // of the message at hand
  bool of_postgres() const { return connector == "postgresql"; }

 private:
  std::optional<std::string> BySource(const JsonValue& value, const FeedColumn& column);
  std::optional<std::string> ByTarget(const JsonValue& value, const FeedColumn& column);
  std::optional<std::string> Decimal(const JsonValue& value, const FeedColumn& column,
                                     std::optional<int> scale) const;
  std::optional<std::string> Bytes(const JsonValue& value, const FeedColumn& column);
  // `kind` is what the column's type, or the table's, says of it.
  std::string Count(const JsonValue& value, const FeedColumn& column, SourceType::Kind kind);
  // Refuses a value that the table's text would hold in another spelling.
  void RequireSpelledAsStored(const JsonValue& value, const FeedColumn& column) const;
  void RequireZoneIsMeant(const JsonValue& value, const FeedColumn& column) const;
  std::string Bits(const JsonValue& value, const FeedColumn& column) const;
  void RespellItems(JsonValue& array, const FeedColumn& column);

  const FeedSettings& settings_;
  JsonDocument& document_;
  FeedFindings& findings_;
};

}  // namespace zipchain
