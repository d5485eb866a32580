#include "publish/iceberg/publication.h"

#include "base/error.h"
#include "history/time_text.h"
#include "publish/iceberg/claim.h"
#include "publish/iceberg/clean_up.h"
#include "publish/iceberg/delete_files.h"
#include "publish/iceberg/manifests.h"
#include "publish/iceberg/metrics.h"
#include "publish/iceberg/schema.h"
#include "publish/mirror/revision.h"

namespace zipchain {
namespace iceberg {
namespace {

std::unique_ptr<FileWriter> OpenDataWriter(const Draft& draft, const OutputBytes& out,
                                           const Schema& schema, DataFile& file) {
  return OpenIcebergWriter(
      draft.context, out, schema, file.checksummed,
      [&file](const parquet::FileMetaData& footer) { file.metrics = MetricsOf(footer); });
}

constexpr MirrorFormat kIcebergFiles = {OpenDataWriter, ReadDeadPositions, WriteDeletes};

TableState NewestState(const TableHandle& table) {
  TableState state = table.log().Head();
  state.definition = state.definition.OrDeclared();
  return state;
}

void CountFiles(const SnapshotRecord& before, const SnapshotRecord& after, PublishResult& result) {
  const std::map<std::string, int64_t> old_files = before.Files();
  const std::map<std::string, int64_t> new_files = after.Files();
  for (const DataFile& file : after.data) {
    if (old_files.contains(file.name)) {
      ++result.unchanged;
      continue;
    }
    result.written.push_back(file.name);
    result.rows += file.rows;
  }
  for (const DataFile& file : before.data) {
    if (!new_files.contains(file.name)) result.removed.push_back(file.name);
  }
}

// A new file takes the place of the snapshot's, so it gets the permissions of one in its folder.
std::map<std::string, std::string> ModelsOf(const SnapshotRecord& record, SnapshotId snapshot) {
  std::map<std::string, std::string> models = {{kOwnFolder, RecordName(snapshot)}};
  for (const auto& [name, bytes] : record.Files()) models[Parent(name)] = name;
  return models;
}

// One try, on the snapshot that is the newest when it starts.
class Publication {
 public:
  Publication(const TableHandle& table, const PublishedFolder& destination,
              const PublishOptions& options)
      : table_(table),
        claim_(table, std::make_shared<Subtree>(destination.parent, destination.name), options),
        folder_(claim_.folder()),
        files_(*folder_.files),
        adopts_(options.adopt),
        records_(files_),
        open_catalog_(destination.open_catalog ? destination.open_catalog : OpenCatalog),
        catalog_(open_catalog_(folder_, settings())) {}

  // Nothing if another writer was first.
  std::optional<PublishResult> Run() {
    // If the catalog fails, a later publish with no flags must still know what was meant.
    if (claim_.is_new() && !claim_.Save(NewestState(table_))) return std::nullopt;
    base_ = catalog_->Load();
    try {
      return RunOnBase();
    } catch (const Error& error) {
      // The winner removes files that this try may have been reading or writing.
      const auto is_overtaken = [&] {
        // A catalog writes a rival's first metadata file a moment before it shows the table.
        const bool may_be_coming = error.kind() == ErrorKind::kRefused && !base_.exists() &&
                                   !claim_.record().has_table && HasMetadataFiles(files_);
        return claim_.IsOutdated() ||
               AwaitSequence(table_.context, *catalog_, may_be_coming ? 1 : 0).last_sequence !=
                   sequence_seen_;
      };
      if (error.kind() != ErrorKind::kInterrupted && error.reason() == nullptr &&
          Guard(is_overtaken).ValueOr(false))
        return std::nullopt;
      throw;
    }
  }

 private:
  const CatalogSettings& settings() const { return claim_.record().catalog; }
  const FolderShape& shape() const { return claim_.record().shape; }

