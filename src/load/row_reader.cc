#include "load/row_reader.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "input/feeds/binlog.h"
#include "load/columns.h"
#include "load/instants.h"
#include "values/convert.h"
#include "values/sort_key.h"

namespace zipchain {
namespace {

std::pair<std::string, std::string> SplitCondition(const std::string& condition) {
  const size_t equals = condition.find('=');
  if (equals == std::string::npos || equals == 0) {
    WrongCall("--delete-when takes COLUMN=VALUE, such as op=D, not ", Quoted(condition));
  }
  return {std::string(Trim(condition.substr(0, equals))),
          std::string(Trim(condition.substr(equals + 1)))};
}

}  // namespace

std::vector<std::string> UnstoredColumns(const LoadOptions& options, bool binlog) {
  std::vector<std::string> names;
  if (binlog) names = {kBinlogDeleted, kBinlogTime, kBinlogPosition};
  if (!options.delete_when.empty()) names.push_back(SplitCondition(options.delete_when).first);
  return names;
}

RowReader::RowReader(TableDefinition definition, const std::vector<InputFile>& files,
                     const Input& input, Instant date, LoadOptions options)
    : definition_(std::move(definition)),
      date_(date),
      options_(std::move(options)),
      binlog_(IsBinlog(input.format)),
      zone_(ZoneOf(input, definition_.timeline)) {
  const auto typed = [&](const std::string& name, std::string_view flag) {
    Column column = ColumnNamed(definition_, name);
    column.type = TypeInInput(files, definition_, name, flag);
    return column;
  };
  std::vector<std::string> extras = UnstoredColumns(options_, binlog_);
  Append(extras, options_.order_by);
  extras.push_back(options_.time_column);
  needed_ = [this, extras](const std::string& name) {
    return definition_.Find(name) || FindName(extras, name);
  };

  for (const InputFile& file : files) bindings_[&file] = Bind(file, files);
  if (!options_.delete_when.empty()) {
    const auto [name, text] = SplitCondition(options_.delete_when);
    delete_column_ = typed(name, "--delete-when");
    const auto value = Guard(
        [&, &text = text] { return Convert(FromTexts({text}), delete_column_->type, {zone_}); });
    if (!value.ok()) WrongCall("--delete-when: ", value.status().message());
    delete_text_ = ValueText(*value, 0);
  }
  if (!options_.time_column.empty()) typed(options_.time_column, "--time-column");
  for (const std::string& name : options_.order_by) order_.push_back(typed(name, "--order-by"));
  if (binlog_ && !options_.time_column.empty())
    order_.push_back(
        {.name = kBinlogTime, .type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")});
  if (binlog_) order_.push_back({.name = kBinlogPosition, .type = arrow::utf8()});
}

RowReader::Binding RowReader::Bind(const InputFile& file,
                                   const std::vector<InputFile>& files) const {
  Binding binding;
  for (const Column& column : definition_.columns) {
    binding.names.push_back(NameIn(file, column));
    if (binding.names.back() || options_.evolve || date_ < column.since) continue;
    const auto has_it = [&](const InputFile& other) { return NameIn(other, column).has_value(); };
    if (file.typing == Typing::kInferred && std::ranges::any_of(files, has_it)) continue;
    binding.refusal = Cat(file.name, " lacks the column ", Quoted(column.name),
                          "; to load it as NULL, add --evolve");
  }
  return binding;
}

std::vector<bool> RowReader::Deletions(const InputBatch& batch) const {
  std::vector<bool> deleted(batch.rows->num_rows());
  if (binlog_) {
    const Array marks = batch.Column(kBinlogDeleted);
    for (int64_t i = 0; i < marks->length(); ++i) deleted[i] = marks->IsValid(i);
  }
  if (delete_column_) {
    const Array converted = Convert(ValuesIn(batch, {*delete_column_}, zone_)[0], arrow::utf8());
    const auto& texts = static_cast<const arrow::StringArray&>(*converted);
    for (int64_t i = 0; i < texts.length(); ++i) {
      if (texts.IsValid(i) && Trim(texts.GetView(i)) == delete_text_) deleted[i] = true;
    }
  }
  return deleted;
}

std::vector<Instant> RowReader::Instants(const InputBatch& batch) const {
  const Timeline& timeline = definition_.timeline;
  const bool own_time = !options_.time_column.empty();
  // A row of Debezium's first snapshot has no time, and must not overrule the events of its day.
  const Instant otherwise = binlog_ && !own_time ? date_ : timeline.InstantOfDate(date_);
  std::optional<std::string> name;
  if (binlog_) name = kBinlogTime;
  if (own_time) name = NameIn(*batch.file, ColumnNamed(definition_, options_.time_column));
  std::vector<Instant> instants = name ? InstantsIn(batch, *name, timeline, zone_)
                                       : std::vector(batch.rows->num_rows(), otherwise);
  for (int64_t i = 0; name && i < std::ssize(instants); ++i) {
    constexpr Instant kYear0 = -719'528 * kDay;
    if (instants[i] == kNoInstant) instants[i] = otherwise;
    if (instants[i] < timeline.limit() && instants[i] >= kYear0) continue;
    Refuse(batch.Where(i), ": its time ", Quoted(ValueText(batch.Column(*name), i)),
           " is not between the year 0 and the open end, ", timeline.Format(timeline.limit()),
           "; correct it, or make it NULL to take the load's date");
  }
  return instants;
}

std::vector<Array> RowReader::Values(const InputBatch& batch,
                                     const std::vector<bool>& deleted) const {
  const Binding& binding = bindings_.at(batch.file);
  const int64_t deletions = std::count(deleted.begin(), deleted.end(), true);
  if (deletions < std::ssize(deleted) && !binding.refusal.empty()) Refuse(binding.refusal);
  // What a deletion has beside its key is not stored, so it need not fit.
  std::vector<int32_t> kept;
  for (int32_t i = 0; deletions > 0 && i < std::ssize(deleted); ++i)
    kept.push_back(deleted[i] ? -1 : i);

  std::vector<Array> values;
  for (size_t i = 0; i < definition_.columns.size(); ++i) {
    const Type& type = definition_.columns[i].type;
    const auto& name = binding.names[i];
    if (!name) {
      values.push_back(Nulls(type, std::ssize(deleted)));
      continue;
    }
    const bool is_key = definition_.IsKey(i);
    const Array column = batch.Column(*name);
    values.push_back(
        batch.Convert(is_key || kept.empty() ? column : Take(column, kept), *name, type, zone_));
    if (!is_key || values.back()->null_count() == 0) continue;
    int64_t row = 0;
    while (values.back()->IsValid(row)) ++row;
    Refuse(batch.Where(row), ": the key column ", Quoted(*name),
           " is NULL; give the row a key or leave it out");
  }
  return values;
}

StatedRows RowReader::Read(const InputBatch& batch) const {
  const std::vector<bool> deleted = Deletions(batch);
  StatedRows rows{.values = Values(batch, deleted)};
  const std::vector<Instant> instants = Instants(batch);
  const std::vector<KeyHash> keys = definition_.HashKeysOf(rows.values);
  const std::vector<uint64_t> fingerprints = definition_.Fingerprints(rows.values);
  rows.uncompared = definition_.UncomparedHashes(rows.values);
  rows.statements.reserve(keys.size());
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    rows.statements.push_back({keys[i].high, keys[i].low, 0, instants[i],
                               deleted[i] ? 0 : fingerprints[i],
                               deleted[i] ? kNoRow : batch.first + i});
  }
  if (!order_.empty()) rows.order = SortKeys(ValuesIn(batch, order_, zone_));
  return rows;
}

}  // namespace zipchain
