#include "values/sort_key.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "base/error.h"

namespace zipchain {
namespace {

using Id = arrow::Type;
using Encoder = std::function<void(int64_t index, std::string& out)>;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

Encoder MakeEncoder(const Array& array);

void AppendWord(uint64_t word, std::string& out) {
  word = arrow::bit_util::ToBigEndian(word);
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

template <typename T>
Encoder NumberKey(const Array& array) {
  return [values = array->data()->GetValues<T>(1)](int64_t i, std::string& out) {
    if constexpr (std::is_integral_v<T>) {
      AppendWord(static_cast<uint64_t>(values[i]) ^ kSignBit, out);
    } else {
      const double value = std::isnan(values[i]) ? NAN : values[i] + 0.0;  // -0.0 becomes 0.0
      const auto bits = std::bit_cast<uint64_t>(value);
      AppendWord(bits >= kSignBit ? ~bits : bits | kSignBit, out);
    }
  };
}

Encoder Sequence(const std::vector<Array>& columns) {
  std::vector<Encoder> parts(columns.size());
  std::ranges::transform(columns, parts.begin(), MakeEncoder);
  return [parts](int64_t i, std::string& out) {
    for (const Encoder& part : parts) part(i, out);
  };
}

Encoder ListKey(const arrow::ListArray& list) {
  return [&list, item = MakeEncoder(list.values())](int64_t i, std::string& out) {
    std::vector<std::string> items(list.value_length(i));
    for (int at = 0; at < list.value_length(i); ++at) item(list.value_offset(i) + at, items[at]);
    if (list.type_id() == Id::MAP) std::ranges::sort(items);
    for (const std::string& encoded : items) out += '\1' + encoded;
    out += '\0';
  };
}

Encoder ValueKey(const Array& array) {
  switch (array->type_id()) {
    case Id::BOOL:
      return [&flags = static_cast<const arrow::BooleanArray&>(*array)](
                 int64_t i, std::string& out) { out += static_cast<char>(flags.Value(i)); };
    case Id::INT8:
      return NumberKey<int8_t>(array);
    case Id::INT16:
      return NumberKey<int16_t>(array);
    case Id::INT32:
    case Id::DATE32:
      return NumberKey<int32_t>(array);
    case Id::INT64:
    case Id::TIMESTAMP:
      return NumberKey<int64_t>(array);
    case Id::FLOAT:
      return NumberKey<float>(array);
    case Id::DOUBLE:
      return NumberKey<double>(array);
    case Id::DECIMAL128:
      return [&numbers = static_cast<const arrow::Decimal128Array&>(*array)](int64_t i,
                                                                             std::string& out) {
        const arrow::Decimal128 value(numbers.GetValue(i));
        AppendWord(static_cast<uint64_t>(value.high_bits()) ^ kSignBit, out);
        AppendWord(value.low_bits(), out);
      };
    case Id::LIST:
    case Id::MAP:
      return ListKey(static_cast<const arrow::ListArray&>(*array));
    case Id::STRUCT:
      return Sequence(static_cast<const arrow::StructArray&>(*array).fields());
    default:
      // Two zero bytes end the text, so a zero within it is followed by a one.
      return [&data = static_cast<const arrow::BinaryArray&>(*array)](int64_t i, std::string& out) {
        for (const char byte : data.GetView(i)) {
          out += byte;
          if (byte == '\0') out += '\1';
        }
        out.append(2, '\0');
      };
  }
}

Encoder MakeEncoder(const Array& array) {
  const Array plain = Decode(array);
  return [plain, value = ValueKey(plain)](int64_t i, std::string& out) {
    out += static_cast<char>(plain->IsValid(i));
    if (plain->IsValid(i)) value(i, out);
  };
}

}  // namespace

Array SortKeys(const std::vector<Array>& columns) {
  const Encoder encode = Sequence(columns);
  arrow::BinaryBuilder keys;
  std::string key;
  for (int64_t i = 0; i < columns.at(0)->length(); ++i) {
    key.clear();
    encode(i, key);
    Check(keys.Append(key));
  }
  return Unwrap(keys.Finish());
}

}  // namespace zipchain
