// The JSON form of a folder's shape and settings. It is stored, so a field's name must never
// change. This header is heavy.
#pragma once

#include "base/fields.h"
#include "publish/record.h"

namespace zipchain {

// An unknown word is damage, and no wrong call.
template <typename Enum>
Enum StoredWord(const Words<Enum>& words, const Json& word) {
  const auto index = FindName(words.all(), word.get<std::string>());
  if (!index) throw Json::other_error::create(0, "a word is unknown", &word);
  return static_cast<Enum>(*index);
}

void Fields(auto& io, Is<PublishedColumn> auto& column) {
  io("name", column.name);
  io("type", column.type);
  io("fixed", column.fixed);
  io.Optional("derived", column.derived);
  io.Optional("id", column.id);
  io.Rest(column.unknown);
}

void Fields(auto& io, Is<LeftOutColumn> auto& column) {
  io("names", column.names);
  io.Optional("id", column.id);
  io.Rest(column.unknown);
}

void Fields(auto& io, Is<FolderShape> auto& shape) {
  io.As(
      "layout", shape.hive.layout, [](Layout layout) { return kLayoutWords[layout]; },
      [](const Json& word) { return StoredWord(kLayoutWords, word); });
  io("format", shape.format);
  io("delimiter", shape.hive.delimiter);
  io("typed_dates", shape.typed_dates);
  io("columns", shape.columns);
  io("asked", shape.asked);
  io("left_out", shape.left_out);
  io.Optional("current", shape.current);
  io.OptionalAs(
      "reader", shape.hive.reader, [](Reader reader) { return kReaderWords[reader]; },
      [](const Json& word) { return StoredWord(kReaderWords, word); });
  io.Optional("time_zone", shape.hive.time_zone);
  io.Optional("compact_dates", shape.hive.compact_dates);
  io.Optional("compact_partitions", shape.hive.compact_partitions);
  io.Optional("partition_name", shape.hive.partition_name);
  io.Rest(shape.unknown);
}

void Fields(auto& io, Is<CatalogSettings> auto& settings) {
  io("catalog", settings.uri);
  io("name", settings.name);
  io("keep", settings.keep);
  io("location", settings.location);
  io.Optional("options", settings.options);
}

void Fields(auto& io, Is<CommitId> auto& commit) {
  io("number", commit.number);
  io("writer", commit.writer);
}

}  // namespace zipchain
