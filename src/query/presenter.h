// Shows versions as users see them: their columns, then a start and an end of the table's grain.
#pragma once

#include "query/load_times.h"
#include "query/numbering.h"
#include "table/definition.h"
#include "values/arrays.h"

namespace zipchain {

// The columns, the version column if there is one, the start and the end.
std::vector<std::string> ShownNames(const TableDefinition& definition);

// A start or an end as the table shows it.
Type TimeType(const TimeModel& time_model);
Array ShownTimes(const TimeModel& time_model, std::vector<Instant> times, bool are_ends);

inline constexpr const char* kLoadedAtColumn = "loaded_at";

// A column of --with. Its name to a presenter is one that no table may have.
struct DerivedColumn {
  // Throws a wrong call.
  static DerivedColumn Named(const std::string& word);

  std::string source() const { return Cat(kReservedPrefix, name); }

  std::string name;
  Type type;
};

class VersionPresenter {
 public:
  // `names` is any choice of ShownNames and of derived columns. With `keyed`, the key is scanned
  // even if it is not shown.
  VersionPresenter(const TableDefinition& definition, const std::vector<std::string>& names,
                   bool keyed = false);

  // What a scan must give.
  const std::vector<Column>& columns() const { return columns_; }
  // Whether that one of those is shown, and not only scanned as a part of the key.
  bool Shows(int place) const { return std::ranges::count(sources_, place) > 0; }
  const Schema& schema() const { return schema_; }

  // Lets Show find the notes and the times that derived columns need.
  void NumberBy(const TableHandle& table, const TableState& state);

  Batch Show(const arrow::RecordBatch& versions) const;
  Batch Show(const arrow::RecordBatch& versions, std::span<const VersionNote> notes) const;
  std::vector<Array> KeyOf(const arrow::RecordBatch& versions) const;

 private:
  // A place in a batch of versions, or one of these.
  static constexpr int kStart = -1;
  static constexpr int kEnd = -2;
  static constexpr int kVersion = -3;
  static constexpr int kIsCurrent = -4;
  static constexpr int kNumber = -5;
  static constexpr int kEndReason = -6;
  static constexpr int kLoadedAt = -7;

  int Scanned(const Column& column);

  static Array Derive(const arrow::RecordBatch& versions, std::span<const VersionNote> notes,
                      int which);
  Array VersionIds(const arrow::RecordBatch& versions) const;

  TimeModel time_model_;
  uint64_t seed_;
  bool needs_notes_ = false;
  std::shared_ptr<const VersionNumbers> numbers_;
  std::shared_ptr<const LoadTimes> load_times_;
  std::vector<Column> columns_;
  NameIndex indices_;  // in `columns_`
  std::vector<int> sources_;
  std::vector<int> key_;
  Schema schema_;
};

}  // namespace zipchain
