// The classic nightly job as plain SQL. It first undoes every day from its own on, and then applies
// its day, so a rerun of any day gives what the first run would have.
#include <arrow/type.h>

#include "base/error.h"
#include "publish/hive/statements.h"

namespace zipchain {
namespace {

std::vector<std::string> NamesIn(const FolderShape& shape, const SqlOptions& options) {
  std::vector<std::string> names = shape.schema()->field_names();
  for (const std::string& table : {options.name, options.source})
    names.push_back(table.substr(table.rfind('.') + 1));
  return names;
}

// From a day as text to the same with or without its dashes.
std::string Respelled(const std::string& day, bool is_compact, bool to_compact) {
  if (is_compact == to_compact) return day;
  if (to_compact) return Cat("replace(", day, ", '-', '')");
  return Cat("(CASE WHEN length(", day, ") = 8 THEN concat(substr(", day, ", 1, 4), '-', substr(",
             day, ", 5, 2), '-', substr(", day, ", 7, 2)) END)");
}

// Within the job, days are text as the partitions spell it.
class Job {
 public:
  Job(const TableDefinition& definition, const FolderShape& shape, const SqlDialect& sql,
      const SqlOptions& options)
      : definition_(definition),
        shape_(shape),
        sql_(sql),
        snapshot_(options.load == LoadKind::kSnapshot),
        duckdb_(sql.is(Engine::kDuckDb)),
        zc_(OwnPrefix(NamesIn(shape, options))),
        old_(zc_ + "old"),
        new_(zc_ + "new"),
        table_(sql.TableName(options.name)),
        stage_(duckdb_ ? zc_ + "stage" : sql.TableName(options.name + "_zc_stage")),
        day_(duckdb_ ? "CAST(getvariable('dt') AS string)" : "'${dt}'"),
        dt_(PartitionColumn(shape, sql)),
        source_(Cat(sql.TableName(options.source), " WHERE ", dt_, " = ", day_)),
        open_(definition.time_model.open_end
                  ? "'" + shape.hive.DayName(*definition.time_model.open_end) + "'"
                  : "CAST(NULL AS string)"),
        open_partition_("'" + shape.hive.DayName(definition.time_model.PartitionDay(kOpenEnd)) +
                        "'"),
        closing_(day_) {
    if (definition.time_model.closed) {
      const std::string day = Respelled(day_, shape.hive.compact_partitions, false);
      closing_ = Respelled(duckdb_ ? Cat("CAST(CAST(", day, " AS date) - 1 AS string)")
                                   : Cat("CAST(date_sub(", day, ", 1) AS string)"),
                           false, shape.hive.compact_partitions);
    }
    const Schema schema = shape.schema();
    for (int i = 0; i < schema->num_fields(); ++i)
      Place(*schema->field(i), shape.columns[i].source);
  }

  std::string Write() const {
    return Header() + Checks() + Stage() + (duckdb_ ? ReplaceRows() : Overwrite());
  }

 private:
  void Place(const arrow::Field& field, const std::string& source) {
    const TableSettings& options = definition_.options;
    const std::string name = sql_.Name(field.name());
    const bool is_start = SameName(field.name(), options.start_column);
    if (is_start || SameName(field.name(), options.end_column)) {
      const bool is_compact = shape_.hive.compact_dates && !shape_.typed_dates;
      (is_start ? start_ : end_) =
          Respelled("CAST(" + name + " AS string)", is_compact, shape_.hive.compact_partitions);
      inserted_.push_back(Cat(
          "CAST(",
          Respelled(zc_ + (is_start ? "start" : "end"), shape_.hive.compact_partitions, is_compact),
          " AS ", sql_.TypeName(*field.type()), ")"));
      return;
    }
    const auto column = definition_.Find(source);
    if (!column)
      WrongCall("plain SQL cannot compute the column ", Quoted(field.name()),
                "; leave it out with --columns");
    if (field.type()->num_fields() > 0 &&
        (sql_.is(Engine::kHive) || (!duckdb_ && field.type()->id() == arrow::Type::MAP))) {
      WrongCall("this engine cannot compare the nested column ", Quoted(field.name()),
                "; leave it out with --columns");
    }
    if (definition_.columns[*column].overwritten)
      WrongCall("the job would let the overwritten column ", Quoted(field.name()),
                " go stale; leave it out with --columns");
    columns_.push_back(name);
    inserted_.push_back(name);
    if (definition_.IsKey(*column)) keys_.push_back(name);
    if (definition_.columns[*column].compared) compared_.push_back(name);
  }

  static std::string Of(const std::string& alias, std::vector<std::string> names) {
    for (std::string& name : names) name.insert(0, alias + ".");
    return Join(names);
  }

  // Only Spark 4 can name a partition by anything but a constant.
  bool computes_names() const {
    return sql_.is(Engine::kSpark) && sql_.version() >= 4 && shape_.hive.partitioned();
  }
  bool needs_eve() const {
    return !duckdb_ && !computes_names() && shape_.hive.partitioned() &&
           definition_.time_model.closed;
  }

