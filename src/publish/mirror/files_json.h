// The JSON form of a mirror's files. It is stored, so a field's name must never change.
#pragma once

#include <arrow/util/base64.h>

#include "base/error.h"
#include "publish/mirror/files.h"
#include "table/log/state_json.h"

namespace zipchain {

void Fields(auto& io, Is<ColumnMetrics> auto& metrics) {
  const auto encode = [](const std::optional<std::string>& bytes) {
    return bytes ? Json(arrow::util::base64_encode(*bytes)) : Json();
  };
  const auto decode = [](const Json& text) -> std::optional<std::string> {
    if (text.is_null()) return std::nullopt;
    return Unwrap(arrow::Result<std::string>(arrow::util::base64_decode(text.get<std::string>())));
  };
  io("field", metrics.field);
  io("nulls", metrics.nulls);
  io.As("lower", metrics.lower, encode, decode);
  io.As("upper", metrics.upper, encode, decode);
}

void ContentFields(auto& io, auto& file) {
  io("name", file.name);
  io("bytes", file.bytes);
  io("rows", file.rows);
  io("snapshot", file.added.id);
  io("sequence", file.added.sequence);
  io("metrics", file.metrics);
  io.Rest(file.unknown);
}

void Fields(auto& io, Is<DeadRows> auto& dead) {
  io("file", dead.file);
  io("group", dead.group);
  io("count", dead.count);
}

void Fields(auto& io, Is<DataFile> auto& file) {
  io("open", file.open);
  io.Optional("checksummed", file.checksummed);
  io("positions", file.positions);
  io("deletes", file.deletes);
  ContentFields(io, file);
}

void Fields(auto& io, Is<DeleteFile> auto& file) {
  io("merged", file.merged);
  io.Optional("carried", file.carried);
  ContentFields(io, file);
}

}  // namespace zipchain
