// Debezium's messages, with their schemas or without, and as Flink writes them.
#pragma once

#include "input/feeds/debezium_values.h"
#include "input/formats.h"

namespace zipchain {

class Debezium : public FeedDialect {
 public:
  Debezium(const FeedSettings& settings, JsonDocument& document, FeedFindings& findings)
      : FeedDialect(settings, document, findings), values_(settings, document, findings) {}

  const JsonValue& MessageIn(const JsonValue& record) override;
  TableName TableOf(const JsonValue& message) const override;
  void Read(const JsonValue& message, std::vector<FeedEvent>& events) override;

  std::string_view TypesText() const override { return schema_->text; }
  void Describe(FeedColumn& column) const override;
  bool Respell(JsonValue& value, const FeedColumn& column) override;
  void Trace(const JsonValue& row, RowTrace& trace) const override;

 protected:
  // The part of the schema that has a field for each column.
  virtual const JsonValue& RowSchema() const;

  const JsonValue* schema_ = nullptr;
  bool may_lack_time_ = false;  // even where it names its connector

 private:
  LogPosition PositionOf(const JsonValue& source, bool is_read) const;
  void LookAtKey(const FeedEvent& event);

  DebeziumValues values_;
  bool inserts_ = false;
};

InputFormat DebeziumFeedFormat(std::string name, MakeDialect* make_dialect);

}  // namespace zipchain
