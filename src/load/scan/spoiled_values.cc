#include "load/scan/spoiled_values.h"

#include <arrow/array.h>

#include <regex>

#include "base/error.h"
#include "bind/columns.h"
#include "values/convert.h"

namespace zipchain {

void RequireSameSpelling(const InputBatch& batch, const std::string& name, const Array& given,
                         const Array& numbers) {
  const Array printed = Convert(numbers, arrow::utf8());
  const auto& texts = static_cast<const arrow::StringArray&>(*given);
  for (int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view back = static_cast<const arrow::StringArray&>(*printed).GetView(row);
    if (texts.IsNull(row) || (printed->IsValid(row) && (back == texts.GetView(row) ||
                                                        back == Cat(texts.GetView(row), ".0"))))
      continue;
    Refuse(
        batch.Where(row), ", column ", Quoted(name), ": the text ", Quoted(texts.GetView(row)),
        " would be stored as the number ", Quoted(back),
        batch.file->is_from_server
            ? "; build the table with that column as a string, or name its type in --source-types"
            : ", since the column began with numbers; send a number, or build the table with a "
              "type "
              "for it in --types");
  }
}

bool IsSentAsText(const InputUnit& file, const Column& column, bool is_guessed) {
  const auto field = FieldIn(file, column);
  if (field->type()->id() != arrow::Type::STRING) return false;
  if (!file.is_from_server) return is_guessed && file.typing == Typing::kInferred;
  const auto own = file.source_types.find(Lower(field->name()));
  return own != file.source_types.end() && own->second->id() == arrow::Type::STRING;
}

void RequireUnspoiledKey(const InputBatch& batch, const std::string& name, const Array& given,
                         const std::vector<bool>& skipped) {
  if (given->type_id() != arrow::Type::STRING) return;
  const auto& texts = static_cast<const arrow::StringArray&>(*given);
  for (int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text = texts.GetView(row);
    if (text.size() < 5 || text[text.size() - 3] != '+' || skipped[row]) continue;
    static const std::regex spoiled(R"(\d([.,]\d{1,14})?E\+(1[1-9]|[2-9]\d))");
    if (text.size() < 32 && std::regex_match(text.begin(), text.end(), spoiled))
      Refuse(batch.Where(row), ": the key ", Quoted(name), " is ", Quoted(text),
             ", as a spreadsheet rounds a long number; export it again without one, or with that "
             "column as text");
  }
}

void RequireNoTotal(const InputBatch& batch, const std::string& name, const Array& given,
                    const std::vector<bool>& skipped) {
  const int64_t last = given->length() - 1;
  if (given->type_id() != arrow::Type::STRING || last < 1 || skipped[last]) return;
  const auto& texts = static_cast<const arrow::StringArray&>(*given);
  const std::string word(Trim(texts.GetView(last)));
  if (!ParseInteger(Trim(texts.GetView(last - 1))) ||
      !FindName({"total", "totals", "grand total", "合计", "总计"}, word))
    return;
  Refuse(batch.Where(last), ": the key ", Quoted(name), " is ", Quoted(word),
         " after numbers, as in a row of sums; leave it out with --skip-when ",
         Quoted(name + "=" + word), ", or if it is a key, move it up");
}

}  // namespace zipchain