  std::string Example(int day) const {
    return Cat(shape_.hive.compact_partitions ? "2022010" : "2022-01-0", day);
  }

  std::string Header() const {
    std::string out =
        Cat("-- Applies the ", snapshot_ ? "snapshot" : "changes",
            " of one day. On an empty table it is the first load.\n",
            "-- A rerun of an earlier day drops the later days, which must then be run again.\n");
    if (duckdb_) return Cat(out, "-- Before it: SET VARIABLE dt = '", Example(2), "'\nBEGIN;\n");
    return Cat(out, "-- Run it with --hivevar dt=", Example(2),
               needs_eve() ? " --hivevar prev_dt=" + Example(1) : "", "\n",
               "-- After a failure run the same day again: the stage table lets it finish.\n",
               computes_names()
                   ? "-- An older Spark than 4 stops here, and needs the job of --reader spark3 or "
                     "spark2.\nDECLARE OR REPLACE zc_inserts string;\n"
                   : "");
  }

  std::string Require(const std::string& what, const std::string& condition,
                      const std::string& from) const {
    if (duckdb_)
      return Cat("SELECT CASE WHEN NOT (", condition, ") THEN error('expected that ", what,
                 "') END", from, ";\n");
    return Cat("-- Stops unless ", what, "\nSELECT assert_true(", condition, ")", from, ";\n");
  }

  std::string Checks() const {
    std::vector<std::string> null_keys;
    for (const std::string& key : keys_) null_keys.push_back(key + " IS NULL");
    std::vector<std::string> distinct = keys_;
    Append(distinct, compared_);
    const bool is_compact = shape_.hive.compact_partitions;
    const std::string parsed =
        Cat("CAST(CAST(", Respelled(day_, is_compact, false), " AS date) AS string)");
    std::string out = Require("the day is spelled like " + Example(2),
                              sql_.Same(Respelled(parsed, false, is_compact), day_), "");
    if (needs_eve())
      out += Require("prev_dt is the day before", sql_.Same(closing_, "'${prev_dt}'"), "");
    if (snapshot_) out += Require("the snapshot has rows", "count(*) > 0", " FROM " + source_);
    return out + Require("no key is NULL or has two rows that differ", "count(*) = 0",
                         Cat(" FROM (\n  SELECT ", Join(keys_), " FROM (SELECT DISTINCT ",
                             Join(distinct), " FROM ", source_, ") d\n  GROUP BY ", Join(keys_),
                             " HAVING count(*) > 1 OR ", Join(null_keys, " OR "), "\n) bad"));
  }

  std::string Stage() const {
    std::vector<std::string> same_key;
    for (const std::string& key : keys_)
      same_key.push_back(Cat(old_, ".", key, " = ", new_, ".", key));
    std::vector<std::string> same_row = {Cat(old_, ".", keys_.at(0), " IS NOT NULL"),
                                         Cat(new_, ".", keys_[0], " IS NOT NULL")};
    for (const std::string& name : compared_)
      same_row.push_back("(" + sql_.Same(Cat(old_, ".", name), Cat(new_, ".", name)) + ")");
    const std::string same = Join(same_row, " AND ");
    const std::string stays =
        snapshot_ ? same : Cat(new_, ".", keys_[0], " IS NULL OR (", same, ")");
    const std::string was_open = Cat("(", end_, " IS NULL OR ", end_, " >= ", closing_, ")");
    const std::string columns = Join(columns_);
    const bool keeps_closed = !shape_.hive.partitioned() && !duckdb_;
    return Cat("CREATE ", duckdb_ ? "TEMPORARY TABLE " : "TABLE IF NOT EXISTS ", stage_,
               duckdb_ ? "" : " STORED AS orc", " AS\n", "WITH ", old_,
               " AS ( -- in force on the day before\n", "  SELECT ", columns, ", ", start_, " AS ",
               zc_, "start FROM ", table_, "\n  WHERE ", start_, " < ", day_, " AND ",
               shape_.hive.partitioned() ? Cat(dt_, " >= ", closing_) : was_open, "\n", "), ", new_,
               " AS ( -- the rows of the day, one to a key\n", "  SELECT ", columns,
               " FROM (\n    SELECT ", columns, ", row_number() OVER (PARTITION BY ", Join(keys_),
               " ORDER BY ", keys_[0], ") AS ", zc_, "number\n", "    FROM ", source_,
               "\n  ) numbered WHERE ", zc_, "number = 1\n)\n", "SELECT ", Of(old_, columns_), ", ",
               old_, ".", zc_, "start,\n  CASE WHEN ", stays, "\n  THEN ", open_, " ELSE ",
               closing_, " END AS ", zc_, "end, ", day_, " AS ", zc_, "day\n", "FROM ", old_,
               " LEFT JOIN ", new_, " ON ", Join(same_key, " AND "), "\nUNION ALL\n", "SELECT ",
               Of(new_, columns_), ", ", day_, " AS ", zc_, "start, ", open_, " AS ", zc_, "end, ",
               day_, " AS ", zc_, "day\n", "FROM ", new_, " LEFT JOIN ", old_, " ON ",
               Join(same_key, " AND "), "\nWHERE NOT (", same, ")",
               keeps_closed ? Cat("\nUNION ALL\nSELECT ", columns, ", ", start_, " AS ", zc_,
                                  "start, ", end_, " AS ", zc_, "end, ", day_, " AS ", zc_,
                                  "day\nFROM ", table_, " WHERE NOT ", was_open)
                            : "",
               ";\n");
  }

