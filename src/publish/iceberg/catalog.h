// What says which metadata is a table's newest: the folder itself, a REST catalog or a Hive
// Metastore. Its compare-and-swap is the commit of a publish.
#pragma once

#include "publish/iceberg/metadata.h"
#include "publish/record.h"

namespace zipchain::iceberg {

// A published folder, as zipchain reaches it and as the engines name it.
struct TableFolder {
  std::shared_ptr<FileTree> files;
  std::string location;

  // A path becomes a file:// URI. `location` may be empty.
  static TableFolder Of(std::shared_ptr<FileTree> files, const std::string& location);

  std::string Uri(const std::string& name) const { return Child(location, name); }
  // Replaces a file in one step, by way of a draft that the publish of `sequence` or a later one
  // sweeps.
  void Replace(const std::string& name, std::string_view content, int64_t sequence) const;
};

class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual TableMetadata Load() = 0;
  // Does nothing if the table is no longer at `base`. A repeated request may itself be why, so only
  // a Load tells who won.
  // After any error but NotAttempted, the change may be there or not.
  virtual void Commit(const TableMetadata& base, const TableChange& change) = 0;
  // Does what follows a commit, and what a killed run left undone of that.
  virtual void Tidy(const TableMetadata& /*newest*/) {}
};

std::shared_ptr<Catalog> OpenCatalog(const TableFolder& folder, const IcebergSettings& settings);

}  // namespace zipchain::iceberg
