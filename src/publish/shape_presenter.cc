#include "publish/shape_presenter.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "values/convert.h"
#include "values/json.h"

namespace zipchain {
namespace {

std::vector<std::string> SourcesOf(const FolderShape& shape) {
  std::vector<std::string> names;
  for (const PublishedColumn& column : shape.columns) {
    if (!column.source.empty()) names.push_back(column.source);
  }
  return names;
}

}  // namespace

ShapePresenter::ShapePresenter(const TableDefinition& definition, const FolderShape& shape)
    : schema_(shape.schema()), presenter_(definition, SourcesOf(shape)) {
  for (int next = 0; const PublishedColumn& column : shape.columns)
    places_.push_back(column.source.empty() ? -1 : next++);
}

Batch ShapePresenter::Show(const arrow::RecordBatch& versions) const {
  const Batch shown = presenter_.Show(versions);
  std::vector<Array> arrays;
  for (const int place : places_) {
    const arrow::Field& field = *schema_->fields()[arrays.size()];
    try {
      arrays.push_back(place < 0 ? Nulls(field.type(), shown->num_rows())
                                 : ConvertLazily(shown->column(place), field.type()));
    } catch (const BadValue& bad) {
      Refuse("the folder's column ", Quoted(field.name()), " is a ", TypeName(*field.type()),
             ", and ", bad.what());
    }
  }
  return MakeBatch(schema_->field_names(), arrays);
}

}  // namespace zipchain
