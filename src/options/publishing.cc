// The options of a published folder, and of the SQL for one.
#include "options/arguments.h"
#include "publish/target.h"

namespace zipchain {
namespace {

void ShapeFields(OptionList& io, PublishOptions& shape) {
  io.Group("What is published");
  io("format", shape.format, {.help = "The kind of folder (orc)", .choices = PublishFormatNames()});
  io("columns", shape.columns, {.help = "The columns, in order", .own_section = true});
  io("with", shape.with, {.help = "Add is_current, version or end_reason"});
  io("current", shape.current, {.help = "Only the open versions", .own_section = true});

  io.Group("Hive's formats");
  io("layout", shape.layout,
     {.help = "A dt=DAY folder for each end, or one folder (partitioned)",
      .choices = kLayoutWords.all()});
  io("delimiter", shape.delimiter,
     {.value = "TEXT", .help = "The delimiter of Hive's text (\\001)", .own_section = true});
  io("typed-dates", shape.typed_dates,
     {.help = "Start and end as dates or timestamps, not strings"});
  io("compact-dates", shape.compact_dates, {.help = "Spell days like 20220102"});
  io("partition-name", shape.partition_name,
     {.value = "NAME", .help = "The name of the partitions (dt)", .own_section = true});
  io("reader", shape.reader,
     {.value = "ENGINE", .help = "Who reads it", .choices = kReaderWords.all()});
  io("time-zone", shape.time_zone,
     {.value = "ZONE", .help = "The zone in which the reader runs", .own_section = true});
}

}  // namespace

void Fields(OptionList& io, PublishArguments& arguments) {
  PublishOptions& publish = arguments.publish;
  io("dir", arguments.folder,
     {.value = "DIR",
      .help =
          "It remembers the flags of its first publish. Without it, the catalog gives the place",
      .type = OptionType::kPath,
      .required = true,
      .operand = true,
      .unless = "catalog"});
  io("adopt", publish.adopt,
     {.help = "Take over a folder that has other files, or whose record is lost"});
  ShapeFields(io, publish);

  io("in-place", publish.in_place,
     {.help =
          "Replace a partition's files where they are, though a query may then see part of it"});

  io.Group("Catalog");
  io("catalog", publish.catalog,
     {.value = "URI",
      .help = "A Hive Metastore, as thrift://, or an Iceberg REST catalog, as http(s):// (none)"});
  io("catalog-option", publish.catalog_options,
     {.value = "KEY=VALUE",
      .help = "A setting of the catalog, such as warehouse=lake or token=TOKEN",
      .type = OptionType::kPairs});
  io("name", publish.name,
     {.value = "DB.TABLE", .help = "The table's name in the catalog", .own_section = true});
  io("keep", publish.keep,
     {.value = "TIME",
      .help = "Keep a snapshot or a partition's files this long after the next (7d)",
      .type = OptionType::kDuration,
      .own_section = true});
  io("location", publish.location,
     {.value = "URI",
      .help = "DIR as the engines see it, if that differs",
      .type = OptionType::kPath,
      .own_section = true});
}

void Fields(OptionList& io, SqlOptions& sql) {
  io("kind", sql.kind,
     {.value = "KIND",
      .help = "What to write",
      .choices = kSqlKindWords.all(),
      .required = true,
      .operand = true});
  io("dialect", sql.dialect,
     {.help = "The engine", .choices = kEngineWords.all(), .required = true});
  io("name", sql.name,
     {.value = "[DB.]TABLE", .help = "The name of the table or view (the folder's)"});
  io("location", sql.location,
     {.value = "URI",
      .help = "The published folder, or a view's table, as the engine sees it",
      .type = OptionType::kPath});
  io("folder", sql.folder,
     {.value = "DIR",
      .help = "The published folder as zipchain sees it, if --location is not local",
      .type = OptionType::kPath});
  io("source", sql.source, {.value = "[DB.]TABLE", .help = "The job's source, partitioned by dt"});
  io.Switch("changes", sql.load, LoadKind::kChanges,
            {.help = "The job's source has changes (the default)"});
  io.Switch("snapshot", sql.load, LoadKind::kSnapshot,
            {.help = "The job's source has snapshots", .excludes = {"changes"}});
  io("commit", sql.commit, {.value = "N", .help = "The commit of the view (the newest)"});
  io("types", sql.types,
     {.value = "A:TYPE,...",
      .help = "The columns, where nothing is loaded",
      .type = OptionType::kTypes,
      .own_section = true});
  ShapeFields(io, sql.layout);
}

}  // namespace zipchain
