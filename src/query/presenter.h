// Shows versions as users see them: their columns, then a start and an end of the table's grain.
#pragma once

#include "table/definition.h"
#include "values/arrays.h"

namespace zipchain {

// The columns, the version column if there is one, the start and the end.
std::vector<std::string> ShownNames(const TableDefinition& definition);

class VersionPresenter {
 public:
  // `names` is any choice of ShownNames. With `keyed`, the key is scanned even if it is not shown.
  VersionPresenter(const TableDefinition& definition, const std::vector<std::string>& names,
                   bool keyed = false);

  // What a scan must give.
  const std::vector<Column>& columns() const { return columns_; }
  const Schema& schema() const { return schema_; }

  Batch Show(const arrow::RecordBatch& versions) const;
  std::vector<Array> KeyOf(const arrow::RecordBatch& versions) const;

 private:
  // A place in a batch of versions, or one of these.
  static constexpr int kStart = -1;
  static constexpr int kEnd = -2;
  static constexpr int kVersion = -3;

  int Scanned(const Column& column);
  Type time_type() const;
  Array Times(const arrow::RecordBatch& versions, int which) const;
  Array VersionIds(const arrow::RecordBatch& versions) const;

  Timeline timeline_;
  std::vector<Column> columns_;
  NameIndex places_;  // in `columns_`
  std::vector<int> sources_;
  std::vector<int> key_;
  Schema schema_;
};

}  // namespace zipchain