  std::optional<PublishResult> RunOnBase() {
    sequence_seen_ = base_.last_sequence;
    // The table is read after the snapshot, so that it is never older than what that shows.
    state_ = NewestState(table_);
    if (base_.head) head_ = records_.Find(*base_.head);
    const bool with_data =
        head_ == nullptr || adopts_ || HasForgotten() || RetentionOf(*head_).IsDataListingDue();
    Inventory inventory(files_, with_data);
    if (!Claim(inventory)) return std::nullopt;
    // Only the claim tells the columns. Others' files may hold one that is left out from now on.
    if (!with_data && Narrows() && !Claim(inventory = Inventory(files_))) return std::nullopt;
    result_ = {.commit = state_.commit(),
               .left_out_columns = LeftOutColumns(state_.definition, shape()),
               .name = settings().name};

    std::optional<TableMetadata> published = Publish(inventory);
    if (!published) return std::nullopt;
    sequence_seen_ = published->last_sequence;
    if (!claim_.NoteFirstSnapshot()) return std::nullopt;
    const auto warnings = CleanUp(table_.context, folder_, claim_.record(), *catalog_, records_,
                                  *std::move(published));
    if (!warnings) return std::nullopt;
    Append(result_.warnings, *warnings);
    result_.holds_erased = *warnings;
    return result_;
  }

  Retention RetentionOf(const SnapshotRecord& head) const {
    return {base_, head, Now() / 1000, ParseDuration(settings().keep)};
  }

  bool Claim(const Inventory& inventory) {
    claim_.Check(state_, base_, head_, inventory, open_catalog_);
    return claim_.Save(state_);
  }

  bool Follows(const SnapshotRecord& head) const {
    return head.table == IdentityOf(state_.definition) &&
           Descends(*table_.storage, state_, head.commit);
  }

  // Why the head's files cannot stay, if they cannot.
  std::string RewriteReason(const SnapshotRecord& head) const {
    if (!Follows(head)) return "the table is not the one that was published, or is a backup of it";
    if (head.commit.number < state_.reshaped) return "alter has changed the columns";
    if (base_.location != folder_.location) return "the folder has moved";
    if (head.shape.derived() != shape().derived()) return "--with has changed";
    if (shape().shows_notes() && head.commit.number < state_.horizon)
      return "vacuum has taken the commit that was published, which --with is worked out from";
    if (head.shape.current != shape().current) return "--current has changed";
    const std::string damaged = DamagedFileOf(table_.context, files_, head);
    return damaged.empty() ? "" : damaged + " is missing or cut";
  }

  // Whether the table has forgotten something since the head, or may have.
  bool HasForgotten() const {
    return !state_.forgotten.empty() &&
           (head_ == nullptr || !Follows(*head_) || head_->commit.number < state_.forgotten.commit);
  }

  // Whether earlier snapshots may show a column that is left out now. That need not be one of the
  // head's, since a restore may have taken it out of the table for a while.
  bool Narrows() const {
    const std::set<std::string> left_out = shape().LeftOutNames();
    if (head_ == nullptr) return base_.head && !left_out.empty();
    // Release 2 kept the older snapshots when it left a column out.
    const std::set<std::string> left_out_before =
        head_->revision > 0 ? head_->shape.LeftOutNames() : std::set<std::string>();
    return std::ranges::any_of(base_.ColumnNames(), [&](const std::string& name) {
      return left_out.contains(name) && !left_out_before.contains(name);
    });
  }

