#include "load/refold/key_changes.h"

#include "base/text.h"
#include "hashing/hashing.h"

namespace zipchain {
namespace {

constexpr size_t kSampledChanges = 200;

void CountChanges(std::span<const Version> before, std::span<const Version> after,
                  Instant own_instant, RefoldTally& tally) {
  int64_t kept = 0;
  for (const Version& version : after) {
    const Version* old = InForceAt(before, version.start);
    if (old == nullptr || old->start != version.start || old->fingerprint != version.fingerprint)
      continue;
    ++kept;
    if (old->tags.overwritten != version.tags.overwritten) ++tally.counts.overwritten;
    if (old->end != version.end)
      ++(version.end == kOpenEnd ? tally.counts.reopened : tally.counts.closed);
  }
  tally.counts.opened += std::ssize(after) - kept;
  tally.counts.removed += std::ssize(before) - kept;
  tally.versions += std::ssize(after) - std::ssize(before);
  tally.open_versions += int{InForceAt(after, kOpenEnd - 1) != nullptr} -
                         int{InForceAt(before, kOpenEnd - 1) != nullptr};
  const Version* was = InForceAt(before, own_instant);
  const Version* is = InForceAt(after, own_instant);
  if (was != nullptr && is == nullptr) ++tally.parts[was->tags.part].lost;
  if (was == nullptr && is != nullptr) --tally.parts[is->tags.part].lost;
  tally.deleted_keys += int{was != nullptr && is == nullptr};
  if (was == nullptr || is == nullptr || was->fingerprint == is->fingerprint) return;
  ++tally.changed_keys;
  if (tally.changed_rows.size() < kSampledChanges)
    tally.changed_rows.emplace_back(was->row, is->row);
}

// Whether the amendment's last statement of a key is overruled, on its own day, by another row.
bool IsOverruled(std::span<const Statement> statements, const FoldRules& rules) {
  const auto last =
      std::ranges::find(statements.rbegin(), statements.rend(), rules.amendment, &Statement::load);
  if (last == statements.rend()) return false;
  const Statement* in_force = &*last;
  for (auto next = last.base();
       next != statements.end() && Midnight(next->instant) == Midnight(last->instant); ++next) {
    if (!next->TakesEffectAfter(*in_force)) continue;
    if (std::ranges::count(rules.amended, next->load) == 0) break;
    in_force = &*next;
  }
  return !in_force->Repeats(*last);
}

}  // namespace

void RefoldTally::Add(const RefoldTally& other) {
  counts += other.counts;
  parts.Add(other.parts);
  versions += other.versions;
  open_versions += other.open_versions;

  unwritten += other.unwritten;
  deferred += other.deferred;
  changed_keys += other.changed_keys;
  deleted_keys += other.deleted_keys;
  if (changed_rows.size() < kSampledChanges) Append(changed_rows, other.changed_rows);
  conflict.Include(other.conflict);
  thawed += other.thawed;
  in_doubt += other.in_doubt;
  contradicted += other.contradicted;
}

uint64_t UnwrittenRow::DigestOf(const Statement& statement) {
  return Combine(Combine(statement.hash_high, statement.hash_low), statement.content());
}

FoldedChanges FoldChanges(KeyChanges changes, const FoldRules& rules) {
  FoldedChanges out;
  std::vector<Statement>& statements = changes.after.all;
  std::vector<Version> before;
  std::vector<Version> after;
  size_t next = 0;
  size_t next_unwritten = 0;
  size_t kept = 0;
  for (const KeyChanges::Key& key : changes.keys) {
    Fold(key.before, rules.time_model, before);
    const std::span own = std::span(statements).subspan(next, key.after_end - next);
    Fold(own, rules.time_model, after);
    if (!rules.amended.empty() && IsOverruled(own, rules)) ++out.tally.contradicted;
    CountChanges(before, after, rules.own_instant, out.tally);

    // A new row is written as if its version were open. Entries mend that, and the old versions.
    const size_t first_end = out.ends.size();
    Append(out.ends, before);
    Append(out.ends, key.written);
    for (; next_unwritten < key.unwritten_end; ++next_unwritten) {
      out.ends.push_back({changes.unwritten[next_unwritten].row,
                          changes.unwritten[next_unwritten].start, kOpenEnd});
    }
    ReconcileEnds(after, out.ends, first_end);

    for (; next < key.after_end; ++next) {
      if (rules.stores_whole_keys || changes.after.age[next] != StatementAge::kOld)
        statements[kept++] = statements[next];
    }
  }
  statements.resize(kept);
  out.statements = std::move(statements);
  out.unwritten = std::move(changes.unwritten);
  return out;
}

RefoldWriter::RefoldWriter(const Context& context, StagedFiles* staging) {
  if (staging == nullptr) return;
  statements_.emplace(context, *staging);
  ends_.emplace(context, *staging);
}

void RefoldWriter::Add(const FoldedChanges& slice) {
  tally_.Add(slice.tally);
  if (statements_) statements_->Add(slice.statements);
  if (ends_) ends_->Add(slice.ends);
}

Refolded RefoldWriter::Finish() {
  if (!statements_ || !ends_) return {tally_};
  return {tally_, statements_->Finish(), ends_->Finish()};
}

}  // namespace zipchain
