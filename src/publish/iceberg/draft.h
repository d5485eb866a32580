// The files of a snapshot that is being made. They go with the draft unless it is kept.
#pragma once

#include "publish/iceberg/catalog.h"
#include "storage/staged_files.h"

namespace zipchain::iceberg {

struct Draft {
  Draft(Context resources, TableFolder destination, SnapshotId id)
      : context(std::move(resources)),
        folder(std::move(destination)),
        own(std::make_shared<Subtree>(folder.files, kOwnFolder)),
        snapshot(id),
        staged(folder.files, id.sequence, folder.tag),
        staged_positions(own, id.sequence) {}

  Context context;
  TableFolder folder;
  std::shared_ptr<FileTree> own;  // the folder's kOwnFolder
  SnapshotId snapshot;
  StagedFiles staged;
  StagedFiles staged_positions;  // in `own`
};

}  // namespace zipchain::iceberg
