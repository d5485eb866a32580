// The history as SQL over the table's own Parquet files: the rows, overruled by the newest ends.
#include "sql/view.h"

#include <arrow/type.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "table/log/ledger.h"
#include "table/rows/rows_file_reader.h"

namespace zipchain {
namespace {

constexpr const char* kUnion = "\n  UNION ALL ";

class View {
 public:
  View(const TableState& state, const SqlDialect& sql, std::string location)
      : definition_(state.definition), sql_(sql), location_(std::move(location)) {}

  // Files that hold the columns under the same names and types are read together.
  std::string Rows(FileTree& storage, const std::vector<RowsFile>& files) const {
    std::map<std::string, std::vector<std::string>> groups;
    for (const RowsFile& file : files)
      groups[Projection(RowsFileReader(storage, file).StoredColumns())].push_back(file.name);
    std::vector<std::string> parts;
    parts.reserve(groups.size());
    for (const auto& [columns, names] : groups)
      parts.push_back(Cat("SELECT ", columns, "_zc_row, _zc_start, _zc_end FROM ", Files(names)));
    return parts.empty() ? Cat("SELECT ", Projection({}), Nothing()) : Join(parts, kUnion);
  }

  std::string Ends(const std::vector<RowsFile>& files) const {
    std::vector<std::string> parts = {"SELECT 0 AS age, " + Nothing()};
    for (const RowsFile& file : files)
      parts.push_back(
          Cat("SELECT ", parts.size(), ", _zc_row, _zc_start, _zc_end FROM ", Files({file.name})));
    return Join(parts, kUnion);
  }

  std::string Shown(const std::string& micros) const {
    if (definition_.time_model.grain == Grain::kDay) {
      return Cat("DATE '1970-01-01' + CAST((", micros, ")",
                 sql_.is(Engine::kDuckDb) ? " // " : " DIV ", kDay, " AS int)");
    }
    if (definition_.time_model.grain == Grain::kInstant)
      return Cat(sql_.is(Engine::kDuckDb) ? "make_timestamptz(" : "timestamp_micros(", micros, ")");
    return sql_.is(Engine::kDuckDb)
               ? Cat("make_timestamp(", micros, ")")
               : Cat("TIMESTAMP_NTZ '1970-01-01 00:00:00' + make_dt_interval(CAST((", micros,
                     ") DIV ", kDay, " AS int), 0, 0, CAST((", micros, ") % ", kDay,
                     " AS decimal(18,0)) / 1000000)");
  }

 private:
  static std::string Nothing() {
    return "CAST(0 AS bigint) AS _zc_row, CAST(0 AS bigint) AS _zc_start, CAST(0 AS bigint) AS "
           "_zc_end WHERE false";
  }

  std::string TypeName(const arrow::DataType& type) const {
    return sql_.is(Engine::kSpark) && type.Equals(*TimestampType()) ? "timestamp_ntz"
                                                                    : sql_.TypeName(type);
  }

  std::string Projection(const std::vector<Column>& stored) const {
    std::map<int, int64_t> places;
    for (const Column& column : stored) places.emplace(column.id, std::ssize(places));
    std::string out;
    for (const Column& column : definition_.columns) {
      if (sql_.is(Engine::kSpark) &&
          zipchain::TypeName(*column.type).find("timestamp(9)") != std::string::npos) {
        WrongCall("Spark cannot read the nanoseconds of ", Quoted(column.name),
                  " from Parquet; publish the table as ORC");
      }
      const auto known = places.find(column.id);
      const auto found = known == places.end() ? stored.end() : stored.begin() + known->second;
      std::string value = found == stored.end() ? "NULL" : sql_.Name(found->name);
      if (found == stored.end() || TypeName(*found->type) != TypeName(*column.type)) {
        // The inner cast does nothing but keep files of different types apart.
        if (found != stored.end()) value = Cat("CAST(", value, " AS ", TypeName(*found->type), ")");
        value = Cat("CAST(", value, " AS ", TypeName(*column.type), ")");
      }
      out += value == sql_.Name(column.name) ? value + ", "
                                             : Cat(value, " AS ", sql_.Name(column.name), ", ");
    }
    return out;
  }

