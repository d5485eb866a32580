// Delta's change feed, in any file format or as a stream. A row's _change_type says what it is.
//
// An update comes as its row before and its row after. The first is taken as a deletion, and in one
// version every deletion comes before every row. So a key that changes is deleted, and one that an
// overwrite deletes and inserts stays.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "input/formats.h"
#include "values/convert.h"

namespace zipchain {
namespace {

const std::vector<std::string> kDeltaColumns = {"_change_type", "_commit_version",
                                                "_commit_timestamp"};

// Gives null if the rows lack the column.
Array DeltaColumn(const std::string& file, const Batch& rows, const std::string& name,
                  const Type& type) {
  const auto place = FindName(rows->schema()->field_names(), name);
  try {
    // Delta counts in UTC, and some of its readers leave the zone out.
    const Array column = place ? Convert(rows->columns()[*place], type, {Zone("UTC")}) : nullptr;
    if (column && column->null_count() > 0) throw BadValue("NULL is no part of a change feed");
    return column;
  } catch (const BadValue& bad) {
    Refuse(file, ", column ", Quoted(name), ": ", bad.what());
  }
}

Batch WithDeltaNotes(const std::string& file, const Batch& rows) {
  const Array types = DeltaColumn(file, rows, kDeltaColumns[0], arrow::utf8());
  const std::vector<int64_t> versions =
      ToNumbers(*DeltaColumn(file, rows, kDeltaColumns[1], arrow::int64()));
  const Array times = DeltaColumn(file, rows, kDeltaColumns[2], InstantType());
  const std::vector<Instant> utc = times ? ToNumbers(*times) : std::vector<Instant>();
  std::vector<FeedNote> notes(versions.size());
  for (int64_t row = 0; FeedNote& note : notes) {
    const std::string_view type = static_cast<const arrow::StringArray&>(*types).GetView(row);
    const bool deletes = SameName(type, "delete") || SameName(type, "update_preimage");
    if (!deletes && !SameName(type, "insert") && !SameName(type, "update_postimage"))
      Refuse(file, " has the _change_type ", Quoted(type),
             ", which Delta does not have; check --input-format");
    note.position = {.offset = {static_cast<uint64_t>(versions[row]), uint64_t{!deletes}},
                     .kind = LogPosition::Kind::kVersion};
    note.trace.is_of_update = Lower(type).starts_with("update");
    if (deletes) note.image = FeedNote::Image::kDeletion;
    if (times) {
      note.utc = utc[row];
      note.time = FeedNote::Time::kKnown;
    }
    ++row;
  }
  const auto column = std::make_shared<arrow::FixedSizeBinaryArray>(
      arrow::fixed_size_binary(sizeof(FeedNote)), rows->num_rows(),
      arrow::Buffer::FromString(
          {reinterpret_cast<const char*>(notes.data()), notes.size() * sizeof(FeedNote)}));
  return Unwrap(rows->AddColumn(rows->num_columns(), kNoteColumn, column));
}

void ReadAsDeltaChanges(InputUnit& file) {
  for (const std::string& name : std::span(kDeltaColumns).first(2)) {
    if (!file.indices.Has(name))
      Refuse(file.name, " lacks the column ", name,
             ", which Delta's change feed has; export that feed and not the table's own files");
  }
  file.is_feed = true;
  Append(file.used_up, kDeltaColumns);
  MapRows(file, std::bind_front(WithDeltaNotes, file.name), kDeltaColumns);
}

}  // namespace

InputFormat DeltaChangesFormat() {
  return {.name = "delta-changes", .is_feed = true, .layer = ReadAsDeltaChanges};
}

}  // namespace zipchain
