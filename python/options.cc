#include "options.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "streams.h"

namespace zipchain::python {
namespace {

// Takes fields out of a copy of the dict. A field that is absent or None keeps its default.
class Fields {
 public:
  explicit Fields(const nb::dict& fields) : rest_(nb::cast<nb::dict>(fields.attr("copy")())) {}

  template <typename T>
  Fields& Take(const char* name, T& target) {
    const nb::object value = rest_.attr("pop")(name, nb::none());
    if (!value.is_none() && !nb::try_cast(value, target)) {
      throw nb::type_error((std::string("the argument ") + name + " has the wrong type").c_str());
    }
    return *this;
  }

  void RefuseOthers() const {
    if (!rest_.empty())
      throw nb::type_error(
          nb::str("unexpected keyword arguments: {}").format(rest_.keys()).c_str());
  }

 private:
  nb::dict rest_;
};

LoadKind KindFor(bool snapshot) { return snapshot ? LoadKind::kSnapshot : LoadKind::kChanges; }

}  // namespace

TableOptions ToTableOptions(const nb::dict& fields) {
  TableOptions to;
  Fields(fields)
      .Take("key", to.key)
      .Take("types", to.types)
      .Take("no_compare", to.no_compare)
      .Take("drop", to.drop)
      .Take("grain", to.grain)
      .Take("interval", to.interval)
      .Take("open_end", to.open_end)
      .Take("start_column", to.start_column)
      .Take("end_column", to.end_column)
      .Take("version_column", to.version_column)
      .Take("comment", to.comments)
      .Take("table_comment", to.table_comment)
      .Take("if_not_exists", to.if_not_exists)
      .Take("overwrite", to.overwrite)
      .Take("part_by", to.part_by)
      .RefuseOthers();
  return to;
}

Input ToInput(const nb::dict& fields) {
  Input to;
  std::optional<nb::capsule> stream;
  Fields(fields)
      .Take("paths", to.paths)
      .Take("stream", stream)
      .Take("input_format", to.format)
      .Take("columns", to.columns)
      .Take("delimiter", to.delimiter)
      .Take("null", to.nulls)
      .Take("source_types", to.source_types)
      .Take("decimals", to.decimals)
      .Take("escape", to.escape)
      .Take("date_format", to.date_format)
      .Take("rows_at", to.rows_at)
      .Take("partition_name", to.partition_name)
      .Take("encoding", to.encoding)
      .Take("ragged", to.ragged)
      .Take("source_table", to.source_table)
      .Take("time_zone", to.time_zone)
      .RefuseOthers();
  if (stream) to.stream = ImportStream(*stream);
  return to;
}

LoadOptions ToLoadOptions(const nb::dict& fields) {
  LoadOptions to;
  bool snapshot = false;
  uint8_t rerun = 0;
  Fields(fields)
      .Take("snapshot", snapshot)
      .Take("rerun", rerun)
      .Take("delete_when", to.also_delete_when)
      .Take("skip_when", to.skip_when)
      .Take("partial", to.partial)
      .Take("last_wins", to.last_wins)
      .Take("time_column", to.time_column)
      .Take("order_by", to.order_by)
      .Take("skip_unchanged", to.skip_unchanged)
      .Take("evolve", to.evolve)
      .Take("max_delete", to.max_delete)
      .Take("require_success", to.require_success)
      .Take("expect_rows", to.expect_rows)
      .Take("min_rows", to.min_rows)
      .Take("max_change", to.max_change)
      .Take("not_null", to.not_null)
      .Take("max_gap", to.max_gap)
      .Take("part", to.parts)
      .Take("parts_present", to.parts_present)
      .Take("batch", to.batch)
      .Take("dry_run", to.dry_run)
      .RefuseOthers();
  to.kind = KindFor(snapshot);
  to.rerun = static_cast<Rerun>(rerun);
  return to;
}

AlterOptions ToAlterOptions(const nb::dict& fields) {
  AlterOptions to;
  Fields(fields)
      .Take("remove", to.remove)
      .Take("compare", to.compare)
      .Take("no_compare", to.no_compare)
      .Take("overwrite", to.overwrite)
      .Take("type", to.types)
      .Take("part_by", to.part_by)
      .Take("version_column", to.version_column)
      .Take("comment", to.comments)
      .Take("dry_run", to.dry_run)
      .RefuseOthers();
  return to;
}

ReadOptions ToReadOptions(const nb::dict& fields) {
  ReadOptions to;
  Fields(fields)
      .Take("current", to.current)
      .Take("as_of", to.as_of)
      .Take("from_", to.period.from)
      .Take("to", to.period.to)
      .Take("key_value", to.key_values)
      .Take("select", to.select)
      .Take("commit", to.commit)
      .Take("sort", to.sort)
      .Take("with_", to.with)
      .Take("collapse", to.collapse)
      .Take("limit", to.limit)
      .Take("part", to.part)
      .Take("parts", to.parts)
      .RefuseOthers();
  return to;
}

PublishOptions ToPublishOptions(const nb::dict& fields) {
  PublishOptions to;
  Fields(fields)
      .Take("layout", to.layout)
      .Take("format", to.format)
      .Take("delimiter", to.delimiter)
      .Take("columns", to.columns)
      .Take("typed_dates", to.typed_dates)
      .Take("adopt", to.adopt)
      .Take("with_", to.with)
      .Take("current", to.current)
      .Take("catalog", to.catalog)
      .Take("name", to.name)
      .Take("keep", to.keep)
      .Take("reader", to.reader)
      .Take("time_zone", to.time_zone)
      .Take("compact_dates", to.compact_dates)
      .Take("partition_name", to.partition_name)
      .Take("location", to.location)
      .RefuseOthers();
  return to;
}

ImportOptions ToImportOptions(const nb::dict& fields) {
  ImportOptions to;
  Fields(fields)
      .Take("snapshot", to.snapshot)
      .Take("date", to.date)
      .Take("repair", to.repair)
      .Take("repair_file", to.repair_file)
      .RefuseOthers();
  return to;
}

SqlOptions ToSqlOptions(const nb::dict& fields) {
  SqlOptions to;
  bool snapshot = false;
  nb::dict shape;
  Fields(fields)
      .Take("kind", to.kind)
      .Take("dialect", to.dialect)
      .Take("name", to.name)
      .Take("source", to.source)
      .Take("location", to.location)
      .Take("folder", to.folder)
      .Take("shape", shape)
      .Take("types", to.types)
      .Take("snapshot", snapshot)
      .Take("commit", to.commit)
      .RefuseOthers();
  to.layout = ToPublishOptions(shape);
  to.load = KindFor(snapshot);
  return to;
}

}  // namespace zipchain::python
