#include "bind/hints.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>

#include "bind/instants.h"
#include "table/log/log.h"
#include "table/rows/scan.h"
#include "values/render.h"

namespace zipchain {
namespace {

// Looks only at the first few row groups.
std::string FirstText(const TableHandle& table, const TableState& state, const Column& column) {
  constexpr int kMostGroups = 16;
  const Tasks<Batch> tasks = column.type ? Scan(table, state, {.columns = {column}}) : nullptr;
  for (int group = 0; tasks && group < kMostGroups; ++group) {
    const auto task = tasks();
    if (!task) break;
    const Batch rows = task();
    const Array values = rows ? Decode(rows->column(0)) : nullptr;
    for (int64_t row = 0; values && row < values->length(); ++row) {
      if (values->IsValid(row) && !ValueText(values, row).empty()) return ValueText(values, row);
    }
  }
  return "";
}

}  // namespace

TableHints HintsOf(const TableDefinition& definition, const Input& input) {
  TableHints hints{.zone = ZoneOf(input, definition),
                   .date = Now(),
                   .has_columns = !definition.columns.empty(),
                   .counts_in_utc = definition.time_model.grain == Grain::kInstant};
  for (const std::string& key : definition.options.key) {
    const Column column = ColumnNamed(definition, key);
    hints.header.push_back({column.name});
    Append(hints.header.back(), column.former_names);
  }
  const auto known = std::make_shared<const TableDefinition>(definition);
  hints.type_of = [known](const std::string& name) {
    const Column column = ColumnNamed(*known, name);
    return column.type && !column.untyped ? column.type : known->DeclaredType(name);
  };
  hints.is_named = [known](const std::string& name) {
    const Column column = ColumnNamed(*known, name);
    const auto is_it = [&](const std::string& other) { return column.AnswersTo(other); };
    return column.type || std::ranges::any_of(known->options.key, is_it) ||
           known->DeclaredType(name) || FindName(known->options.drop, name) ||
           is_it(known->options.part_by);
  };
  hints.is_nullable = [known](const std::string& name) {
    return ColumnNamed(*known, name).nullable || FindName(known->options.nullable, name);
  };
  return hints;
}

std::function<std::string(const std::string&)> StoredTexts(const TableHandle& table,
                                                           const TableState& state) {
  struct Found {
    std::mutex mutex;
    std::map<std::string, std::string> texts;
  };
  return [table, state = std::make_shared<const TableState>(state),
          found = std::make_shared<Found>()](const std::string& name) {
    const std::scoped_lock lock(found->mutex);
    if (!found->texts.contains(name))
      found->texts[name] = FirstText(table, *state, ColumnNamed(state->definition, name));
    return found->texts[name];
  };
}

}  // namespace zipchain
