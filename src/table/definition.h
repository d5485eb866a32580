// What a table is, apart from its content: its settings and its columns.
//
// A column is known by its id, and answers to its present and its former names. No name belongs to
// two columns.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/name_index.h"
#include "base/unknown_fields.h"
#include "history/statement.h"
#include "history/time_model.h"
#include "values/arrays.h"
#include "zipchain/options.h"

namespace zipchain {

// Columns of the table's own files, and of binlog inputs, start with this.
inline constexpr std::string_view kReservedPrefix = "_zc_";

inline constexpr size_t kMostParts = 1024;

struct Column {
  int id = 0;  // in Parquet files and fingerprints; never used twice
  std::string name;
  std::vector<std::string> former_names;
  Type type;
  bool compared = true;
  Instant since = kMinInstant;  // loads dated before this need not have it
  bool guessed = false;         // whether its type was told from JSON's values
  bool untyped = false;         // and whether those have all been NULL so far
  bool overwritten = false;
  bool nocase = false;  // these two are of a key column, and follow from the settings
  bool nullable = false;

  UnknownFields unknown;

  bool AnswersTo(std::string_view other) const;
};

// One item of --key, such as "login:nocase".
struct KeyPart {
  static KeyPart Parse(std::string_view item);
  std::string Spelled() const;

  std::string name;
  bool nocase = false;
  bool nullable = false;
};

// The values by which keys are told apart. `parts` has an array for each column of `key`.
std::vector<Array> FoldedKey(const std::vector<Column>& key, std::vector<Array> parts);
std::vector<KeyHash> HashesOfKey(const std::vector<Column>& key, std::vector<Array> parts,
                                 uint64_t seed);

// As TableOptions, which is public and may grow otherwise than what is stored.
struct TableSettings {
  std::vector<std::string> key;
  std::string types;
  std::vector<std::string> no_compare;
  std::vector<std::string> drop;
  std::string grain;
  std::string interval;
  std::string open_end;
  std::string start_column;
  std::string end_column;
  std::string version_column;
  std::map<std::string, std::string> comments;  // by any name of their columns
  std::string table_comment;
  std::vector<std::string> overwrite;
  std::string part_by;
  std::vector<std::string> removed;  // those of `drop` that alter put there
  std::string time_zone;
  std::vector<std::string> nocase;  // these two are some of `key`
  std::vector<std::string> nullable;
  std::string style;
  UnknownFields unknown;
};

// From the values of --comment.
std::map<std::string, std::string> CommentsIn(const std::vector<std::string>& given);

struct TableDefinition {
  TableSettings options;  // with the defaults filled in
  TimeModel time_model;
  uint64_t seed = 0;            // of the hashes; being random, it is also the table's identity
  std::vector<Column> columns;  // none before the first load with rows; only the methods add to it
  std::vector<std::string>
      parts;  // the values met in the part column, as text; the first is part 1
  UnknownFields unknown;
  NameIndex indices;  // of the columns, by all their names
  NameIndex declared_indices;
  arrow::FieldVector declared;  // by --types

  // These two throw a wrong call if the options contradict each other.
  static TableDefinition From(const TableOptions& given, uint64_t seed);
  // Works out all else from the options and the columns.
  void Normalize();

  // By its present or a former name.
  std::optional<size_t> Find(std::string_view name) const;
  // The same, or a wrong call that names `flag`.
  size_t Require(std::string_view name, std::string_view flag) const;
  std::vector<size_t> KeyColumns() const;
  std::vector<Column> Key() const;
  std::vector<size_t> AllColumns() const;
  std::vector<std::string> Names() const;
  bool IsKey(size_t column) const;
  // Nothing if the table has no parts, or has yet to get that column.
  std::optional<size_t> PartColumn() const;
  // kNoPart if it has not been met.
  PartId PartNamed(std::string_view name) const;
  // Gives its number, and adds it if it is new. Refuses one too many.
  PartId AddPart(const std::string& name);

  // Why no column may have this name, or nothing.
  std::optional<std::string> WhyReserved(std::string_view name) const;
  // Of a column that a read shows, or nothing.
  std::string CommentOn(std::string_view name) const;
  // What --types says of a column, or null.
  Type DeclaredType(std::string_view name) const;

  void AddColumn(int id, const std::string& name, const Type& type, Instant since);
  void Rename(const std::string& from, const std::string& to);
  // Makes --types give the column this type, whatever it said of it before.
  void Declare(const Column& column, const Type& type);
  // The columns that the options speak of, for a table that has loaded none.
  TableDefinition OrDeclared() const;

  // `values` has an array for each column. One that is null, but for the key, adds nothing.
  // KeyOf gives the key as FoldedKey does.
  std::vector<Array> KeyOf(const std::vector<Array>& values) const;
  std::vector<KeyHash> HashKeysOf(const std::vector<Array>& values) const;
  std::vector<uint64_t> Fingerprints(const std::vector<Array>& values) const;
  // The same of the overwritten columns, and of those of --no-compare; none if there are none.
  std::vector<uint64_t> OverwrittenHashes(const std::vector<Array>& values) const;
  std::vector<uint64_t> UncomparedHashes(const std::vector<Array>& values) const;
  // Such as "id='7', region='eu'".
  std::string DescribeKey(const std::vector<Array>& values, int64_t row) const;
};

// The first key column of `before` whose values would have other hashes in `after`.
std::optional<Column> KeyThatHashesOtherwise(const TableDefinition& before,
                                             const TableDefinition& after);

}  // namespace zipchain
