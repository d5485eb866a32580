#include "values/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "base/text.h"

namespace zipchain {
namespace {

using Kind = JsonValue::Kind;

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonValue root;

  bool null() override { return Add(Kind::kNull, {}); }
  bool boolean(bool value) override { return Add(Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return Add(Kind::kNumber, std::to_string(value)); }
  bool number_unsigned(uint64_t value) override {
    return Add(Kind::kNumber, std::to_string(value));
  }
  bool number_float(double /*value*/, const std::string& spelling) override {
    return Add(Kind::kNumber, spelling);
  }
  bool string(std::string& text) override { return Add(Kind::kString, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Enter(Kind::kObject); }
  bool start_array(size_t /*size*/) override { return Enter(Kind::kArray); }
  bool end_array() override { return end_object(); }
  bool end_object() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    name_ = name;
    return true;
  }
  bool parse_error(size_t position, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    throw BadValue(Cat("is malformed JSON at byte ", position, ", near ", Quoted(token)));
  }

 private:
  bool Add(Kind kind, std::string text) {
    if (++values_ > kMaxJsonValues) {
      throw BadValue(Cat("holds more than the limit of ", kMaxJsonValues, " JSON values"));
    }
    JsonValue& value = open_.empty() ? root : open_.back()->items.emplace_back();
    value = {kind, std::exchange(name_, {}), std::move(text), {}};
    return true;
  }

  bool Enter(Kind kind) {
    constexpr int kEnvelopeLevels = 3;  // a binlog message wraps its rows
    if (std::ssize(open_) >= kMaxNesting + kEnvelopeLevels) {
      throw BadValue(Cat("nests deeper than the limit of ", kMaxNesting, " levels"));
    }
    Add(kind, {});
    open_.push_back(open_.empty() ? &root : &open_.back()->items.back());
    return true;
  }

  std::vector<JsonValue*> open_;
  std::string name_;
  size_t values_ = 0;
};

}  // namespace

JsonValue JsonValue::Parse(std::string_view text) {
  TreeBuilder builder;
  nlohmann::json::sax_parse(text, &builder);
  return std::move(builder.root);
}

JsonValue JsonValue::String(std::string_view text) {
  return {Kind::kString, {}, std::string(text), {}};
}

const JsonValue& JsonValue::operator[](std::string_view member) const {
  static const JsonValue absent;
  const auto found = std::ranges::find(items, member, &JsonValue::name);
  return found == items.end() ? absent : *found;
}

void JsonValue::AppendJson(std::string& out) const {
  if (kind == Kind::kString) {
    AppendJsonString(text, out);
  } else if (!is_nested()) {
    out += is_null() ? "null" : text;
  } else {
    out += kind == Kind::kArray ? '[' : '{';
    for (const JsonValue& item : items) {
      if (&item != items.data()) out += ',';
      if (kind == Kind::kObject) {
        AppendJsonString(item.name, out);
        out += ':';
      }
      item.AppendJson(out);
    }
    out += kind == Kind::kArray ? ']' : '}';
  }
}

std::string JsonValue::ToText() const {
  if (kind == Kind::kString) return text;
  std::string out;
  AppendJson(out);
  return out;
}

void AppendJsonString(std::string_view text, std::string& out) {
  const auto plain = [](uint8_t c) { return c >= 0x20 && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, plain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += nlohmann::json(text).dump();
  }
}

}  // namespace zipchain
