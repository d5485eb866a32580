// Merges a key's touching versions that do not differ in the columns that are shown.
#pragma once

#include "query/presenter.h"

namespace zipchain {

// `versions` are all those of their keys, with the presenter's columns and its key. Gives the
// merged ones that meet the period as it shows them, in order of key and time, numbered among
// themselves.
Tasks<Batch> Collapsed(const Context& context, const Tasks<Batch>& versions,
                       const VersionPresenter& presenter, Period period);

}  // namespace zipchain
