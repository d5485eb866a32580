#include "load/scan/conditions.h"

#include <algorithm>

#include "base/error.h"

namespace zipchain {
namespace {

std::string_view FlagOf(RowConditions::Use use) {
  return use == RowConditions::Use::kDelete ? "--delete-when" : "--skip-when";
}

bool HasBareValue(const Comparison& comparison) {
  return comparison.op == Comparison::Operator::kEqual && comparison.values.size() == 1 &&
         !comparison.values[0].is_quoted;
}

std::optional<TypedComparison> PiecesOf(Comparison comparison, const Type& type) {
  if (!HasBareValue(comparison)) return std::nullopt;
  std::string text = comparison.values[0].text;
  std::ranges::replace(text, ';', '|');
  if (text.find('|') == std::string::npos) return std::nullopt;
  comparison.values.clear();
  for (const std::string_view piece : Split(text, "|"))
    comparison.values.push_back({std::string(piece), true});
  return TypedComparison(comparison, type, {});
}

}  // namespace

std::vector<std::string> RowConditions::ColumnsIn(const std::vector<std::string>& conditions,
                                                  Use use) {
  std::vector<std::string> names;
  for (const std::string& condition : conditions) {
    for (const Comparison& comparison : ParseCondition(condition, FlagOf(use)))
      names.push_back(comparison.column);
  }
  return names;
}

RowConditions::RowConditions(const std::vector<std::string>& conditions, Use use,
                             const TableDefinition& definition, const std::vector<InputUnit>& files,
                             Zone zone)
    : use_(use), zone_(std::move(zone)) {
  for (const std::string& text : conditions) {
    std::vector<BoundComparison>& bound = conditions_.emplace_back();
    for (Comparison comparison : ParseCondition(text, FlagOf(use))) {
      Column column = ColumnNamed(definition, comparison.column);
      // A full load may lie beside the changes, and have no such column.
      std::vector<InputUnit> having;
      std::ranges::copy_if(files, std::back_inserter(having),
                           [&](const InputUnit& file) { return FieldIn(file, column) != nullptr; });
      column.type =
          TypeInInput(having.empty() ? files : having, definition, comparison.column, FlagOf(use));
      if (use == Use::kSkip && HasBareValue(comparison) && comparison.values[0].text.empty())
        comparison = {comparison.column, Comparison::Operator::kIsNull};
      try {
        bound.push_back(
            {column, {comparison, column.type, {zone_}}, PiecesOf(comparison, column.type)});
      } catch (const BadValue& bad) {
        const std::string_view why = bad.what();
        WrongCall(FlagOf(use), ": ", why.substr(0, why.find(kAdviceToEvolve)),
                  "; give a value that the column can have");
      }
    }
  }
}

void RowConditions::Mark(const InputBatch& batch, std::vector<bool>& marks) const {
  for (const std::vector<BoundComparison>& condition : conditions_) {
    std::vector<bool> holds = marks;
    holds.flip();
    for (const BoundComparison& comparison : condition) Narrow(comparison, batch, holds);
    for (size_t row = 0; row < marks.size(); ++row) marks[row] = marks[row] || holds[row];
  }
}

void RowConditions::Narrow(const BoundComparison& comparison, const InputBatch& batch,
                           std::vector<bool>& holds) const {
  // A file that lacks the column deletes nothing by it, even if the condition asks for NULL.
  if (use_ == Use::kDelete && FieldIn(*batch.file, comparison.column) == nullptr)
    return holds.assign(holds.size(), false);
  const Array values = ValuesIn(batch, {comparison.column}, zone_)[0];
  try {
    if (comparison.pieces) {
      std::vector<bool> listed = holds;
      comparison.pieces->Narrow(values, listed);
      if (const auto row = std::find(listed.begin(), listed.end(), true); row != listed.end()) {
        throw BadValue(
            Cat("it has a piece of the value of ", FlagOf(use_),
                "; write a list as in op IN ('D', 'X'), or put the one value in single quotes"),
            row - listed.begin());
      }
    }
    comparison.test.Narrow(values, holds);
  } catch (const BadValue& bad) {
    Refuse(batch.Where(bad.index), ", column ", Quoted(comparison.column.name), ": ", bad.what());
  }
}

}  // namespace zipchain
