#include "load/option_checks.h"

#include "base/error.h"
#include "load/guards.h"
#include "load/scan/partial_rows.h"

namespace zipchain {
namespace {

void CheckDatabaseOptions(const LoadOptions& options, const SourceTraits& source) {
  const CursorOptions& cursor = options.cursor;
  if (source.is_database && !options.taken_at.empty())
    WrongCall("the server's clock tells when a database is read; leave --taken-at out");
  if (cursor.column.empty()) {
    if (!cursor.overlap.empty() || cursor.finds_deleted)
      WrongCall("--overlap and --find-deleted need --cursor");
    return;
  }
  if (!source.is_database) WrongCall("--cursor needs the URI of a database as the input");
  if (options.kind == LoadKind::kSnapshot) WrongCall("--cursor is for --changes");
  if (cursor.finds_deleted && !options.batch.empty())
    WrongCall(
        "--find-deleted would delete the keys of the other batches; load a shard with --snapshot "
        "--part to find its deletions");
}

}  // namespace

void CheckLoadOptions(const LoadOptions& options, const SourceTraits& source) {
  CheckGuardOptions(options);
  kPartialWords.ParseIfGiven(options.partial, "--partial");
  if (!options.batch.empty() && options.rerun == Rerun::kAmend)
    WrongCall("a --batch has its place by its name, so it takes no --amend");
  if (!options.parts.empty() && options.parts_present)
    WrongCall("give only one of --part and --parts-present");
  CheckDatabaseOptions(options, source);
  if (options.kind != LoadKind::kSnapshot) {
    if (IsByParts(options))
      WrongCall(
          "--part and --parts-present are for a --snapshot; name a shard's changes with --batch");
    if (!options.taken_at.empty())
      WrongCall("--taken-at is for a --snapshot; give the times of changes with --time-column");
    return;
  }
  if (!options.batch.empty()) WrongCall("--batch is for --changes; a shard's snapshot is a --part");
  if (!options.partial.empty()) WrongCall("--partial is for --changes; a snapshot has whole rows");
  if (options.rerun == Rerun::kAmend)
    WrongCall("--amend is for --changes; to correct a snapshot, use --replace");
  if (options.skip_unchanged)
    WrongCall("--skip-unchanged is for --changes; a snapshot stores only what changed");
  if (source.is_feed) WrongCall("a feed is a load of --changes, not a --snapshot");
}

void CheckLoadNames(const TableDefinition& definition, bool by_parts, const std::string& batch) {
  constexpr size_t kMostBytes = 255;
  if (by_parts && definition.options.part_by.empty())
    WrongCall("the table has no parts; name their column with alter --part-by");
  if (batch.size() > kMostBytes) WrongCall("--batch has more than ", kMostBytes, " bytes");
}

}  // namespace zipchain
