#include "publish/iceberg/publication.h"

#include <atomic>

#include "base/error.h"
#include "base/parallel.h"
#include "publish/iceberg/manifests.h"
#include "publish/iceberg/revision.h"
#include "publish/iceberg/schema.h"
#include "publish/iceberg/sweep.h"

namespace zipchain {
namespace iceberg {
namespace {

IcebergSettings SettingsFor(const std::optional<FolderRecord>& record,
                            const PublishOptions& options) {
  IcebergSettings settings = record ? record->iceberg : IcebergSettings();
  if (!options.catalog.empty()) settings.catalog = options.catalog;
  if (!options.name.empty()) settings.name = options.name;
  if (!options.keep.empty()) settings.keep = options.keep;
  if (!options.location.empty()) settings.location = options.location;
  ParseDuration(settings.keep);
  return settings;
}

// One try, on the snapshot that is the newest when it starts.
class Publication {
 public:
  Publication(const TableHandle& table, const std::shared_ptr<FileTree>& files,
              const PublishOptions& options)
      : table_(table),
        files_(*files),
        options_(options),
        known_(ReadRecord(files_, kRecordName)),
        settings_(SettingsFor(known_, options)),
        folder_(TableFolder::Of(files, settings_.location)),
        catalog_(OpenCatalog(folder_, settings_)),
        base_(catalog_->Load()),
        // Read after the snapshot, so that it is never older than what that shows.
        state_(ReadNewest(*table.storage)) {
    state_.definition = state_.definition.OrDeclared();
    result_.commit = state_.commit();
  }

  // Nothing if another writer was first.
  std::optional<PublishResult> Run() try {
    if (base_.head) head_ = ReadSnapshotRecord(files_, *base_.head);
    CheckOwnership();
    const FolderShape shape = Settle();
    return Publish(shape) ? std::optional(result_) : std::nullopt;
  } catch (const Error& error) {
    // The winner removes files that this try may have been reading or writing.
    const auto is_overtaken = [&] { return catalog_->Load().last_sequence != base_.last_sequence; };
    if (error.kind() != ErrorKind::kInterrupted && error.reason() == nullptr &&
        Guard(is_overtaken).ValueOr(false))
      return std::nullopt;
    throw;
  }

 private:
  void CheckOwnership() {
    const std::string& place = folder_.location;

    if (!base_.exists() && !std::ranges::all_of(files_.List(""), IsHidden) &&
        !files_.Stat(kRecordName)) {
      Refuse(place, " has files that zipchain did not write; choose an empty folder");
    }
    if (base_.exists() && base_.location != place && !(options_.adopt && head_)) {
      Refuse("the Iceberg table lies at ", EscapeControls(base_.location), ", not at ", place,
             head_ ? "; if it has moved, --adopt writes it anew" : "; check --name and --location");
    }
    if (known_) known_ = Claimed(*known_, state_.definition, options_.adopt, place);
    if (options_.adopt) return;
    if (base_.head && (!head_ || head_->table != IdentityOf(state_.definition))) {
      Refuse("the newest snapshot of ", place,
             " is not this table's: something else has written to it or compacted it; --adopt "
             "writes it all anew");
    }
    const bool moves = known_ && (known_->iceberg.catalog != settings_.catalog ||
                                  known_->iceberg.name != settings_.name);
    if (moves && !head_ && !files_.List("data").empty()) {
      Refuse(
          place, " was published ",
          known_->iceberg.name.empty() ? "with no catalog" : "as " + Quoted(known_->iceberg.name),
          ", and is one table; --adopt gives that table up and writes the new one");
    }
  }

  // The settings are stored before any row, so that no later run shows a column that was left out.
  FolderShape Settle() {
    PublishOptions options = options_;
    if (!options.format.empty() && options.format != "iceberg")
      WrongCall("the folder is an Iceberg table; for another --format, publish to another folder");
    options.format = "iceberg";
    options.current |= known_ && known_->shape.current;
    FolderRecord record;
    if (known_) record = *known_;
    record.table = IdentityOf(state_.definition);
    record.shape = WithIcebergTypes(
        ShapeFor(state_.definition, options, KnownShape(known_, *table_.storage, state_)));
    record.iceberg = settings_;
    record.adopting = false;
    if (!known_ || EncodeRecord(record) != EncodeRecord(*known_) ||
        !Descends(*table_.storage, state_, record.commit)) {
      record.commit = CommitId::Of(state_);
      folder_.Replace(kRecordName, EncodeRecord(record), base_.last_sequence);
    }
    return record.shape;
  }

  // Why the head's files cannot stay, if they cannot.
  std::string Obstacle(const SnapshotRecord& head, const FolderShape& shape) const {
    if (head.table != IdentityOf(state_.definition) ||
        !Descends(*table_.storage, state_, head.commit))
      return "the table is not the one that was published, or is a backup of it";
    if (head.commit.number < state_.reshaped) return "alter has changed the columns";
    if (base_.location != folder_.location) return "the folder has moved";
    if (head.shape.derived() != shape.derived()) return "--with has changed";
    if (shape.shows_notes() && head.commit.number < state_.horizon)
      return "vacuum has taken the commit that was published, which --with is worked out from";
    if (head.shape.current != shape.current) return "--current has changed";
    const std::map<std::string, int64_t> sizes = head.Files();
    const std::vector<std::pair<std::string, int64_t>> files(sizes.begin(), sizes.end());
    std::atomic<int64_t> damaged = -1;
    ForEachParallel(table_.context, Counter(std::ssize(files)), [&](int /*worker*/, int64_t i) {
      if (files_.Stat(files[i].first).value_or(FileInfo()).bytes != files[i].second) damaged = i;
    });
    return damaged < 0 ? "" : files[damaged].first + " is missing or cut";
  }

