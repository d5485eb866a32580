#include "bind/named_keys.h"

#include <arrow/array.h>

#include "base/error.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "bind/instants.h"
#include "hashing/hashing.h"
#include "input/opened_input.h"
#include "input/text/records.h"
#include "values/convert.h"

namespace zipchain {
namespace {

std::vector<std::string> KeyColumnValues(const std::string& text, const std::vector<Column>& key) {
  const size_t count = key.size();
  if (count == 1) return {text};
  const TextDialect dialect;
  std::vector<TextField> fields;
  if (!Guard([&] { return RecordCutter(text, dialect, 1, true).Next(fields); }).ok() ||
      fields.size() != count) {
    WrongCall("--key-value ", Quoted(text), " must have the key's ", count,
              " parts, with commas between them and ",
              "double quotes around a part that holds one");
  }
  std::vector<std::string> texts;
  std::string buffer;
  for (const TextField& field : fields) {
    const bool is_null = key[texts.size()].nullable && !field.quoted && field.raw.empty();
    texts.emplace_back(is_null ? "\\N" : field.Value(dialect, buffer));
  }
  return texts;
}

}  // namespace

KeyHash HashOfKey(const TableDefinition& definition, const std::string& text) {
  const std::vector<size_t> keys = definition.KeyColumns();
  const std::vector<std::string> texts = KeyColumnValues(text, definition.Key());
  const Zone zone = Zone(definition.options.time_zone).OrUtc();
  std::vector<Array> values(definition.columns.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto value = Guard([&] {
      const Column& column = definition.columns[keys[i]];
      if (column.nullable && texts[i] == "\\N") return Nulls(column.type, 1);
      return Convert(FromTexts({texts[i]}), column.type, {zone});
    });
    if (!value.ok()) WrongCall("--key-value ", value.status().message());
    values[keys[i]] = *value;
  }
  return definition.HashKeysOf(values)[0];
}

void AddKeysIn(const Context& context, const TableDefinition& definition, const Input& input,
               KeySet& keys) {
  const OpenedInput source(context, input, HintsOf(definition, input), true);
  const std::vector<Column> columns = definition.Key();
  for (const Column& key : columns) {
    RequireColumn(source.files(), key, "the table's --key");
    RequireExactKey(source.files(), key);
  }
  source.ForEachBatch({}, [&](int worker, const InputBatch& batch) {
    const std::vector<Array> values = ValuesIn(batch, columns, source.zone());
    for (int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      if (const Column* null = NullInKey(columns, values, row))
        Refuse(batch.Where(row), ": the key column ", Quoted(null->name),
               " is NULL; remove the row");
    }
    keys.Add(worker, HashesOfKey(columns, values, definition.seed));
  });
}

}  // namespace zipchain
