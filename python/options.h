// The structs of zipchain/options.h, from dicts that have their fields.
#pragma once

#include "watch.h"
#include "zipchain/options.h"
#include "zipchain/output.h"

namespace zipchain::python {

TableOptions ToTableOptions(const nb::dict& fields);
Input ToInput(const nb::dict& fields);
LoadOptions ToLoadOptions(const nb::dict& fields);
AlterOptions ToAlterOptions(const nb::dict& fields);
ReadOptions ToReadOptions(const nb::dict& fields);
PublishOptions ToPublishOptions(const nb::dict& fields);
ImportOptions ToImportOptions(const nb::dict& fields);
SqlOptions ToSqlOptions(const nb::dict& fields);

}  // namespace zipchain::python
