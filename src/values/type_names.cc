#include <arrow/type.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "base/name_index.h"
#include "values/types.h"

namespace zipchain {
namespace {

constexpr std::string_view kPunctuation = ":,<>()`";

const std::map<std::string, Type>& SimpleTypes() {
  static const std::map<std::string, Type> types = {
      {"boolean", arrow::boolean()},
      {"tinyint", arrow::int8()},
      {"smallint", arrow::int16()},
      {"int", arrow::int32()},
      {"integer", arrow::int32()},
      {"bigint", arrow::int64()},
      {"float", arrow::float32()},
      {"double", arrow::float64()},
      {"string", arrow::utf8()},
      {"double precision", arrow::float64()},
      {"binary", arrow::binary()},
      {"date", arrow::date32()},
      {"timestamp with local time zone", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")}};
  return types;
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : whole_(text), rest_(text) {}

  Type ReadType(int depth) {
    if (depth > kMaxNesting) Reject(Cat("it nests deeper than ", kMaxNesting, " levels"));
    const std::string word = Lower(Word());
    if (const auto found = SimpleTypes().find(word); found != SimpleTypes().end()) {
      return found->second;
    }
    if (word == "decimal" || word == "numeric") return ReadDecimal();
    if (word == "varchar" || word == "char") {
      Length(0);
      return arrow::utf8();
    }
    if (word == "timestamp") {
      return Length(6) > 6 ? arrow::timestamp(arrow::TimeUnit::NANO) : TimestampType();
    }
    if (word != "array" && word != "map" && word != "struct" && word != "uniontype") {
      Reject(Quoted(word) + " is not a Hive type such as string, bigint, decimal(12,2) or date");
    }
    Expect('<');
    Type type = word == "struct" ? arrow::struct_(ReadFields(depth + 1)) : ReadHolder(word, depth);
    Expect('>');
    return type;
  }

  arrow::FieldVector ReadFields(int depth) {
    arrow::FieldVector fields;
    NameIndex names;
    do {
      const std::string name = Name();
      if (!names.Add(name)) Reject(Quoted(name) + " comes twice");
      if (fields.size() == kMaxColumns) Reject(Cat("it has more than ", kMaxColumns, " names"));

      Expect(':');
      fields.push_back(arrow::field(name, ReadType(depth)));
    } while (Take(','));
    return fields;
  }

  void ExpectEnd() {
    if (!Trim(rest_).empty()) Reject(Quoted(rest_) + " is left over");
  }

 private:
  [[noreturn]] void Reject(const std::string& why) const {
    WrongCall("cannot read the types ", Quoted(whole_), ": ", why);
  }

  Type ReadHolder(const std::string& word, int depth) {
    arrow::DataTypeVector parts;
    do {
      parts.push_back(ReadType(depth + 1));
    } while (Take(','));
    if (word == "array" && parts.size() == 1) return arrow::list(parts[0]);
    if (word == "map" && parts.size() == 2) return arrow::map(parts[0], parts[1]);
    if (word != "uniontype") Reject(word + " has the wrong number of types");
    arrow::FieldVector fields = {arrow::field("tag", arrow::int8())};
    for (const Type& part : parts) {
      fields.push_back(arrow::field(Cat("field", fields.size() - 1), part));
    }
    return arrow::struct_(fields);
  }

  Type ReadDecimal() {
    int64_t precision = 10;
    int64_t scale = 0;
    if (Take('(')) {
      precision = Number();
      if (Take(',')) scale = Number();
      Expect(')');
    }
    if (precision < 1 || precision > 38 || scale < 0 || scale > precision) {
      Reject("a decimal has 1 to 38 digits, and no more than those after the point");
    }
    return arrow::decimal128(static_cast<int>(precision), static_cast<int>(scale));
  }

  int64_t Length(int64_t otherwise) {
    if (!Take('(')) return otherwise;
    const int64_t length = Number();
    Expect(')');
    return length;
  }

  int64_t Number() {
    const auto number = ParseInteger(Word());
    if (!number) Reject("a number is missing");
    return *number;
  }

  std::string_view Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kPunctuation));
    rest_.remove_prefix(word.size());
    return Trim(word);
  }

  std::string Name() {
    if (!Take('`')) {
      const std::string_view word = Word();
      if (word.empty()) Reject("a name is missing");
      return std::string(word);
    }
    std::string name;
    while (true) {
      const size_t close = rest_.find('`');
      if (close == std::string_view::npos) Reject("a backtick is never closed");
      name += rest_.substr(0, close);
      rest_.remove_prefix(close + 1);
      if (!rest_.starts_with('`')) return name;
      name += '`';
      rest_.remove_prefix(1);
    }
  }

  bool Take(char mark) {
    rest_ = Trim(rest_);
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(char mark) {
    if (!Take(mark)) Reject(Cat("'", mark, "' is missing; write them like id:bigint,day:date"));
  }

  std::string_view whole_;
  std::string_view rest_;
};

std::string ChildName(const std::string& name) {
  const auto plain = [](uint8_t c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, plain) ? name : Enclosed(name, '`');
}

}  // namespace

Type ParseType(std::string_view name) {
  TypeParser parser(name);
  Type type = parser.ReadType(0);
  parser.ExpectEnd();
  return type;
}

arrow::FieldVector ParseTypedColumns(std::string_view list) {
  if (Trim(list).empty()) return {};
  TypeParser parser(list);
  arrow::FieldVector fields = parser.ReadFields(0);
  parser.ExpectEnd();
  return fields;
}

std::string TypeName(const arrow::DataType& type) {
  for (const auto& [name, simple] : SimpleTypes()) {
    if (type.Equals(*simple)) return name;
  }
  std::vector<std::string> parts;
  for (const Type& child : ChildTypes(type)) parts.push_back(TypeName(*child));
  switch (type.id()) {
    case arrow::Type::TIMESTAMP:
      return type.Equals(*TimestampType()) ? "timestamp" : "timestamp(9)";
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return Cat("decimal(", decimal.precision(), ",", decimal.scale(), ")");
    }
    case arrow::Type::LIST:
      return "array<" + parts[0] + ">";
    case arrow::Type::MAP:
      return "map<" + Join(parts, ",") + ">";
    case arrow::Type::STRUCT:
      for (int i = 0; i < type.num_fields(); ++i) {
        parts[i] = ChildName(type.field(i)->name()) + ":" + parts[i];
      }
      return "struct<" + Join(parts, ",") + ">";
    default:
      return type.ToString();
  }
}

}  // namespace zipchain
