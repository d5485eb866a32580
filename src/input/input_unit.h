// One unit of an input, such as a file or a stream, as pieces that threads can decode apart.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/name_index.h"
#include "base/text.h"
#include "encoded/column.h"
#include "history/zone.h"
#include "input/feed_note.h"
#include "storage/file_tree.h"
#include "values/arrays.h"
#include "values/render.h"
#include "values/types.h"
#include "zipchain/options.h"

namespace zipchain {

// How far the types that a file claims for its columns can be trusted.
enum class Typing : uint8_t {
  kExact,     // the file declares them
  kText,      // it has none
  kInferred,  // they are the narrowest that hold its values, which come as text
};

// What a reader must know of the table to make sense of a file.
struct TableHints {
  // What becomes of a NAME=VALUE folder that the table does not name.
  enum class OtherFolders : uint8_t { kPassOver, kRefuse, kAdd };

  std::vector<std::vector<std::string>> header;      // for each key column, the names it answers to
  std::function<Type(const std::string&)> type_of;   // null for a column of no known type
  std::function<bool(const std::string&)> is_named;  // whether the table or its options have it
  std::function<bool(const std::string&)> is_nullable;  // whether it is a key that may be NULL
  // Whether the table drops it and no option names it, so that a server need not send it.
  std::function<bool(const std::string&)> is_unused = [](const std::string& /*name*/) {
    return false;
  };
  // Gives some value that the table holds in a column, as text, or nothing. It reads stored rows.
  std::function<std::string(const std::string&)> stored_text = [](const std::string& /*name*/) {
    return std::string();
  };
  Zone zone;         // of its wall-clock times
  Instant date = 0;  // of the load, or else today
  bool has_columns = false;
  bool counts_in_utc = false;  // as at the grain `instant`, which has no repeated hour
  bool is_changes = false;     // whether an input with no rows changes nothing
  bool is_stretch = false;  // of a feed that goes on, so that the table may well have no row in it
  OtherFolders other_folders = OtherFolders::kPassOver;
};

// Rows may have these columns beyond those of their file. Both are of fixed width.
inline constexpr const char* kNoteColumn = "_zc_note";  // a FeedNote
inline constexpr const char* kNamedColumn =
    "_zc_named";  // of JSON: a bit for each column before it, set if the row has it

// Columns that were left as their file has them, by their names.
struct UndecodedColumns {
  std::vector<std::pair<std::string, std::shared_ptr<EncodedColumn>>> columns;
  int64_t first = 0;  // their row that is the batch's first
};

struct DecodedRows {
  Batch rows;                  // null at the end
  std::vector<int64_t> lines;  // in a text file, the line of each row
  UndecodedColumns undecoded;
};

struct InputPiece {
  int64_t most_rows = 0;
  double share = 0;  // of its file, for progress
  std::function<DecodedRows()> next;
};

// Gives each piece in turn, and then nothing.
using InputPieces = std::function<std::optional<InputPiece>()>;

// What a reading wants of each column, by its name.
struct ColumnChoice {
  // A reader may give others too.
  std::function<bool(const std::string&)> needed = [](const std::string& /*name*/) { return true; };
  // If its hashes and a few of its values will do, the stored type that it is hashed as. A reader
  // may then leave it undecoded, unless it is the only one.
  std::function<Type(const std::string&)> hash_as = [](const std::string& /*name*/) {
    return Type();
  };
  Zone zone;                    // in which the times of such a column are parsed
  bool is_whole_input = false;  // so a reader of one piece may use every thread
};

struct FileBytes {
  std::string name;  // as messages give it
  std::function<InputBytes()> open;
};

inline std::string LineLabel(int64_t line) { return Cat("line ", line); }

struct InputUnit {
  std::string name;
  arrow::FieldVector columns;
  Typing typing = Typing::kExact;
  Notation notation = Notation::kText;
  std::function<InputPieces(const ColumnChoice&)> read;  // can be called again; null with no rows
  bool is_feed = false;                                  // whether its rows carry a FeedNote
  bool is_from_server = false;     // so that no spreadsheet can have spoiled it
  bool only_deletes = false;       // whether each row is the key of a deletion
  bool has_own_time_units = true;  // false if its reader gives every time in nanoseconds
  std::string format;              // the name of its InputFormat; a stream has none
  // Says where the record with this number is, for a message.
  std::function<std::string(int64_t)> label = LineLabel;
  std::string day;  // of the dt=DAY folder that it is in
  std::string date_format;
  Instant date = 0;                          // as in TableHints
  std::vector<std::string> used_up;          // columns that are stored only if the table has them
  std::map<std::string, Type> source_types;  // for columns of text, by lower-case name
  std::vector<int64_t> first_lines;          // of JSON: where each column is first named
  NameIndex indices;                         // of the columns
  std::string reader;  // the --reader that is like its writer, if that is an old one
};

// Lets each batch of a file with rows pass through `map`, which needs the columns `decoded`.
void MapRows(InputUnit& file, std::function<Batch(const Batch&)> map,
             std::vector<std::string> decoded = {});

// How many rows of so many columns make a batch, if each value is as small as can be.
int64_t RowsOfCells(const Context& context, int64_t columns);

// Gives the columns the names of --columns, if there are any, and trims them. Refuses too many
// columns and repeated names.
void NameColumns(InputUnit& file, const std::vector<std::string>& names);

// Says how a user gives a column of that file another name, for a message.
const char* WhereToName(const InputUnit& file);

}  // namespace zipchain