  // Gives the table after its commit, or nothing if another writer was first.
  std::optional<TableMetadata> Publish(const Inventory& inventory) {
    std::string rewrite_reason = head_ != nullptr ? RewriteReason(*head_) : "";
    const EvolvedSchema evolved =
        Evolve(rewrite_reason.empty() ? head_ : nullptr, shape(), base_.last_field);
    if (rewrite_reason.empty()) rewrite_reason = evolved.rewrite_reason;
    if (rewrite_reason.empty() && head_ != nullptr && Narrows())
      rewrite_reason = "--columns leaves out more than before";
    if (!rewrite_reason.empty())
      result_.warnings.push_back("every row was written anew, since " + rewrite_reason);
    const SnapshotRecord before =
        head_ != nullptr && base_.location == folder_.location ? *head_ : SnapshotRecord();

    // Files for a later number are of a table that was given up, or of a commit that may yet land.
    // A snapshot of that number settles both, so it is made even with nothing new.
    const int64_t last_written = inventory.LastSequence(claim_.record());
    Draft draft(
        table_.context, folder_.files, folder_.location, folder_.tag,
        {static_cast<int64_t>(RandomBits() >> 1), std::max(base_.last_sequence + 1, last_written)});
    SnapshotRecord after = rewrite_reason.empty() ? before : SnapshotRecord();
    Revision revision(draft, kIcebergFiles, table_, state_, after);
    // What others have changed in the schema, such as comments, stays until ours changes.
    const bool keeps_schema = before.schema == evolved.fields.dump();
    const bool cleans = HasForgotten() || Narrows();
    // With notes the record must keep up with the table, or vacuum would take the commit that it
    // names.
    const bool lags = shape().shows_notes() && before.commit.number < state_.commit();
    if (base_.head && revision.empty() && keeps_schema && !cleans && !lags &&
        last_written <= base_.last_sequence) {
      result_.snapshot = Cat(base_.head->id);
      CountFiles(before, before, result_);
      return base_;
    }
    if (head_ != nullptr) folder_.files->CreateFilesLike(ModelsOf(*head_, *base_.head));
    result_.snapshot = Cat(draft.snapshot.id);
    result_.deleted = revision.deleted();
    result_.added_columns = evolved.added;
    static_cast<MirroredFiles&>(after) =
        std::move(revision).Write(shape(), SchemaWithIds(shape(), evolved.fields));
    after.schema = evolved.fields.dump();
    after.settings = settings();
    after.forgot = claim_.record().forgot;
    after.revision = claim_.record().revision;
    after.clean_from = cleans ? draft.snapshot.sequence : head_ != nullptr ? head_->clean_from : 0;
    after.marks =
        cleans || head_ == nullptr ? std::vector<TimeMark>() : RetentionOf(*head_).NextMarks();

    Json schema = base_.SchemaOf(evolved.fields);
    if (keeps_schema) schema["schema-id"] = base_.schema;
    const TableChange change{.location = folder_.location,
                             .schema = keeps_schema ? Json() : schema,
                             .last_field = evolved.last_id,
                             .snapshot = WriteManifests(draft, base_, schema, before, after),
                             .comment = shape().comment};
    draft.staged.Adopt(RecordName(draft.snapshot));
    files_.Write(RecordName(draft.snapshot), EncodeSnapshotRecord(after));
    CountFiles(before, after, result_);
    records_.Add(draft.snapshot, std::move(after));
    return Commit(draft, change);
  }

  std::optional<TableMetadata> Commit(Draft& draft, const TableChange& change) {
    draft.staged.Sync();
    draft.staged_positions.Sync();
    table_.context.CheckInterrupt();
    arrow::Result<bool> answer = false;
    try {
      answer = catalog_->Commit(base_, change);
    } catch (const NotAttempted& error) {
      Fail(error.what());
    } catch (const std::exception& error) {
      answer = ToStatus(error);
    }
    draft.staged.Keep();
    draft.staged_positions.Keep();
    // A gateway may have sent the request twice, so even a conflict may be with this very commit.
    const bool is_conflict = answer.ok() && !*answer;
    auto newest = Guard([&] {
      return AwaitSequence(table_.context, *catalog_, is_conflict ? 0 : draft.snapshot.sequence);
    });
    if (newest.ok() && newest->Has(draft.snapshot.id)) return std::move(*newest);
    if (is_conflict || (newest.ok() && newest->last_sequence >= draft.snapshot.sequence))
      return std::nullopt;
    const std::string cause = !answer.ok()  ? answer.status().message()
                              : newest.ok() ? "the catalog took it, but does not show it"
                                            : newest.status().message();
    throw Error(ErrorKind::kFailed,
                "whether the snapshot was committed is unknown; publish again: " + cause,
                kCommitUnknown);
  }

  const TableHandle& table_;
  FolderClaim claim_;
  const TableFolder& folder_;
  FileTree& files_;
  bool adopts_;
  SnapshotRecords records_;
  CatalogOpener open_catalog_;
  std::shared_ptr<Catalog> catalog_;
  TableMetadata base_;
  int64_t sequence_seen_ = 0;  // the table's last, as far as this try knows
  TableState state_;
  const SnapshotRecord* head_ = nullptr;  // if the newest snapshot is zipchain's
  PublishResult result_;
};

}  // namespace
}  // namespace iceberg

std::optional<PublishResult> TryPublishIceberg(const TableHandle& table,
                                               const PublishedFolder& destination,
                                               const PublishOptions& options) {
  return iceberg::Publication(table, destination, options).Run();
}

}  // namespace zipchain