  bool Publish(const FolderShape& shape) {
    std::string obstacle = head_ ? Obstacle(*head_, shape) : "";
    const EvolvedSchema evolved =
        Evolve(head_ && obstacle.empty() ? &*head_ : nullptr, shape, base_.last_field);
    obstacle += evolved.obstacle;
    if (!obstacle.empty())
      result_.warnings.push_back("every row was written anew, since " + obstacle);
    const SnapshotRecord before =
        head_ && base_.location == folder_.location ? *head_ : SnapshotRecord();

    Draft draft(table_.context, folder_,
                {static_cast<int64_t>(RandomBits() >> 1), base_.last_sequence + 1});
    Revision revision(draft, table_, state_, obstacle.empty() ? before : SnapshotRecord());
    // What others have changed in the schema, such as comments, stays until ours changes.
    const bool keeps_schema = before.schema == evolved.fields.dump();
    const bool forgets =
        before.commit.number < state_.forgotten.commit && !state_.forgotten.empty();
    // With notes the record must keep up with the table, or vacuum would take the commit that it
    // names.
    const bool lags = shape.shows_notes() && before.commit.number < state_.commit();
    if (base_.head && revision.empty() && keeps_schema && !forgets && !lags) {
      Finish(base_, *base_.head, before, before);
      return true;
    }
    result_.deleted = revision.deleted();
    result_.added_columns = evolved.added;
    SnapshotRecord after = std::move(revision).Write(shape, SchemaWithIds(shape, evolved.fields));
    after.schema = evolved.fields.dump();

    Json schema = base_.SchemaOf(evolved.fields);
    if (keeps_schema) schema["schema-id"] = base_.schema;
    TableChange change{.location = folder_.location,
                       .schema = keeps_schema ? Json() : schema,
                       .last_field = evolved.last_id,
                       .snapshot = WriteManifests(draft, base_, schema, before, after),
                       .comment = shape.comment};
    change.expired = base_.ExpiredAt(change.snapshot.at("timestamp-ms"),
                                     forgets ? 0 : ParseDuration(settings_.keep));
    if (forgets && change.expired.size() < base_.snapshots.size())
      result_.warnings.push_back(
          "a tag or a branch keeps an older snapshot, with what the table's " +
          state_.forgotten.operation + " forgot; drop it, expire that snapshot and publish again");
    after.retired = Retired(ListOwnFiles(files_), after, draft.snapshot.sequence, before.retired);
    draft.staged.Adopt(RecordName(draft.snapshot));
    files_.Write(RecordName(draft.snapshot), EncodeSnapshotRecord(after));

    const std::optional<TableMetadata> committed = Commit(draft, change);
    if (committed) Finish(*committed, draft.snapshot, before, after);
    return committed.has_value();
  }

  // Whatever the catalog answers, the table itself tells whether the snapshot is there.
  std::optional<TableMetadata> Commit(Draft& draft, const TableChange& change) {
    draft.staged.Sync();
    draft.staged_positions.Sync();
    table_.context.CheckInterrupt();
    std::string failure;
    try {
      catalog_->Commit(base_, change);
    } catch (const NotAttempted& error) {
      Fail(error.what());
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const auto newest = Guard([&] { return catalog_->Load(); });
    if (newest.ok() && !newest->Has(draft.snapshot.id) && failure.empty()) return std::nullopt;
    draft.staged.Keep();
    draft.staged_positions.Keep();
    if (newest.ok() && newest->Has(draft.snapshot.id)) return *newest;
    throw Error(ErrorKind::kFailed,
                Cat("whether the snapshot was committed is unknown; publish again: ",
                    failure.empty() ? newest.status().message() : failure),
                kCommitUnknown);
  }

  void Finish(const TableMetadata& table, SnapshotId snapshot, const SnapshotRecord& before,
              const SnapshotRecord& after) {
    catalog_->Tidy(table);
    Sweep(files_, table, snapshot, after);
    result_.snapshot = Cat(snapshot.id);
    const std::map<std::string, int64_t> old_files = before.Files();
    const std::map<std::string, int64_t> new_files = after.Files();
    for (const DataFile& file : after.data) {
      if (old_files.contains(file.name)) {
        ++result_.unchanged;
        continue;
      }
      result_.written.push_back(file.name);
      result_.rows += file.rows;
    }
    for (const DataFile& file : before.data) {
      if (!new_files.contains(file.name)) result_.removed.push_back(file.name);
    }
  }

  const TableHandle& table_;
  FileTree& files_;
  const PublishOptions& options_;
  std::optional<FolderRecord> known_;
  IcebergSettings settings_;
  TableFolder folder_;
  std::shared_ptr<Catalog> catalog_;
  TableMetadata base_;
  TableState state_;
  std::optional<SnapshotRecord> head_;  // if the newest snapshot is zipchain's
  PublishResult result_;
};

}  // namespace
}  // namespace iceberg

PublishResult PublishIceberg(const TableHandle& table, const std::shared_ptr<FileTree>& folder,
                             const PublishOptions& options) {
  constexpr int kMostPublishes = 10;
  for (int tries = 0; tries < kMostPublishes; ++tries) {
    if (auto result = iceberg::Publication(table, folder, options).Run()) return *std::move(result);
  }
  throw Error(ErrorKind::kLostRace, Cat("other writers to ", folder->Locate(""), " were first ",
                                        kMostPublishes, " times"));
}

}  // namespace zipchain
