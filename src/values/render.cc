#include "values/render.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/util/base64.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "history/time.h"
#include "values/json.h"

namespace zipchain {
namespace {

using Id = arrow::Type;

Renderer RenderAt(const Array& array, Notation notation, int depth);

template <typename T>
Renderer Number(const Array& array, Notation notation) {
  const T* values = array->data()->GetValues<T>(1);
  return [=](int64_t i, std::string& out) {
    if constexpr (std::is_floating_point_v<T>) {
      if (!std::isfinite(values[i])) {
        const std::string infinity = values[i] < 0 ? "-Infinity" : "Infinity";
        const std::string word = std::isnan(values[i]) ? "NaN" : infinity;
        out += notation == Notation::kJson ? '"' + word + '"' : word;
        return;
      }
    }
    std::array<char, 32> digits;
    char* end = std::to_chars(digits.begin(), digits.end(), values[i]).ptr;
    const std::string_view text(digits.data(), end);
    out += text;
    // A reader that guesses types must not take a float for an integer.
    if (std::is_floating_point_v<T> && text.find_first_of(".e") == std::string_view::npos) {
      out += ".0";
    }
  };
}

Renderer Timestamp(const Array& array, Notation notation) {
  const auto unit = static_cast<const arrow::TimestampType&>(*array->type()).unit();
  const int64_t factor = std::array<int64_t, 4>{kSecond, 1000, 1, 1}.at(unit);
  const bool marked = IsZoned(*array->type()) && notation != Notation::kHive;
  return [=, values = array->data()->GetValues<int64_t>(1)](int64_t i, std::string& out) {
    if (unit == arrow::TimeUnit::NANO) {
      AppendTime(FloorDivide(values[i], 1000), static_cast<int>(((values[i] % 1000) + 1000) % 1000),
                 out);
    } else {
      Instant instant = 0;
      if (__builtin_mul_overflow(values[i], factor, &instant)) instant = kOpenEnd;
      AppendTime(instant, 0, out);
    }
    if (marked) out += 'Z';
  };
}

// The values that JSON puts in quotes.
Renderer Word(const Array& array, Notation notation) {
  switch (array->type_id()) {
    case Id::STRING:
      return [&text = static_cast<const arrow::StringArray&>(*array)](int64_t i, std::string& out) {
        out += text.GetView(i);
      };
    case Id::BINARY:
      return [&data = static_cast<const arrow::BinaryArray&>(*array)](int64_t i, std::string& out) {
        out += arrow::util::base64_encode(data.GetView(i));
      };
    case Id::DATE32:
      return [days = array->data()->GetValues<int32_t>(1)](int64_t i, std::string& out) {
        AppendDate(days[i], out);
      };
    case Id::TIMESTAMP:
      return Timestamp(array, notation);
    default:
      return MakeRenderer(Cast(array, arrow::utf8()), Notation::kText);
  }
}

Renderer AsJsonString(Renderer bare) {
  return [bare = std::move(bare)](int64_t i, std::string& out) {
    std::string text;
    bare(i, text);
    AppendJsonString(text, out);
  };
}

Renderer List(const arrow::ListArray& list, Notation notation, int depth) {
  const bool hive = notation == Notation::kHive;
  const bool is_map = list.type_id() == Id::MAP;
  Renderer item;
  if (is_map) {
    const auto& map = static_cast<const arrow::MapArray&>(list);
    const Renderer key = hive ? RenderAt(map.keys(), notation, depth + 2)
                              : AsJsonString(MakeRenderer(map.keys(), Notation::kText));
    item = [key, value = RenderAt(map.items(), notation, depth + 2),
            colon = hive ? HiveSeparator(depth + 1) : ':'](int64_t i, std::string& out) {
      key(i, out);
      out += colon;
      value(i, out);
    };
  } else {
    item = RenderAt(list.values(), notation, depth + 1);
  }
  const char comma = hive ? HiveSeparator(depth) : ',';
  return [&list, item, hive, is_map, comma](int64_t i, std::string& out) {
    if (!hive) out += is_map ? '{' : '[';
    for (int64_t at = list.value_offset(i); at < list.value_offset(i + 1); ++at) {
      if (at > list.value_offset(i)) out += comma;
      item(at, out);
    }
    if (!hive) out += is_map ? '}' : ']';
  };
}

Renderer Struct(const arrow::StructArray& array, Notation notation, int depth) {
  const bool hive = notation == Notation::kHive;
  std::vector<std::pair<std::string, Renderer>> children;
  for (int i = 0; i < array.num_fields(); ++i) {
    std::string prefix(i > 0 ? 1 : 0, hive ? HiveSeparator(depth) : ',');
    if (!hive) {
      AppendJsonString(array.type()->field(i)->name(), prefix);
      prefix += ':';
    }
    children.emplace_back(prefix, RenderAt(array.field(i), notation, depth + 1));
  }
  return [children, hive](int64_t i, std::string& out) {
    if (!hive) out += '{';
    for (const auto& [prefix, child] : children) {
      out += prefix;
      child(i, out);
    }
    if (!hive) out += '}';
  };
}

Renderer NotNull(const Array& array, Notation notation, int depth) {
  const Notation inner = notation == Notation::kHive ? notation : Notation::kJson;
  switch (array->type_id()) {
    case Id::BOOL:
      return [&flags = static_cast<const arrow::BooleanArray&>(*array)](
                 int64_t i, std::string& out) { out += flags.Value(i) ? "true" : "false"; };
    case Id::INT8:
      return Number<int8_t>(array, notation);
    case Id::INT16:
      return Number<int16_t>(array, notation);
    case Id::INT32:
      return Number<int32_t>(array, notation);
    case Id::INT64:
      return Number<int64_t>(array, notation);
    case Id::FLOAT:
      return Number<float>(array, notation);
    case Id::DOUBLE:
      return Number<double>(array, notation);
    case Id::DECIMAL128:
      return [&numbers = static_cast<const arrow::Decimal128Array&>(*array),
              scale = static_cast<const arrow::DecimalType&>(*array->type()).scale()](
                 int64_t i, std::string& out) {
        // Arrow's own text has an exponent where the number is small.
        out +=
            WithPoint(arrow::Decimal128(numbers.GetValue(i)).ToIntegerString(), std::max(scale, 0));
      };
    case Id::LIST:
    case Id::MAP:
      return List(static_cast<const arrow::ListArray&>(*array), inner, depth);
    case Id::STRUCT:
      return Struct(static_cast<const arrow::StructArray&>(*array), inner, depth);
    default:
      return notation == Notation::kJson ? AsJsonString(Word(array, notation))
                                         : Word(array, notation);
  }
}

Renderer RenderAt(const Array& array, Notation notation, int depth) {
  const Array plain = Decode(array);
  const std::string_view null = std::array{"", "null", "\\N"}.at(static_cast<size_t>(notation));
  return [plain, null, value = NotNull(plain, notation, depth)](int64_t i, std::string& out) {
    if (plain->IsNull(i)) {
      out += null;
    } else {
      value(i, out);
    }
  };
}

}  // namespace

Renderer MakeRenderer(const Array& array, Notation notation) {
  return RenderAt(array, notation, 1);
}

std::string ValueText(const Array& array, int64_t index) {
  std::string text;
  MakeRenderer(array->Slice(index, 1), Notation::kText)(0, text);
  return text;
}

std::string WithPoint(std::string digits, size_t scale) {
  const size_t sign = digits.starts_with('-') ? 1 : 0;
  if (digits.size() - sign <= scale) digits.insert(sign, scale + 1 + sign - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return digits;
}

char HiveSeparator(int depth) {
  constexpr std::string_view kSeparators =
      "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35\36\37";
  if (depth >= std::ssize(kSeparators)) Refuse("a value nests too deep for Hive's text");
  return kSeparators[depth];
}

}  // namespace zipchain