  std::string Files(std::vector<std::string> names) const {
    const std::string root = sql_.Unglobbed(location_);
    if (sql_.is(Engine::kSpark)) {
      const std::string folder = Parent(names[0]);
      for (std::string& name : names) name.erase(0, folder.size() + 1);
      return "parquet." + sql_.Name(Child(Child(root, folder), "{" + Join(names, ",") + "}"));
    }
    for (std::string& name : names) name = sql_.Text(Child(root, name));
    return Cat("read_parquet([", Join(names, ",\n    "), "], hive_partitioning = false)");
  }

  const TableDefinition& definition_;
  const SqlDialect& sql_;
  std::string location_;
};

// The files of an earlier commit still hold the rows that were erased since.
std::string WithoutErasedRows(const TableState& state) {
  if (!state.erased_since || state.erased_since->rows.empty()) return "";
  std::vector<std::string> ids;
  for (const RowId row : state.erased_since->rows) ids.push_back(Cat(row));
  return Cat(" WHERE _zc_row NOT IN (", Join(ids), ")");
}

}  // namespace

std::string ViewSql(const TableHandle& table, const TableState& state, const SqlDialect& sql,
                    const SqlOptions& options) {
  if (sql.is(Engine::kHive))
    WrongCall("Hive cannot select from files; publish the table, and use sql ddl");
  if (sql.version() == 2)
    WrongCall(
        "Spark 2 cannot read the table's own files; publish it with --reader spark2, and use sql "
        "ddl");
  const TimeModel& time_model = state.time_model();
  const View view(state, sql,
                  options.location.empty() ? table.storage->Locate("") : options.location);
  std::string columns;
  for (const std::string& name : state.definition.Names()) columns += sql.Name(name) + ", ";
  const std::string end =
      Cat("CASE WHEN _zc_end = ", kOpenEnd, " THEN ",
          time_model.open_end ? Cat(*time_model.open_end) : "NULL", " ELSE _zc_end",
          time_model.closed ? Cat(" - ", time_model.unit()) : "", " END");
  const bool temporary = sql.is(Engine::kSpark) && options.name.find('.') == std::string::npos;
  std::vector<std::string> names = state.definition.Names();
  names.push_back(options.name.substr(options.name.rfind('.') + 1));
  const std::string zc = OwnPrefix(names);
  return Cat("-- The history at commit ", state.commit(),
             ". Write it again after a load, and before a vacuum removes that commit.\n",
             "CREATE OR REPLACE ", temporary ? "TEMPORARY VIEW " : "VIEW ",
             sql.TableName(options.name), " AS\n", "WITH ", zc, "stored AS (\n  ",
             view.Rows(*table.storage, ReadRowsFiles(*table.storage, state)), "\n", "), ", zc,
             "rows AS (\n  SELECT * FROM ", zc, "stored", WithoutErasedRows(state), "\n), ", zc,
             "entries AS (\n  ", view.Ends(state.ends), "\n", "), ", zc, "ends AS (\n",
             "  SELECT _zc_row, _zc_start, max_by(_zc_end, age) AS _zc_end FROM ", zc,
             "entries GROUP "
             "BY _zc_row, _zc_start\n",
             "), ", zc, "versions AS (\n", "  SELECT ", columns, "_zc_start, _zc_end FROM ", zc,
             "rows ANTI JOIN ", zc, "ends USING (_zc_row, _zc_start)", kUnion, "SELECT ", columns,
             zc, "ends._zc_start, ", zc, "ends._zc_end FROM ", zc, "rows JOIN ", zc,
             "ends USING (_zc_row)\n)\n", "SELECT ", columns, "\n  ", view.Shown("_zc_start"),
             " AS ", sql.Name(state.definition.options.start_column), ",\n  ", view.Shown(end),
             " AS ", sql.Name(state.definition.options.end_column), "\n", "FROM ", zc,
             "versions WHERE _zc_start < _zc_end;\n");
}

}  // namespace zipchain
