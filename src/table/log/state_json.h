// The JSON form of the log's types. It is stored, so a field's name must never change.
// This header is heavy; include it from as few files as possible.
#pragma once

#include "base/fields.h"
#include "table/log/state.h"

namespace zipchain {

void FileFields(auto& io, auto& file) {
  io("name", file.name);
  io("bytes", file.bytes);
  io("body", file.body);
  io("block", file.block);
  io("checksum", file.checksum);
}

void Fields(auto& io, Is<RowsFile> auto& file) {
  FileFields(io, file);
  io("count", file.count);
  io("rows", file.rows);
  io("starts", file.starts);
  io("ends", file.ends);
  io.Optional("bounded", file.bounded);
  io.Optional("stamp", file.stamp);
  io.Rest(file.unknown);
}

void Fields(auto& io, Is<RunFile> auto& file) {
  FileFields(io, file);
  io("count", file.count);
  io("hashes", file.hashes);
  io("loads", file.loads);
  io("instants", file.instants);
  io("rows", file.rows);
  io.Optional("partial", file.partial);
  io.Optional("overwritten", file.overwritten);
  io.Optional("parts", file.parts);
  io.Optional("timings", file.timings);
  io.Optional("timing_flags", file.timing_flags);
  io.Rest(file.unknown);
}

void Fields(auto& io, Is<Archive> auto& file) {
  FileFields(io, file);
  io("lines", file.lines);
  io("dates", file.dates);
  io("last_snapshot", file.last_snapshot);
  io.Optional("ids", file.ids);
  io.Optional("last_instant", file.last_instant);
  io.Rest(file.unknown);
}

void Fields(auto& io, Is<DefinitionFile> auto& file) {
  FileFields(io, file);
  io("digest", file.digest);
  io.Rest(file.unknown);
}

void Fields(auto& io, Is<SummariesFile> auto& file) {
  FileFields(io, file);
  io("commits", file.commits);
  io.Rest(file.unknown);
}

// Three or more ids that follow one another are stored as the pair of the first and the last, so a
// load that is replaced every minute does not make the entries grow.
Json EncodeLoadIds(const std::vector<LoadId>& ids);
std::vector<LoadId> DecodeLoadIds(const Json& json);

void Fields(auto& io, Is<Load> auto& load) {
  io("id", load.id);
  io("date", load.date);
  io.Optional("snapshot", load.snapshot);
  io.Optional("amendment", load.amendment);
  io.Optional("skipped_unchanged", load.skipped_unchanged);
  io("statements", load.statements);
  io("digest", load.digest);
  io("instants", load.instants);
  io.Optional("uncompared_digest", load.uncompared_digest);
  io.Optional("of_part", load.of_part);
  io.Optional("name", load.name);
  io.Optional("input_mark", load.input_fingerprint);
  io.Optional("settings_mark", load.settings_fingerprint);
  io.Optional("taken_at", load.taken_at);
  io.Optional("timed", load.timed);
  io.Optional("position", load.position);
  io.Rest(load.unknown);
}

void Fields(auto& io, Is<Ledger> auto& ledger) {
  io("loads", ledger.loads);
  io("rows", ledger.rows);
  io.Rest(ledger.unknown);
}

void Fields(auto& io, Is<CommitSummary> auto& summary) {
  io("commit", summary.commit);
  io("operation", summary.operation);
  io("date", summary.date);
  io("detail", summary.detail);
  io("time", summary.time);
  io("loads_dropped", summary.loads_dropped);
  io("counts", summary.counts);
  io.Optional("added_columns", summary.added_columns);
  io.Optional("omitted_columns", summary.omitted_columns);
  io.Optional("widened_columns", summary.widened_columns);
  io.Optional("time_zone_set", summary.time_zone_set);
  io.Optional("committed_at", summary.committed_at);
  io.Optional("next_row", summary.next_row);
}

void Fields(auto& io, Is<TableSettings> auto& settings) {
  io("key", settings.key);
  io("types", settings.types);
  io("no_compare", settings.no_compare);
  io("drop", settings.drop);
  io("grain", settings.grain);
  io("interval", settings.interval);
  io("open_end", settings.open_end);
  io("start_column", settings.start_column);
  io("end_column", settings.end_column);
  io("version_column", settings.version_column);
  io.Optional("comments", settings.comments);
  io.Optional("table_comment", settings.table_comment);
  io.Optional("overwrite", settings.overwrite);
  io.Optional("part_by", settings.part_by);
  io.Optional("removed", settings.removed);
  io.Optional("time_zone", settings.time_zone);
  io.Optional("nocase", settings.nocase);
  io.Optional("nullable", settings.nullable);
  io.Optional("style", settings.style);
  io.Rest(settings.unknown);
}

void Fields(auto& io, Is<Column> auto& column) {
  io.As(
      "type", column.type, [](const Type& type) { return TypeName(*type); },
      [](const Json& name) { return ParseType(name.get<std::string>()); });
  io("id", column.id);
  io("name", column.name);
  io("former_names", column.former_names);
  io("compared", column.compared);
  io("since", column.since);
  io.Optional("guessed", column.guessed);
  io.Optional("untyped", column.untyped);
  io.Optional("overwritten", column.overwritten);
  io.Rest(column.unknown);
}

void Fields(auto& io, Is<TableDefinition> auto& definition) {
  io("options", definition.options);
  io("seed", definition.seed);
  io("columns", definition.columns);
  io.Optional("parts", definition.parts);
  io.Rest(definition.unknown);
}

void Fields(auto& io, Is<Erasures> auto& forgotten) {
  io("commit", forgotten.commit);
  io("operation", forgotten.operation);
  io.Optional("oldest_readable", forgotten.oldest_readable);
  io.Optional("erased", forgotten.erased);
  io.Optional("expired_before", forgotten.expired_before);
  io.Rest(forgotten.unknown);
}

void Fields(auto& io, Is<TableState> auto& state) {
  io("summary", state.summary);
  io("writer", state.writer);
  io.Optional("definition_file", state.definition_file);
  if (state.definition_file.empty()) io("definition", state.definition);
  io("next_column", state.next_column);
  io("next_load", state.next_load);
  io("next_row", state.next_row);
  io("horizon", state.horizon);
  io("generation", state.generation);
  io("open_versions", state.open_versions);
  io("versions", state.versions);
  io("recent", state.recent);
  io("archives", state.archives);
  io("ends", state.ends);
  io("runs", state.runs);
  io("cold", state.cold);
  io("cold_until", state.cold_until);
  io.As("dropped", state.dropped, EncodeLoadIds, DecodeLoadIds);
  io.Optional("stamps", state.stamps);
  io.Optional("rows_archives", state.rows_archives);
  io.Optional("summaries", state.summaries);
  io.Optional("vacuums", state.vacuums);
  io.Optional("upgraded", state.upgraded);
  io.Optional("reader_features", state.reader_features);
  io.Optional("writer_features", state.writer_features);
  io.Optional("forgotten", state.forgotten);
  io.Optional("recounted_loads", state.recounted_loads);
  io.Optional("reshaped", state.reshaped);
  io.Optional("newest_date", state.newest_date);
  io.Rest(state.unknown);
}

}  // namespace zipchain
