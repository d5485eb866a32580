// The JSON form of what the steps of a spread load report. It is never stored.
#pragma once

#include "base/counts.h"
#include "load/refold/candidates.h"
#include "load/staged_load.h"
#include "table/log/state_json.h"

namespace zipchain {

inline void to_json(Json& json, const Counts& counts) {
  for (const CountField& count : kCountFields) json[count.name] = counts.*count.member;
}

inline void from_json(const Json& json, Counts& counts) {
  for (const CountField& count : kCountFields) json.at(count.name).get_to(counts.*count.member);
}

void Fields(auto& io, Is<SpillFile> auto& file) {
  FileFields(io, file);
  io("count", file.count);
  io("sort_keys", file.sort_keys);
  io("words", file.words);
}

void Fields(auto& io, Is<SpilledCandidates> auto& spilled) {
  io("rows", spilled.rows);
  io("order", spilled.order);
  io("sequence", spilled.sequence);
}

void Fields(auto& io, Is<PartTally> auto& tally) {
  io("statements", tally.statements);
  io("digest", tally.digest);
  io("uncompared_digest", tally.uncompared_digest);
  io("held", tally.held);
  io("deleted", tally.deleted);
  io("lost", tally.lost);
}

void Fields(auto& io, Is<PartTallies> auto& tallies) { io("by_part", tallies.by_part); }

void Fields(auto& io, Is<RowConflict> auto& conflict) {
  io("rows", conflict.rows);
  io("kind", conflict.kind);
}

void Fields(auto& io, Is<RefoldTally> auto& tally) {
  io("counts", tally.counts);
  io("parts", tally.parts);
  io("versions", tally.versions);
  io("open_versions", tally.open_versions);
  io("unwritten", tally.unwritten);
  io("deferred", tally.deferred);
  io("conflict", tally.conflict);
  io("thawed", tally.thawed);
  io("in_doubt", tally.in_doubt);
  io("contradicted", tally.contradicted);
  io("changed_keys", tally.changed_keys);
  io("deleted_keys", tally.deleted_keys);
  io("changed_rows", tally.changed_rows);
}

void Fields(auto& io, Is<StagedLoad> auto& staged) {
  io("end", staged.end);
  io("instants", staged.instants);
  io("time_zone", staged.time_zone);
  io("parts", staged.parts);
  io("tally", staged.tally);
  io("fetched", staged.fetched);
  io("unpaired", staged.unpaired);
  io("rows", staged.rows);
  io("statements", staged.statements);
  io("ends", staged.ends);
  io("provisional", staged.provisional);
}

}  // namespace zipchain
