// Shows versions with the columns and types of a published folder. A column that the table has lost
// to a restore is NULL, and a value that does not fit is refused.
#pragma once

#include "publish/shape.h"
#include "query/presenter.h"

namespace zipchain {

class ShapePresenter {
 public:
  ShapePresenter(const TableHandle& table, const TableState& state, const FolderShape& shape);

  // What a scan must give.
  const std::vector<Column>& columns() const { return presenter_.columns(); }
  const Schema& schema() const { return schema_; }
  Batch Show(const arrow::RecordBatch& versions) const;

 private:
  Schema schema_;
  EngineReader reader_;
  VersionPresenter presenter_;
  std::vector<int> places_;    // among the presenter's columns, or -1
  std::vector<bool> compact_;  // whether each is a day that is spelled 20220102
};

}  // namespace zipchain
