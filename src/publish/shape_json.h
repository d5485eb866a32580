// The JSON form of a folder's shape and settings. It is stored, so a field's name must never
// change. This header is heavy.
#pragma once

#include "base/fields.h"
#include "publish/record.h"

namespace zipchain {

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
  io("layout", shape.layout);
  io("format", shape.format);
  io("delimiter", shape.delimiter);
  io("typed_dates", shape.typed_dates);
  io("columns", shape.columns);
  io("asked", shape.asked);
  io("left_out", shape.left_out);
  io.Optional("current", shape.current);
  io.Optional("reader", shape.reader);
  io.Optional("time_zone", shape.time_zone);
  io.Optional("compact_dates", shape.compact_dates);
  io.Optional("compact_partitions", shape.compact_partitions);
  io.Optional("partition_name", shape.partition_name);
  io.Rest(shape.unknown);
}

void Fields(auto& io, Is<IcebergSettings> auto& settings) {
  io("catalog", settings.catalog);
  io("name", settings.name);
  io("keep", settings.keep);
  io("location", settings.location);
}

void Fields(auto& io, Is<CommitId> auto& commit) {
  io("number", commit.number);
  io("writer", commit.writer);
}

}  // namespace zipchain
