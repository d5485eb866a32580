// The JSON form of the parts of a State. It is stored, so a field's name must never change.
// This header is heavy; include it from as few files as possible.
#pragma once

#include <nlohmann/json.hpp>

#include "table/state.h"

namespace zipchain {

using Json = nlohmann::json;

template <typename T>
void to_json(Json& json, const Bounds<T>& bounds) {
  json = bounds.empty() ? Json::array() : Json::array({bounds.least, bounds.most});
}

template <typename T>
void from_json(const Json& json, Bounds<T>& bounds) {
  bounds = json.empty() ? Bounds<T>() : Bounds<T>{json.at(0), json.at(1)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, rows, opened, closed, reopened, removed, unchanged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommitResult, commit, committed, dry_run, operation, date,
                                   detail, time, loads_dropped, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableOptions, key, types, no_compare, drop, grain, interval,
                                   open_end, start_column, end_column, version_column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpanFile, name, bytes, body, block, checksum, count, rows,
                                   starts, ends)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunFile, name, bytes, body, block, checksum, count, hashes,
                                   loads, instants, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Archive, name, bytes, body, block, checksum, last_date)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Load, id, date, snapshot, amendment, skipped_unchanged,
                                   statements, digest, instants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ledger, loads, rows)

}  // namespace zipchain
