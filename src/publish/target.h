// A kind of folder that a table can be published as. To add one, write a folder that implements
// Target, and name it in the table in targets.cc.
#pragma once

#include "publish/publish.h"
#include "publish/record.h"
#include "publish/sql.h"

namespace zipchain {

// It holds no state.
class Target {
 public:
  virtual ~Target() = default;

  // Gives the words of --format that choose it.
  virtual std::vector<std::string> formats() const = 0;
  // Tells whether a folder that has no record holds a table of this kind, or what is left of one.
  virtual bool Recognizes(FileTree& /*folder*/) const { return false; }
  // Tells whether the record was left by a first publish that failed, and so binds no later one.
  virtual bool IsBlank(const FolderRecord& /*record*/) const { return false; }

  // Names the field of a folder's record that has the settings of its catalog.
  virtual const char* catalog_field() const = 0;

  // Puts its own options into the shape, and refuses those of other targets. A `known` shape is
  // that of a folder which exists.
  virtual void TakeOptions(const PublishOptions& options, bool known, FolderShape& shape) const = 0;
  // If its readers go by position instead, columns are only ever added at the end.
  virtual bool finds_columns_by_id() const = 0;
  // Gives the shape's columns the types that it can hold, and refuses those that it cannot.
  virtual void FitColumns(FolderShape& shape) const = 0;
  virtual EngineReader ReaderOf(const FolderShape& shape) const = 0;

  // Gives nothing if another writer was first.
  virtual std::optional<PublishResult> TryPublish(const TableHandle& table,
                                                  const PublishedFolder& destination,
                                                  const PublishOptions& options) const = 0;
  // Gives the commit that the folder was last written from. Throws if it shows none whole.
  virtual CommitId Shown(const TableHandle& table, const PublishedFolder& folder,
                         const FolderRecord& record, const PublishOptions& options) const = 0;
  virtual std::string Sql(const SqlRequest& request) const = 0;
};

const std::vector<const Target*>& Targets();
std::vector<std::string> PublishFormatNames();
const Target& TargetNamed(const std::string& format);
inline const Target& TargetOf(const FolderShape& shape) { return TargetNamed(shape.format); }

}  // namespace zipchain
