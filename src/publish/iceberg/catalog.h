// What says which metadata is a table's newest: the folder itself, a REST catalog or a Hive
// Metastore. Its compare-and-swap is the commit of a publish.
#pragma once

#include "publish/iceberg/metadata.h"
#include "publish/record.h"

namespace zipchain::iceberg {

// A published folder, as zipchain reaches it and as the engines name it.
struct TableFolder {
  std::shared_ptr<OwnedFiles> files;
  std::string location;
  std::string tag;  // see FolderRecord

  std::string Uri(const std::string& name) const { return Child(location, name); }
  // Reads a metadata file, compressed or not, which the table knows as `uri`.
  TableMetadata ReadMetadata(const std::string& name, const std::string& uri) const;
};

// A folder's location as a table's metadata has it, in which a path is a file:// URI.
std::string LocationUri(std::string location);

class Catalog {
 public:
  virtual ~Catalog() = default;

  // A catalog behind a cache may give an older state.
  virtual TableMetadata Load() = 0;
  // Gives true if the change is made, and false if the table was no longer at `base`. NotAttempted
  // says that it is not made and never will be. After any other error it may be made, even later.
  virtual bool Commit(const TableMetadata& base, const TableChange& change) = 0;
  // Does what follows a commit, and what a killed run left undone of that.
  virtual void Tidy(const TableMetadata& /*newest*/) {}

  // These two are for a table whose place the catalog decides, and follow a Load. The first does
  // nothing if the table is there by now; `location` is a wish, and may be empty.
  virtual void CreateEmpty(const std::string& location);
  // Reaches the table's folder with the credentials that the catalog lends, if it lends any.
  virtual std::shared_ptr<FileTree> OpenFiles(const std::string& location) {
    return OpenFileTree(location);
  }
};

// Checks the settings, and asks no server anything yet.
std::shared_ptr<Catalog> OpenCatalog(const TableFolder& folder, const CatalogSettings& settings);

}  // namespace zipchain::iceberg