  std::string ReplaceRows() const {
    return Cat(
        "DELETE FROM ", table_, " WHERE ", end_, " IS NULL OR ", end_, " >= ", closing_, ";\n",
        "INSERT INTO ", table_, " SELECT ", Join(inserted_),
        shape_.hive.partitioned() ? ", coalesce(" + zc_ + "end, " + open_partition_ + ")" : "",
        " FROM ", stage_, ";\nDROP TABLE ", stage_, ";\nCOMMIT;\n");
  }

  std::string Overwrite() const {
    const std::string select = " SELECT " + Join(inserted_);
    const std::string insert = "INSERT OVERWRITE TABLE " + table_;
    std::string out =
        Require("the stage is of this day, and not left by the failure of another", "count(*) = 0",
                Cat(" FROM ", stage_, " WHERE ", zc_, "day <> ", day_));
    if (!shape_.hive.partitioned())
      return Cat(out, insert, select, " FROM ", stage_, ";\nDROP TABLE ", stage_, ";\n");
    const std::string is_closed = sql_.Same(zc_ + "end", closing_);
    const std::string last = needs_eve() ? "'${prev_dt}'" : day_;
    const auto overwrite = [&](const std::string& partition, const std::string& condition) {
      return Cat(insert, " PARTITION (", dt_, " = ", partition, ")", select, " FROM ", stage_,
                 " WHERE ", condition, ";\n");
    };
    const std::string later = Cat(" FROM ", table_, " WHERE ", dt_, " > ", closing_, " AND ", dt_,
                                  " < ", open_partition_);
    if (computes_names()) {
      // Only a partition that is named can be overwritten with no rows, and Spark drops no range.
      out +=
          Cat("-- To overwrite the partition that the day closes, and empty the later ones.\n",
              "SET VAR zc_inserts = (\n  SELECT concat(", sql_.Text("FROM " + stage_ + " "),
              ", concat_ws(' ', collect_set(concat(\n    ",
              sql_.Text(Cat(insert, " PARTITION (", dt_, " = \"")), ", ", dt_, ", ",
              sql_.Text("\")" + select + " WHERE " + zc_ + "end = \""), ", ", dt_, ", '\"'))))\n",
              "  FROM (SELECT ", closing_, " AS ", dt_, " UNION SELECT ", dt_, later, ") days);\n");
    } else if (sql_.is(Engine::kSpark)) {
      out += Require(
          "no later day has a partition. If it stops, drop those and run the same day again:\n-- "
          "the stage has what they held",
          "count(*) = 0", later);
    }
    out += overwrite(open_partition_, Cat("NOT (", is_closed, ")"));
    out += computes_names() ? "EXECUTE IMMEDIATE zc_inserts;\n" : overwrite(last, is_closed);
    if (sql_.is(Engine::kHive)) {
      out += Cat("ALTER TABLE ", table_, " DROP IF EXISTS PARTITION (", dt_, " > ", last, ", ", dt_,
                 " < ", open_partition_, ");\n");
    }
    return Cat(out, "DROP TABLE ", stage_, ";\n");
  }

  const TableDefinition& definition_;
  const FolderShape& shape_;
  const SqlDialect& sql_;
  bool snapshot_;
  bool duckdb_;
  std::string zc_;
  std::string old_;
  std::string new_;
  std::string table_;
  std::string stage_;
  std::string day_;
  std::string dt_;
  std::string source_;
  std::string open_;
  std::string open_partition_;
  std::string closing_;  // the end of a version that the day closes
  std::string start_;
  std::string end_;
  std::vector<std::string> columns_;
  std::vector<std::string> keys_;
  std::vector<std::string> compared_;
  std::vector<std::string> inserted_;
};

}  // namespace

std::string JobSql(const TableDefinition& definition, const FolderShape& shape,
                   const SqlDialect& sql, const SqlOptions& options) {
  if (options.source.empty())
    WrongCall("sql job needs the --source table, which has a partition dt for each day");
  if (definition.time_model.grain != Grain::kDay) WrongCall("sql job is for tables of day grain");
  if (!definition.options.nocase.empty() || !definition.options.nullable.empty())
    WrongCall("sql job is for keys without :nocase and :nullable");
  for (const size_t key : definition.KeyColumns()) {
    if (std::ranges::count(shape.columns, definition.columns[key].name, &PublishedColumn::source) ==
        0)
      WrongCall("--columns must hold the key");
  }
  return Job(definition, shape, sql, options).Write();
}

}  // namespace zipchain
