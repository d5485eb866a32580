#include "values/convert.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/string.h>
#include <arrow/util/utf8.h>

#include <algorithm>

#include "base/bitmaps.h"
#include "base/error.h"
#include "base/limits.h"
#include "values/json.h"
#include "values/sizes.h"
#include "values/widening.h"

namespace zipchain {
namespace {

using Id = arrow::Type;

Array Print(const Array& array) {
  const Renderer render = MakeRenderer(array, Notation::kText);
  // Starts and ends come in long runs.
  const int32_t* days =
      array->type_id() == Id::DATE32 ? array->data()->GetValues<int32_t>(1) : nullptr;
  arrow::StringBuilder texts;
  std::string text;
  for (int64_t i = 0; i < array->length(); ++i) {
    if (days == nullptr || i == 0 || days[i] != days[i - 1]) {
      text.clear();
      render(i, text);
    }
    Check(array->IsNull(i) ? texts.AppendNull() : texts.Append(text));
  }
  return Unwrap(texts.Finish());
}

std::shared_ptr<arrow::Buffer> ValidityOf(const arrow::Array& array) {
  if (array.null_count() == 0) return nullptr;
  auto bitmap = Unwrap(arrow::AllocateEmptyBitmap(array.length()));
  CopyBits(array.null_bitmap_data(), array.offset(), array.length(), bitmap->mutable_data(), 0);
  return bitmap;
}

// Runs `work` on the items of a list, and reports a bad one at the index of its list.
template <typename Work>
auto OnItems(const arrow::ListArray& list, const Work& work) {
  try {
    return work();
  } catch (const BadValue& bad) {
    const std::span offsets(list.raw_value_offsets(), list.length());
    const int64_t after = std::ranges::upper_bound(offsets, bad.index) - offsets.begin();
    throw BadValue(bad.what(), std::max<int64_t>(after - 1, 0));
  }
}

Array ConvertList(const arrow::ListArray& list, const Type& type, const TextConventions& reading) {
  const auto data = list.data()->Copy();
  data->type = type;
  data->child_data[0] = OnItems(list, [&] {
    if (type->id() == Id::LIST)
      return Convert(list.values(), type->field(0)->type(), reading)->data();
    const auto& map = static_cast<const arrow::MapArray&>(list);
    const arrow::DataTypeVector parts = ChildTypes(*type);
    return arrow::ArrayData::Make(type->field(0)->type(), list.values()->length(), {nullptr},
                                  {Convert(map.keys(), parts[0], reading)->data(),
                                   Convert(map.items(), parts[1], reading)->data()},
                                  0);
  });
  return arrow::MakeArray(data);
}

Array ConvertStruct(const arrow::StructArray& array, const Type& type,
                    const TextConventions& reading) {
  std::vector<Array> children;
  for (const auto& field : type->fields()) {
    const int from = FindChild(*array.type(), field->name(), static_cast<int>(children.size()));
    children.push_back(
        from < 0 ? Nulls(field->type(), array.length())
                 : Convert(Unwrap(array.GetFlattenedField(from)), field->type(), reading));
  }
  for (int place = 0; const auto& field : array.type()->fields()) {
    if (FindChild(*type, field->name(), place++) < 0) {
      throw BadValue(Cat("its field ", Quoted(field->name()), " is not in the type ",
                         TypeName(*type), kAdviceToEvolve));
    }
  }
  return std::make_shared<arrow::StructArray>(type, array.length(), children, ValidityOf(array));
}

Array UnionAsStruct(const arrow::UnionArray& array) {
  std::vector<std::string> names = {"tag"};
  std::vector<int64_t> tags;
  std::vector<std::vector<int32_t>> picks(array.num_fields(), std::vector(array.length(), -1));
  const auto* dense = dynamic_cast<const arrow::DenseUnionArray*>(&array);
  for (int32_t i = 0; i < array.length(); ++i) {
    tags.push_back(array.child_id(i));
    picks[array.child_id(i)][i] = dense != nullptr ? dense->value_offset(i) : i;
  }
  std::vector<Array> children = {FromNumbers(tags, arrow::int64())};
  for (int i = 0; i < array.num_fields(); ++i) {
    names.push_back(Cat("field", i));
    children.push_back(Take(array.field(i), picks[i]));
  }
  return Unwrap(arrow::StructArray::Make(children, names));
}

// The unit of a time of day, or the scale of a very wide decimal, must not show in its text.
Array TextWithoutLastZeros(const Array& array) {
  const Array texts = Cast(array, arrow::utf8());
  arrow::StringBuilder shorter;
  for (std::optional<std::string_view> text : static_cast<const arrow::StringArray&>(*texts)) {
    if (text && text->find('.') != std::string_view::npos &&
        text->find('E') == std::string_view::npos) {
      text = text->substr(0, text->find_last_not_of('0') + 1);
      if (text->ends_with('.')) text->remove_suffix(1);
    }
    Check(text ? shorter.Append(*text) : shorter.AppendNull());
  }
  return Unwrap(shorter.Finish());
}

Array UuidsAsText(const Array& bytes) {
  arrow::StringBuilder texts;
  for (const std::optional<std::string_view> uuid :
       static_cast<const arrow::FixedSizeBinaryArray&>(*bytes)) {
    std::string text = Lower(arrow::HexEncode(uuid.value_or("")));
    for (const size_t dash : {20, 16, 12, 8}) text.insert(std::min(dash, text.size()), "-");
    Check(uuid ? texts.Append(text) : texts.AppendNull());
  }
  return Unwrap(texts.Finish());
}

// Arrow has many layouts for the same values. The rest of this file knows one for each.
Array Plain(const Array& array, const Type& wanted) {
  const Id::type id = array->type_id();
  if (id == Id::DICTIONARY) return Plain(Decode(array), wanted);
  if (id == Id::EXTENSION) {
    const Array& storage = static_cast<const arrow::ExtensionArray&>(*array).storage();
    return IsUuid(*array->type()) && wanted->id() != Id::BINARY ? UuidsAsText(storage)
                                                                : Plain(storage, wanted);
  }
  const bool is_wide =
      id == Id::DECIMAL256 &&
      static_cast<const arrow::DecimalType&>(*array->type()).precision() > kMostDigits;
  if (is_wide || arrow::is_time(id)) return TextWithoutLastZeros(array);
  if (arrow::is_union(id)) return UnionAsStruct(static_cast<const arrow::UnionArray&>(*array));
  if (id == Id::LARGE_LIST || id == Id::FIXED_SIZE_LIST) {
    return Cast(array, arrow::list(array->type()->field(0)));
  }
  if (arrow::is_nested(id) || id == Id::TIMESTAMP) return array;
  return Cast(array, StoredType(array->type()));
}

// Whether Arrow's checked cast either keeps each value or fails.
bool CastIsExact(const Type& from, const Type& to) {
  if (from->id() == Id::TIMESTAMP && to->id() == Id::TIMESTAMP) {
    return IsZoned(*from) == IsZoned(*to);
  }
  if (arrow::is_integer(from->id()) && arrow::is_integer(to->id())) return true;
  if (from->id() == Id::INT64 && to->id() == Id::DOUBLE) return true;
  if (from->id() == Id::BINARY) return to->id() == Id::STRING;
  const Type wider = Widen(from, to);
  return wider && wider->Equals(*to);
}

bool IsAscii(const arrow::StringArray& texts) {
  const std::span bytes(texts.raw_data() + texts.value_offset(0), texts.total_values_length());
  uint8_t seen = 0;
  for (const uint8_t byte : bytes) seen |= byte;
  return seen < 0x80;
}

void CheckStrings(const arrow::StringArray& texts) {
  if (texts.length() == 0) return;
  if (IsAscii(texts) || texts.ValidateUTF8().ok()) return;
  arrow::util::InitializeUTF8();
  for (int64_t i = 0; i < texts.length(); ++i) {
    if (texts.IsNull(i)) continue;
    if (!arrow::util::ValidateUTF8(texts.GetView(i))) {
      throw BadValue(Quoted(texts.GetView(i)) + " is not UTF-8; for a text file, name its " +
                         "encoding with --encoding, such as gb18030, and give a column of bytes "
                         "the type binary",
                     i);
    }
  }
}

}  // namespace

Array Convert(const Array& array, const Type& type, const TextConventions& reading) {
  const bool has_items =
      type->id() == Id::LIST || type->id() == Id::MAP || type->id() == Id::STRUCT;
  if (array->type()->Equals(*type) && !has_items) return array;
  if (array->null_count() == array->length()) return Nulls(type, array->length());
  const Array plain = Plain(array, type);
  const Id::type id = plain->type_id();
  if (id == type->id() && (id == Id::LIST || id == Id::MAP)) {
    return ConvertList(static_cast<const arrow::ListArray&>(*plain), type, reading);
  }
  if (id == type->id() && id == Id::STRUCT) {
    return ConvertStruct(static_cast<const arrow::StructArray&>(*plain), type, reading);
  }
  if (plain->type()->Equals(*type)) return plain;
  if (id == Id::STRING) {
    return ParseValues(static_cast<const arrow::StringArray&>(*plain), type, reading);
  }
  if (CastIsExact(plain->type(), type)) {
    const auto cast = arrow::compute::Cast(*plain, type);
    if (cast.ok()) return *cast;
    if (id == Id::BINARY) CheckText(Unwrap(plain->View(type)));
  }
  // Going through text gives one rule for what fits, and finds the value that does not.
  const Array texts = Print(plain);
  if (type->id() == Id::STRING) return texts;
  // Only a number may need the input's pattern to be read as a time.
  return ParseValues(static_cast<const arrow::StringArray&>(*texts), type,
                     {reading.zone, Notation::kText,
                      arrow::is_numeric(id) ? reading.date_format : "", reading.date});
}

Array ConvertLazily(const Array& array, const Type& type, const TextConventions& reading) {
  const bool stays = type->id() == Id::STRING &&
                     array->type()->Equals(*arrow::dictionary(arrow::int32(), type)) &&
                     array->data()->dictionary->GetNullCount() == 0 &&
                     array->data()->dictionary->length < array->length();
  return stays ? array : Convert(array, type, reading);
}

void CheckLength(const Array& array) {
  constexpr auto kMost = static_cast<int64_t>(kMaxRowBytes + sizeof(int32_t));
  if (BytesOf(*array) <= kMost) return;
  const std::vector<int64_t> sizes = BytesOfRows(*MakeBatch({""}, {array}));
  const auto longest = std::ranges::max_element(sizes);
  if (*longest > kMost)
    throw BadValue(Cat("a value is longer than the limit of ", kMaxRowBytes >> 20, " MB"),
                   longest - sizes.begin());
}

void CheckText(const Array& array) {
  const Id::type id = array->type_id();
  if (id == Id::STRING) {
    CheckStrings(static_cast<const arrow::StringArray&>(*array));
  } else if (id == Id::LIST || id == Id::MAP) {
    const auto& list = static_cast<const arrow::ListArray&>(*array);
    OnItems(list, [&] { CheckText(list.values()); });
  } else if (id == Id::STRUCT) {
    for (const Array& child : static_cast<const arrow::StructArray&>(*array).fields()) {
      CheckText(child);
    }
  } else if (id == Id::DICTIONARY && !static_cast<const arrow::DictionaryArray&>(*array)
                                          .dictionary()
                                          ->ValidateFull()
                                          .ok()) {
    CheckText(Decode(array));
  }
}

}  // namespace zipchain
