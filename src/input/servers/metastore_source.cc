#include "input/servers/metastore_source.h"

#include "base/error.h"
#include "hashing/hashing.h"
#include "history/time_text.h"
#include "input/formats.h"
#include "input/servers/hive_files.h"
#include "input/servers/hive_storage.h"

namespace zipchain {
namespace {

std::string ValueInName(const std::string& partition, const std::string& key) {
  for (const PartitionFolder& part : PartitionFoldersIn(partition)) {
    if (SameName(part.name, key)) return part.value;
  }
  return "";
}

class MetastoreSource final : public Source {
 public:
  MetastoreSource(Context context, Input input)
      : context_(std::move(context)), input_(std::move(input)) {}

  SourceTraits traits() const override { return {}; }

  OpenedUnits Open(const TableHints& hints, bool /*once*/) override {
    const HiveSourceTable source(input_);
    if (!input_.day.empty() && source.day_key().empty()) RequireKeysNamed(source.table(), hints);
    Input input = input_;
    // A table that is partitioned by one of its columns, such as its end, keeps that column.
    if (!hints.is_named(source.day_key())) input.partition_name = source.day_key();
    return OpenHiveFiles(context_, input, hints, source.table(), source.PartitionsOf(input_.day));
  }

  std::optional<uint64_t> Fingerprint() const override {
    uint64_t fingerprint = 0;
    for (const HivePartition& partition : HiveSourceTable(input_).PartitionsOf(input_.day)) {
      fingerprint = Combine(fingerprint, HashBytes(partition.storage.location));
      for (const ListedFile& file : ListInput(context_, partition.storage.location))
        fingerprint = Combine(fingerprint, file.fingerprint);
    }
    return fingerprint | 1;  // a load stores 0 for none
  }

  void RequireSuccess() const override {
    for (const HivePartition& partition : HiveSourceTable(input_).PartitionsOf(input_.day))
      RequireSuccessIn(partition.storage.location);
  }

 private:
  // All partitions are then one day's, which would be wrong if they were days after all.
  void RequireKeysNamed(const HiveTable& table, const TableHints& hints) const {
    for (const HiveColumn& key : table.partition_keys) {
      if (hints.is_named(key.name)) continue;
      const std::string name = EscapeControls(key.name);
      Refuse(Quoted(input_.source_table), " is partitioned by ", Quoted(key.name),
             ", and no one key has its days; if that is the key of days, give --partition-name ",
             name, ". To load all partitions as one day, alter the table with --type ", name,
             ":string or with --drop ", name);
    }
  }

  Context context_;
  Input input_;
};

}  // namespace

HiveSourceTable::HiveSourceTable(const Input& input) : name_(input.source_table) {
  if (input.paths.size() > 1)
    WrongCall("a metastore must be the only input; put commas between its servers");
  if (name_.empty()) WrongCall("a metastore needs --source-table DATABASE.TABLE");
  metastore_ = OpenMetastore({input.paths.at(0), name_});
  std::optional<HiveTable> table = metastore_->Table();
  if (!table) Refuse("the metastore has no table ", Quoted(name_), "; check --source-table");
  table_ = *std::move(table);
  HiveFormatOf(name_, table_, table_.storage);
  if (!table_.partition_keys.empty()) partition_names_ = metastore_->PartitionNames();
  day_key_ = FindDayKey(input);
}

std::vector<std::string> HiveSourceTable::ValuesOf(const std::string& key) const {
  std::vector<std::string> values;
  values.reserve(partition_names_.size());
  for (const std::string& name : partition_names_) values.push_back(ValueInName(name, key));
  SortUnique(values);
  return values;
}

std::vector<std::string> HiveSourceTable::Days() const {
  return day_key_.empty() ? std::vector<std::string>() : ValuesOf(day_key_);
}

std::string HiveSourceTable::FindDayKey(const Input& input) const {
  const auto is_day = [](const std::string& value) {
    return ParseTime(value) || value == kHiveNullPartition;
  };
  std::vector<std::string> of_days;
  for (const HiveColumn& key : table_.partition_keys) {
    if (SameName(key.name, PartitionNameOf(input))) return key.name;
    if (std::ranges::all_of(ValuesOf(key.name), is_day)) of_days.push_back(key.name);
  }
  if (!input.partition_name.empty() && !FindName(input.shared_options, "partition-name")) {
    Refuse(Quoted(name_), " is not partitioned by ", Quoted(input.partition_name),
           "; check --partition-name");
  }
  // While there is no partition, any key will do to say that a day has not come.
  return of_days.size() == 1 || (partition_names_.empty() && !of_days.empty()) ? of_days[0] : "";
}

std::string HiveSourceTable::SpellingOf(const std::string& day) const {
  const std::optional<WrittenTime> wanted = ParseTime(day);
  if (!wanted) WrongCall("--date ", Quoted(day), " ", WhyNotATime(day));
  std::vector<std::string> found;
  for (const std::string& value : Days()) {
    const std::optional<WrittenTime> time = ParseTime(value);
    if (!time || Midnight(time->instant) != Midnight(wanted->instant)) continue;
    if (time->has_time && !wanted->has_time) {
      Refuse(Quoted(name_), " has the partition ", Quoted(day_key_ + "=" + value),
             ", which is not a whole day; give that time as --date");
    }
    if (!time->has_time || time->instant == wanted->instant) found.push_back(value);
  }
  if (found.empty()) {
    InputMissing(Quoted(name_), " has no partition ", EscapeControls(day_key_), " of ",
                 EscapeControls(day), " yet; load it when it has come");
  }
  if (found.size() > 1) {
    Refuse(Quoted(name_), " has two partitions of one day, ", Quoted(found[0]), " and ",
           Quoted(found[1]), "; drop one");
  }
  return found[0];
}

std::vector<HivePartition> HiveSourceTable::PartitionsOf(const std::string& day) const {
  if (table_.partition_keys.empty()) return {AsPartition(table_)};
  std::vector<std::string> names = partition_names_;
  if (!day.empty() && !day_key_.empty()) {
    std::erase_if(names, [this, value = SpellingOf(day)](const std::string& name) {
      return ValueInName(name, day_key_) != value;
    });
  }
  std::vector<HivePartition> partitions = metastore_->Partitions(names);
  if (partitions.size() != names.size())
    InputMissing("a partition of ", Quoted(name_), " has just been dropped; load it again");
  std::ranges::sort(partitions, {}, &HivePartition::values);
  return partitions;
}

bool NamesMetastore(const Input& input) { return std::ranges::any_of(input.paths, IsMetastoreUri); }

std::unique_ptr<Source> OpenMetastoreSource(const Context& context, const Input& input) {
  RequireNoOptionOfFiles(input, "a table that the metastore describes");
  if (!input.source_types.empty() && !FindName(input.shared_options, "source-types"))
    WrongCall("--source-types would do nothing, since the metastore has the types; leave it out");
  return std::make_unique<MetastoreSource>(context, input);
}

}  // namespace zipchain
