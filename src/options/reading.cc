// The options of the commands that ask questions.
#include "base/text.h"
#include "options/arguments.h"
#include "output/destination.h"
#include "query/period_ends.h"

namespace zipchain {

void Fields(OptionList& io, Output& output) {
  io.Group("Output");
  io("output", output.path,
     {.value = "FILE",
      .help = "Write a file, in the format of its ending",
      .type = OptionType::kPath,
      .command_line = true,
      .letter = "o"});
  io("format", output.format,
     {.value = "FORMAT", .help = OneOf(OutputFormatNames()), .command_line = true});
  io("escape-formulas", output.escape_formulas,
     {.help = "In CSV, keep a spreadsheet from running text", .command_line = true});
}

void Fields(OptionList& io, ReadOptions& read) {
  io.Group("Which versions");
  io("current", read.current, {.help = "Only the open versions"});
  io("as-of", read.as_of,
     {.value = "DATE",
      .help = "Only those in force then",
      .type = OptionType::kDate,
      .excludes = {"current"}});
  io("from", read.period.from,
     {.value = "DATE",
      .help = "Only those in force then or later",
      .type = OptionType::kDate,
      .excludes = {"current", "as-of"}});
  io("to", read.period.to,
     {.value = "DATE",
      .help = "Only those in force then or earlier",
      .type = OptionType::kDate,
      .excludes = {"current", "as-of"}});
  io("key-value", read.key_values,
     {.value = "KEY",
      .help = "Only this key, with commas between its columns",
      .type = OptionType::kKeys,
      .may_be_empty = true});
  io("where", read.where,
     {.value = "CONDITION", .help = "Only those that meet it, as in city = 'Xian' AND paid > 0"});
  io("every", read.every,
     {.help = "The state at the end of each such period from --from to --to",
      .choices = kEveryWords.all(),
      .own_section = true});
  io("commit", read.commit, {.value = "N", .help = "As the table was at this commit"});
  io("limit", read.limit, {.value = "N", .help = "At most so many"});

  io.Group("How they are shown");
  io("select", read.select, {.help = "Only these columns, with the start and the end"});
  io("collapse", read.collapse, {.help = "Merge touching versions that do not differ in those"});
  io("with", read.with, {.help = "Add is_current, version, end_reason or loaded_at"});
  io("sort", read.sort, {.help = "Sort by key, then start"});
}

void Fields(OptionList& io, DiffArguments& diff) {
  io("from", diff.dates.from,
     {.value = "DATE", .help = "The old state", .type = OptionType::kDate, .required = true});
  io("to", diff.dates.to,
     {.value = "DATE", .help = "The new state", .type = OptionType::kDate, .required = true});
  io("commits", diff.commits,
     {.value = "A..B",
      .help = "Give the versions that only one of two commits has",
      .excludes = {"from", "to"}});
  io("against", diff.against.paths,
     {.value = "INPUT",
      .help = "The same between anyone's zipper table, as the old side, and this one",
      .type = OptionType::kPaths,
      .excludes = {"from", "to", "commits"},
      .takes_rows = true});
  Fields(io, diff.against);
}

void Fields(OptionList& io, ChangesOptions& changes) {
  io("from", changes.period.from,
     {.value = "DATE", .help = "The first day", .type = OptionType::kDate});
  io("to", changes.period.to, {.value = "DATE", .help = "The last day", .type = OptionType::kDate});
  io("column", changes.columns, {.help = "Only the changes of these columns"});
}

void Fields(OptionList& io, TimelineOptions& timeline) {
  io("others", timeline.others,
     {.value = "OTHER",
      .help = "The tables whose keys the first one refers to",
      .type = OptionType::kPaths,
      .required = true,
      .operand = true});
  io("on", timeline.on, {.help = "The first table's columns for their keys (the keys' names)"});
}

void Fields(OptionList& io, JoinArguments& arguments) {
  JoinOptions& join = arguments.join;
  PathsOperand(io, "facts", "FACTS", arguments.input);
  io("at", join.at,
     {.value = "COLUMN", .help = "The facts' column of dates or times", .required = true});
  io("on", join.on, {.help = "The facts' columns for the key (its own names)"});
  io("select", join.select,
     {.help = "Only these columns of the table, with no start or end unless named",
      .own_section = true});
  io("prefix", join.prefix, {.value = "TEXT", .help = "Put this before their names"});
  io("earliest", join.earliest,
     {.help = "Give a fact from before its key's first version that version"});
  io("unordered", join.unordered, {.help = "Give the facts in any order, which is faster"});
  Fields(io, arguments.input);
}

void Fields(OptionList& io, ReportArguments& arguments) {
  ReportOptions& report = arguments.report;
  io("table", arguments.path,
     {.value = "TABLE",
      .help = "A table, a folder of tables or a warehouse file",
      .type = OptionType::kPath,
      .required = true,
      .operand = true});
  io("output", report.path,
     {.value = "FILE",
      .help = "The page",
      .type = OptionType::kPath,
      .required = true,
      .letter = "o"});
  io("key-value", report.key_values,
     {.value = "KEY",
      .help = "Show this key's versions",
      .type = OptionType::kKeys,
      .may_be_empty = true});
  io("expect", report.expect,
     {.value = "DATE",
      .help = "Of many tables, the date that each should have (the newest)",
      .type = OptionType::kDate});
}

}  // namespace zipchain
