// The files of a snapshot that is being made. They go with the draft unless it is kept.
#pragma once

#include "output/file_writer.h"
#include "publish/mirror/files.h"
#include "storage/owned_files.h"
#include "storage/staged_files.h"
#include "storage/subtree.h"

namespace zipchain {

struct Draft {
  Draft(Context resources, std::shared_ptr<OwnedFiles> folder, std::string folder_uri,
        std::string folder_tag, SnapshotId id)
      : context(std::move(resources)),
        files(std::move(folder)),
        location(std::move(folder_uri)),
        tag(std::move(folder_tag)),
        own(std::make_shared<Subtree>(files, kOwnFolder)),
        snapshot(id),
        staged(files, id.sequence, tag),
        staged_positions(own, id.sequence) {}

  std::string Uri(const std::string& name) const { return Child(location, name); }

  Context context;
  std::shared_ptr<OwnedFiles> files;
  std::string location;           // of the folder, as the engines name it
  std::string tag;                // goes into the name of each file; see FolderRecord
  std::shared_ptr<FileTree> own;  // the folder's kOwnFolder
  SnapshotId snapshot;
  StagedFiles staged;
  StagedFiles staged_positions;  // in `own`
};

// What one revision does to the data files that were there before, by their indices.
struct Removals {
  std::set<size_t> leaving;
  std::function<std::vector<int64_t>(size_t file)> newly_dead;  // gives ascending positions
  bool moves_rows = false;  // for upkeep, so other upkeep had better wait
};

// How one lake format writes its data files and its deletes.
struct MirrorFormat {
  // It writes Parquet, with checksums if `file` says so. Its Finish notes the metrics in `file`.
  std::unique_ptr<FileWriter> (*open_writer)(const Draft& draft, const OutputBytes& out,
                                             const Schema& schema, DataFile& file);
  // Gives the positions that these stretches of delete files list, ascending.
  std::vector<int64_t> (*read_deletes)(const Draft& draft, std::span<const DeadRows> stretches);
  // Writes the deletes of the files that stay, and notes them in `files`.
  void (*write_deletes)(Draft& draft, const Removals& removals, MirroredFiles& files);
};

}  // namespace zipchain
