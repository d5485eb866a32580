#include "publish/iceberg/delete_files.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/file_reader.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "encoded/parquet_file.h"
#include "encoded/parquet_reader.h"
#include "publish/iceberg/schema.h"

namespace zipchain::iceberg {
namespace {

constexpr int kPathField = 2147483546;
constexpr int kPositionField = 2147483545;

// Reads stretches of delete files, and opens each file once. Safe to share between threads.
class DeleteReader {
 public:
  explicit DeleteReader(const Draft& draft) : draft_(draft) {}

  // Gives `positions` and those of the stretches, ascending as each of them is.
  std::vector<int64_t> With(std::vector<int64_t> positions, std::span<const DeadRows> stretches) {
    // The first stretch is the oldest and mostly the longest, so it is merged last.
    for (auto dead = stretches.rbegin(); dead != stretches.rend(); ++dead) {
      const auto file = files_.Get(dead->file, 1, [&] {
        const InputBytes bytes = draft_.files->Open(dead->file, Access::kBulk);
        return std::make_shared<OpenFile>(OpenFile{bytes, parquet::ReadMetaData(bytes)});
      });
      const Batch group =
          RowGroupReader(file->bytes, file->footer, dead->group, {1}, dead->count, false).Next();
      std::vector<int64_t> all(positions.size() + group->num_rows());
      std::ranges::merge(positions, ToNumbers(*group->column(0)), all.begin());
      positions = std::move(all);
    }
    return positions;
  }

 private:
  struct OpenFile {
    InputBytes bytes;
    std::shared_ptr<parquet::FileMetaData> footer;
  };
  static constexpr int64_t kOpenFiles = 64;

  const Draft& draft_;
  Cache<std::string, OpenFile> files_{kOpenFiles};
};

// Notes in each of `files` the positions that `dead` gives for it, of which there must be some.
DeleteFile WriteDeleteFile(Draft& draft, std::vector<DataFile*> files,
                           const std::function<std::vector<int64_t>(const DataFile&)>& dead) {
  std::ranges::sort(files, {}, &DataFile::name);
  DeleteFile written{
      {.name = draft.staged.NewName(kDataFolder, ".deletes.parquet"), .added = draft.snapshot}};
  const Schema schema = arrow::schema({FieldWithId("file_path", arrow::utf8(), kPathField, false),
                                       FieldWithId("pos", arrow::int64(), kPositionField, false)});
  const OutputBytes out = draft.files->Create(written.name);
  ParquetFileWriter writer(out, schema, {});
  for (int group = 0; DataFile* file : files) {
    const Array positions = FromNumbers(dead(*file), arrow::int64());
    const Array zeros = FromNumbers(std::vector<int64_t>(positions->length()), arrow::int32());
    const Array paths =
        std::make_shared<arrow::DictionaryArray>(arrow::dictionary(arrow::int32(), arrow::utf8()),
                                                 zeros, FromTexts({draft.Uri(file->name)}));
    writer.WriteGroup(draft.context.OnOneThread(),
                      {MakeBatch(schema->field_names(), {paths, positions})});
    file->deletes.push_back({written.name, group++, positions->length()});
    written.rows += positions->length();
  }
  writer.Finish();
  written.bytes = Unwrap(out->Tell());
  Check(out->Close());
  // Readers match these against whole paths, so they must not be cut short.
  written.metrics = {
      {kPathField, 0, draft.Uri(files.front()->name), draft.Uri(files.back()->name)}};
  return written;
}

// The delete files that list rows of a data file that is leaving, or has left.
std::set<std::string> DanglingDeletes(const MirroredFiles& files, const std::set<size_t>& leaving) {
  std::map<std::string, int64_t> in_use;
  for (size_t i = 0; i < files.data.size(); ++i) {
    for (const DeadRows& dead : files.data[i].deletes)
      in_use[dead.file] += leaving.contains(i) ? 0 : dead.count;
  }
  std::set<std::string> dangling;
  for (const DeleteFile& file : files.deletes) {
    if (in_use[file.name] < file.rows) dangling.insert(file.name);
  }
  return dangling;
}

}  // namespace

std::vector<int64_t> ReadDeadPositions(const Draft& draft, std::span<const DeadRows> stretches) {
  return DeleteReader(draft).With({}, stretches);
}

// A publish writes one delete file. It takes over what is still of use in the dangling ones, so
// that a snapshot's totals are exact. After many publishes, one file for each data file replaces
// those, on a night that moves no rows if one comes soon.
void WriteDeletes(Draft& draft, const Removals& removals, MirroredFiles& files) {
  DeleteReader reader(draft);
  const auto dead_with = [&](size_t file, std::span<const DeadRows> earlier) {
    return reader.With(removals.newly_dead(file), earlier);
  };
  const std::set<std::string> dangling = DanglingDeletes(files, removals.leaving);
  std::set<std::string> unmerged;
  int publishes = 1;
  int carried = 0;
  for (const DeleteFile& file : files.deletes) {
    if (file.merged) continue;
    unmerged.insert(file.name);
    publishes += 1 + file.carried;
    if (dangling.contains(file.name)) carried += 1 + file.carried;
  }
  const bool merges =
      publishes >= draft.context.tuning().published_folds * (removals.moves_rows ? 2 : 1);

  std::vector<DataFile*> touched;
  std::vector<std::vector<DeadRows>> taken_over(files.data.size());
  for (size_t i = 0; i < files.data.size(); ++i) {
    DataFile& file = files.data[i];
    const auto is_replaced = [&](const DeadRows& dead) {
      return (merges ? unmerged : dangling).contains(dead.file);
    };
    if (removals.leaving.contains(i) ||
        (std::ranges::none_of(file.deletes, is_replaced) && removals.newly_dead(i).empty()))
      continue;
    const auto is_taken = [&](const DeadRows& dead) { return merges || is_replaced(dead); };
    std::ranges::copy_if(file.deletes, std::back_inserter(taken_over[i]), is_taken);
    std::erase_if(file.deletes, is_taken);
    touched.push_back(&file);
  }
  if (touched.empty()) return;
  const auto dead_of = [&](const DataFile& file) {
    const size_t i = &file - files.data.data();
    return dead_with(i, taken_over[i]);
  };
  if (!merges) {
    files.deletes.push_back(WriteDeleteFile(draft, touched, dead_of));
    files.deletes.back().carried = carried;
    return;
  }
  std::vector<DeleteFile> merged(touched.size());
  ForEachParallel(draft.context, Counter(std::ssize(touched)), [&](int /*worker*/, int64_t i) {
    merged[i] = WriteDeleteFile(draft, {touched[i]}, dead_of);
    merged[i].merged = true;
  });
  Append(files.deletes, merged);
}

}  // namespace zipchain::iceberg
