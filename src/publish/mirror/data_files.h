// Writes versions as data files, each with its positions.
//
// Open and closed versions go into separate files, and the closed in the order of their ends. So
// the bounds of the end alone let a query for the present, or for a date, skip most files.
#pragma once

#include "base/parallel.h"
#include "publish/mirror/draft.h"
#include "publish/shape_presenter.h"

namespace zipchain {

// `versions` gives the presenter's columns, and `schema` has the field ids.
std::vector<DataFile> WriteDataFiles(Draft& draft, const MirrorFormat& format,
                                     const ShapePresenter& presenter, const Schema& schema,
                                     const Tasks<Batch>& versions);

}  // namespace zipchain
