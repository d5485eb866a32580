#include "input/text/dump_values.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/stl_iterator.h>

#include "base/error.h"

namespace zipchain {
namespace {

std::string NumberOfBits(std::string_view bytes) {
  uint64_t bits = 0;
  for (const uint8_t byte : bytes) bits = (bits << 8) | byte;
  return bytes.size() <= sizeof bits ? std::to_string(bits) : std::string(bytes);
}

// Another locale's is left as it is, and so is refused.
std::string NumberOfMoney(std::string_view money) {
  std::string text(money);
  if (money.starts_with('$') || money.starts_with("-$"))
    std::erase_if(text, [](char c) { return c == '$' || c == ','; });
  return text;
}

// Debezium sends 1.50 of a numeric with no scale as 1.5, and the column is text.
std::string WithoutLastZeros(std::string_view number) {
  if (number.find('.') == std::string_view::npos ||
      number.find_first_of("eE") != std::string_view::npos)
    return std::string(number);
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return std::string(number.ends_with('.') ? number.substr(0, number.size() - 1) : number);
}

}  // namespace

void ApplySourceTypes(InputUnit& file, const std::map<std::string, SourceType>& types,
                      const TableHints& hints, bool of_mysql) {
  std::map<std::string, std::string (*)(std::string_view)> respelled;
  for (const auto& [name, type] : types) {
    const auto place = file.indices.Find(name);
    if (!place) continue;
    file.source_types[name] = type.Stored(!of_mysql);
    const Type target = hints.type_of(name);
    if (type.kind == SourceType::Kind::kBits && of_mysql &&
        (!target || target->id() != arrow::Type::BINARY))
      respelled[file.columns[*place]->name()] = NumberOfBits;
    if (type.kind == SourceType::Kind::kMoney)
      respelled[file.columns[*place]->name()] = NumberOfMoney;
    if (type.kind == SourceType::Kind::kDecimal && !type.digits)
      respelled[file.columns[*place]->name()] = WithoutLastZeros;
  }
  if (respelled.empty()) return;
  std::vector<std::string> names;
  for (const auto& [name, respell] : respelled) names.push_back(name);
  const auto respell_all = [respelled](const Batch& rows) {
    std::vector<Array> columns = rows->columns();
    for (const auto& [name, respell] : respelled) {
      const int place = rows->schema()->GetFieldIndex(name);
      arrow::StringBuilder texts;
      for (const auto text : static_cast<const arrow::StringArray&>(*columns[place]))
        Check(text ? texts.Append(respell(*text)) : texts.AppendNull());
      columns[place] = Unwrap(texts.Finish());
    }
    return MakeBatch(rows->schema()->field_names(), columns);
  };
  MapRows(file, respell_all, names);
}

}  // namespace zipchain
