#include "load/scan/conditions.h"

#include <arrow/array.h>

#include "base/error.h"
#include "bind/columns.h"
#include "values/convert.h"

namespace zipchain {
namespace {

std::string_view FlagOf(RowConditions::Use use) {
  return use == RowConditions::Use::kDelete ? "--delete-when" : "--skip-when";
}

std::pair<std::string, std::string> SplitCondition(const std::string& condition,
                                                   RowConditions::Use use) {
  const size_t equals = condition.find('=');
  if (equals == std::string::npos || equals == 0)
    WrongCall(FlagOf(use), " takes COLUMN=VALUE, such as op=D, not ", Quoted(condition));
  return {std::string(Trim(condition.substr(0, equals))),
          std::string(Trim(condition.substr(equals + 1)))};
}

}  // namespace

std::vector<std::string> WarningsOfLists(const LoadOptions& options,
                                         const std::set<std::string>& matched) {
  std::vector<std::string> warnings;
  for (const auto use : {RowConditions::Use::kDelete, RowConditions::Use::kSkip}) {
    for (const std::string& condition :
         use == RowConditions::Use::kSkip ? options.skip_when : options.delete_when) {
      const auto [name, text] = SplitCondition(condition, use);
      const size_t cut = text.find_first_of(",|;");
      if (cut == std::string::npos || matched.contains(condition)) continue;
      warnings.push_back(
          Cat(FlagOf(use), " ", Quoted(condition),
              " matches no row; it takes one value, so repeat the flag for each, as in ",
              FlagOf(use), " ", Quoted(name + "=" + text.substr(0, cut))));
    }
  }
  return warnings;
}

std::vector<std::string> RowConditions::ColumnsIn(const std::vector<std::string>& conditions,
                                                  Use use) {
  std::vector<std::string> names;
  for (const std::string& condition : conditions)
    names.push_back(SplitCondition(condition, use).first);
  return names;
}

RowConditions::RowConditions(const std::vector<std::string>& conditions, Use use,
                             const TableDefinition& definition, const std::vector<InputUnit>& files,
                             Zone zone)
    : zone_(std::move(zone)) {
  for (const std::string& condition : conditions) {
    const auto [name, text] = SplitCondition(condition, use);
    Column column = ColumnNamed(definition, name);
    // A full load may lie beside the changes, and have no such column.
    std::vector<InputUnit> having;
    std::ranges::copy_if(files, std::back_inserter(having),
                         [&](const InputUnit& file) { return FieldIn(file, column) != nullptr; });
    column.type = TypeInInput(having.empty() ? files : having, definition, name, FlagOf(use));
    const auto value =
        Guard([&, &text = text] { return Convert(FromTexts({text}), column.type, {zone_}); });
    if (!value.ok()) WrongCall(FlagOf(use), ": ", value.status().message());
    conditions_.push_back(
        {column, ValueText(*value, 0), use == Use::kSkip && text.empty(), condition});
  }
}

void RowConditions::Mark(const InputBatch& batch, std::vector<bool>& marks,
                         std::set<std::string>& matched) const {
  for (const Condition& condition : conditions_) {
    const Array converted = Convert(ValuesIn(batch, {condition.column}, zone_)[0], arrow::utf8());
    const auto& texts = static_cast<const arrow::StringArray&>(*converted);
    bool is_met = false;
    for (int64_t i = 0; i < texts.length(); ++i) {
      if (texts.IsNull(i) ? condition.takes_null
                          : !condition.takes_null && Trim(texts.GetView(i)) == condition.text)
        marks[i] = is_met = true;
    }
    if (is_met) matched.insert(condition.spelled);
  }
}

}  // namespace zipchain
