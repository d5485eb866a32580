#include "input/input_unit.h"

#include <arrow/type.h>

#include "base/error.h"
#include "base/limits.h"

namespace zipchain {

void MapRows(InputUnit& file, std::function<Batch(const Batch&)> map,
             std::vector<std::string> decoded) {
  file.read = [read = std::move(file.read), map = std::move(map),
               names = std::move(decoded)](const ColumnChoice& wanted) -> InputPieces {
    ColumnChoice choice = wanted;
    choice.needed = [names, others = wanted.needed](const std::string& name) {
      return FindName(names, name) || others(name);
    };
    choice.hash_as = [names, others = wanted.hash_as](const std::string& name) {
      return FindName(names, name) ? nullptr : others(name);
    };
    return [pieces = read(choice), map] {
      std::optional<InputPiece> piece = pieces();
      if (!piece) return piece;
      piece->next = [next = std::move(piece->next), map] {
        DecodedRows decoded = next();
        if (decoded.rows) decoded.rows = map(decoded.rows);
        return decoded;
      };
      return piece;
    };
  };
}

int64_t RowsOfCells(const Context& context, int64_t columns) {
  return std::max<int64_t>(context.memory().batch() / ((8 * columns) + 1), 1);
}

const char* WhereToName(const InputUnit& file) {
  return file.typing == Typing::kText ? "in the header, or if there is none, with --columns"
                                      : "with --columns";
}

void NameColumns(InputUnit& file, const std::vector<std::string>& names) {
  if (file.columns.size() > kMaxColumns) {
    Refuse(file.name, " has ", file.columns.size(), " columns, more than the limit of ",
           kMaxColumns);
  }
  if (!names.empty() && names.size() != file.columns.size()) {
    Refuse(file.name, " has ", file.columns.size(), " columns, but --columns names ", names.size(),
           "; name them all, in the order of the file");
  }
  file.indices = {};
  for (size_t i = 0; i < file.columns.size(); ++i) {
    const std::string name(Trim(names.empty() ? file.columns[i]->name() : names[i]));
    if (name.empty())
      Refuse(file.name, ": column ", i + 1, " has no name; name it ", WhereToName(file));
    if (!file.indices.Add(name, i)) {
      Refuse(file.name, ": the column name ", Quoted(name),
             " is repeated, and case does not count; give each column its own ", WhereToName(file));
    }
    file.columns[i] = file.columns[i]->WithName(name);
  }
}

}  // namespace zipchain
