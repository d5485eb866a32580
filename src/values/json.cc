#include "values/json.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/limits.h"
#include "base/text.h"

namespace zipchain {
namespace {

using Kind = JsonValue::Kind;

constexpr size_t kFirstBlockBytes = 1 << 15;

// The first quote, backslash or control character, eight bytes at a time.
[[gnu::always_inline]] inline const char* FindSpecial(const char* at, const char* end) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto below = [](uint64_t word, uint64_t bound) {
    return (word - (kOnes * bound)) & ~word & (kOnes * 0x80);
  };
  for (uint64_t word = 0; end - at >= 8; at += 8) {
    std::memcpy(&word, at, sizeof word);
    const uint64_t found =
        below(word ^ (kOnes * '"'), 1) | below(word ^ (kOnes * '\\'), 1) | below(word, 0x20);
    if (found != 0) return at + (std::countr_zero(found) / 8);
  }
  while (at < end && *at != '"' && *at != '\\' && static_cast<uint8_t>(*at) >= 0x20) ++at;
  return at;
}

void AppendUtf8(uint32_t code, std::string& out) {
  const int more = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  out += static_cast<char>(std::array{0, 0xc0, 0xe0, 0xf0}[more] | (code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

}  // namespace

class JsonDocument::Parser {
 public:
  Parser(JsonDocument& document, std::string_view text)
      : document_(document), begin_(text.data()), at_(begin_), end_(begin_ + text.size()) {}

  JsonValue Whole() {
    const JsonValue root = Value({}, 0);
    if (Next() != '\0' || at_ != end_) Malformed();
    return root;
  }

 private:
  [[noreturn]] void Malformed() const {
    throw BadValue(Cat("is malformed JSON at byte ", at_ - begin_ + 1,
                       at_ == end_ ? ", where it ends too soon"
                                   : ", near " + Quoted({at_, std::min(end_, at_ + 20)})));
  }

  char Peek() const { return at_ < end_ ? *at_ : '\0'; }
  [[gnu::always_inline]] char Next() {
    while (at_ < end_ && *at_ <= ' ' &&
           (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t'))
      ++at_;
    return Peek();
  }
  [[gnu::always_inline]] bool Take(std::string_view word) {
    const bool found =
        end_ - at_ >= std::ssize(word) && std::memcmp(at_, word.data(), word.size()) == 0;
    if (found) at_ += word.size();
    return found;
  }

  [[gnu::always_inline]] JsonValue Value(std::string_view name, int depth) {
    const char first = Next();
    const char* start = at_;
    if (first == '"') return {Kind::kString, name, String()};
    if (first == '{' || first == '[') {
      const std::span<const JsonValue> items = Items(first == '{', depth);
      return {first == '{' ? Kind::kObject : Kind::kArray, name, {start, at_}, items};
    }
    if (first == 'n' && Take("null")) return {.name = name};
    if (first > '9' && (Take("true") || Take("false"))) return {Kind::kBoolean, name, {start, at_}};
    Number();
    return {Kind::kNumber, name, {start, at_}};
  }

  void Digits() {
    if (Peek() < '0' || Peek() > '9') Malformed();
    while (Peek() >= '0' && Peek() <= '9') ++at_;
  }

  void Number() {
    if (Peek() == '-') ++at_;
    Peek() == '0' ? static_cast<void>(++at_) : Digits();
    if (Peek() == '.' && ++at_) Digits();
    if ((Peek() | 0x20) != 'e') return;
    ++at_;
    if (Peek() == '+' || Peek() == '-') ++at_;
    Digits();
  }

  [[gnu::noinline]] std::span<const JsonValue> Items(bool is_object, int depth) {
    constexpr int kEnvelopeLevels = 3;  // a feed's message wraps its rows
    if (depth >= kMaxNesting + kEnvelopeLevels)
      throw BadValue(Cat("nests deeper than the limit of ", kMaxNesting, " levels"));
    std::vector<JsonValue>& open = document_.open_items_;
    const size_t first = open.size();
    const char close = is_object ? '}' : ']';
    ++at_;
    for (bool more = Next() != close; more; more = Next() == ',' && ++at_) {
      if (++values_ >= kMaxJsonValues)
        throw BadValue(Cat("holds more than the limit of ", kMaxJsonValues, " JSON values"));
      std::string_view name;
      if (is_object) {
        if (Next() != '"') Malformed();
        name = String();
        if (Next() != ':') Malformed();
        ++at_;
      }
      if (depth == 0 && Next() == '{') {
        open.push_back(ObjectInRoot(name));
      } else {
        // push_back would take the item's address, and copying it from the stack stalls.
        const JsonValue item = Value(name, depth + 1);
        open.emplace_back() = item;
      }
    }
    if (Peek() != close) Malformed();
    ++at_;
    const std::span<const JsonValue> items = document_.Keep(std::span(open).subspan(first));
    open.resize(first);
    return items;
  }

  JsonValue ObjectInRoot(std::string_view name) {
    const auto known = std::ranges::find(document_.repeating_, name, &Repeating::name);
    if (known == document_.repeating_.end() || std::ranges::count(repeated_, &*known) > 0)
      return Value(name, 1);
    repeated_.push_back(&*known);
    if (known->text.empty() || !Take(known->text))
      known->value = known->document->Parse(known->text = Value(name, 1).text);
    return {Kind::kObject, name, known->value.text, known->value.items};
  }

  [[gnu::always_inline]] std::string_view String() {
    const char* start = ++at_;
    at_ = FindSpecial(at_, end_);
    return Peek() == '"' ? std::string_view(start, at_++) : WithEscapes(start);
  }

  std::string_view WithEscapes(const char* start) {
    unescaped_.assign(start, at_);
    while (Peek() == '\\') {
      ++at_;
      Unescape();
      const char* from = std::exchange(at_, FindSpecial(at_, end_));
      unescaped_.append(from, at_);
    }
    if (Peek() != '"') Malformed();
    ++at_;
    return document_.Keep(unescaped_);
  }

  void Unescape() {
    if (const size_t known = std::string_view("\"\\/bfnrt").find(Peek());
        known != std::string_view::npos) {
      unescaped_ += "\"\\/\b\f\n\r\t"[known];
      ++at_;
      return;
    }
    uint32_t code = CodeUnit();
    if (code >= 0xd800 && code < 0xe000) {
      const uint32_t low = code < 0xdc00 && Take("\\") ? CodeUnit() : 0;
      if (low < 0xdc00 || low >= 0xe000) Malformed();
      code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    AppendUtf8(code, unescaped_);
  }

  uint32_t CodeUnit() {
    uint32_t code = 0;
    if (!Take("u") || end_ - at_ < 4 || std::from_chars(at_, at_ + 4, code, 16).ptr != at_ + 4)
      Malformed();
    at_ += 4;
    return code;
  }

  JsonDocument& document_;
  const char* begin_;
  const char* at_;
  const char* end_;
  size_t values_ = 0;
  std::string unescaped_;
  std::vector<const Repeating*> repeated_;  // in this text, which must keep them as they are
};

JsonDocument::JsonDocument(const std::vector<std::string_view>& repeating)
    : first_block_(kFirstBlockBytes), arena_(first_block_.data(), first_block_.size()) {
  for (const std::string_view name : repeating)
    repeating_.push_back({.name = name, .document = std::make_unique<JsonDocument>()});
}

JsonValue JsonDocument::Parse(std::string_view text) {
  Clear();
  open_items_.clear();
  return Parser(*this, text).Whole();
}

std::string_view JsonDocument::Keep(std::string_view text) {
  char* kept = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  return {kept, text.copy(kept, text.size())};
}

std::span<const JsonValue> JsonDocument::Keep(std::span<const JsonValue> items) {
  auto* kept = static_cast<JsonValue*>(arena_.allocate(items.size_bytes() + 1, alignof(JsonValue)));
  return {kept, std::uninitialized_copy(items.begin(), items.end(), kept)};
}

const JsonValue* JsonValue::Find(std::string_view member) const {
  const auto found =
      std::ranges::find_if(items, [&](const JsonValue& item) { return item.IsNamed(member); });
  return found == items.end() ? nullptr : &*found;
}

const JsonValue& JsonValue::operator[](std::string_view member) const {
  static constexpr JsonValue kAbsent;
  const JsonValue* found = Find(member);
  return found != nullptr ? *found : kAbsent;
}

void JsonValue::AppendJson(std::string& out, bool spaced) const {
  if (kind == Kind::kString) {
    AppendJsonString(text, out);
  } else if (!is_nested()) {
    out += is_null() ? "null" : text;
  } else {
    out += kind == Kind::kArray ? '[' : '{';
    for (const JsonValue& item : items) {
      if (&item != items.data()) out += spaced ? ", " : ",";
      if (kind == Kind::kObject) {
        AppendJsonString(item.name, out);
        out += spaced ? ": " : ":";
      }
      item.AppendJson(out, spaced);
    }
    out += kind == Kind::kArray ? ']' : '}';
  }
}

std::string JsonValue::ToText() const {
  if (kind == Kind::kString) return std::string(text);
  std::string out;
  AppendJson(out);
  return out;
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (const char* at = text.begin(); at < text.end(); ++at) {
    const char* from = std::exchange(at, FindSpecial(at, text.end()));
    out.append(from, at);
    if (at == text.end()) break;
    const size_t known = std::string_view("\"\\\b\f\n\r\t").find(*at);
    out += known == std::string_view::npos ? "\\u" + Hex(*at).substr(12)
                                           : std::string{'\\', "\"\\bfnrt"[known]};
  }
  out += '"';
}

}  // namespace zipchain
