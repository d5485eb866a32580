// Stored structs as JSON. A type has one function Fields(io, value), which serves both ways.
//
// A field that the first format had is required. A later one is optional, and is left out where it
// has its default, so it costs space only in the tables that use it. This header is heavy.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "base/bounds.h"
#include "base/unknown_fields.h"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace zipchain {

using Json = nlohmann::json;

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

class FieldWriter {
 public:
  explicit FieldWriter(Json& json) : json_(json) { json_ = Json::object(); }

  void operator()(const char* name, const auto& value) { json_[name] = value; }
  template <typename T>
  void Optional(const char* name, const T& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) json_[name] = value;

    } else if (value != T()) {
      json_[name] = value;
    }
  }
  // For a value that is stored in another form than it has in memory.
  void As(const char* name, const auto& value, const auto& encode, const auto& /*decode*/) {
    json_[name] = encode(value);
  }
  template <typename T>
  void OptionalAs(const char* name, const std::optional<T>& value, const auto& encode,
                  const auto& /*decode*/) {
    if (value) json_[name] = encode(*value);
  }
  void Rest(const UnknownFields& unknown) {
    if (!unknown.json.empty()) json_.update(Json::parse(unknown.json));
  }

 private:
  Json& json_;
};

class FieldReader {
 public:
  explicit FieldReader(const Json& json) : json_(json) {}

  void operator()(const char* name, auto& value) { Take(name).get_to(value); }
  void Optional(const char* name, auto& value) {
    if (json_.contains(name)) Take(name).get_to(value);
  }

  void As(const char* name, auto& value, const auto& /*encode*/, const auto& decode) {
    value = decode(Take(name));
  }
  void OptionalAs(const char* name, auto& value, const auto& /*encode*/, const auto& decode) {
    if (json_.contains(name)) value = decode(Take(name));
  }
  // Comes last.
  void Rest(UnknownFields& unknown) const {
    if (known_.size() == json_.size()) return;
    Json rest = json_;
    for (const char* name : known_) rest.erase(name);
    unknown.json = rest.dump();
  }

 private:
  const Json& Take(const char* name) { return json_.at(known_.emplace_back(name)); }

  const Json& json_;
  std::vector<const char*> known_;
};

template <typename T>
concept HasFields = requires(FieldReader& io, T& value) { Fields(io, value); };

template <HasFields T>
void to_json(Json& json, const T& value) {
  FieldWriter io(json);
  Fields(io, value);
}

template <HasFields T>
void from_json(const Json& json, T& value) {
  FieldReader io(json);
  Fields(io, value);
}

template <typename T>
void to_json(Json& json, const Bounds<T>& bounds) {
  json = bounds.empty() ? Json::array() : Json::array({bounds.least, bounds.most});
}

template <typename T>
void from_json(const Json& json, Bounds<T>& bounds) {
  bounds = json.empty() ? Bounds<T>() : Bounds<T>{json.at(0), json.at(1)};
}

}  // namespace zipchain
