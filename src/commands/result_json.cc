#include "commands/result_json.h"

#include "commands/result_fields.h"

namespace zipchain {
namespace {

template <typename T>
OrderedJson JsonOf(const T& value);

struct ResultWriter {
  void Result(const char* /*name*/, const char* /*help*/) {}
  void Base(const auto& base) { Fields(*this, base); }
  void operator()(const char* name, const auto& value, const char* /*help*/) {
    json[name] = JsonOf(value);
  }

  OrderedJson json;
};

template <typename T>
OrderedJson JsonOf(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (requires { value.begin(); }) {
    OrderedJson list = OrderedJson::array();
    for (const auto& item : value) list.push_back(JsonOf(item));
    return list;
  } else {
    ResultWriter writer;
    Fields(writer, value);
    return writer.json;
  }
}

// Gives the type's name as Python spells it, and adds to `all` the results that it is made of.
template <typename T>
std::string TypeNameOf(const T& value, OrderedJson& all);

struct ResultDescriber {
  void Result(const char* result_name, const char* help) {
    name = result_name;
    own = {{"help", help}, {"base", ""}, {"fields", OrderedJson::array()}};
  }
  void Base(const auto& base) { own["base"] = TypeNameOf(base, all); }
  void operator()(const char* field, const auto& value, const char* help) {
    own["fields"].push_back({{"name", field}, {"type", TypeNameOf(value, all)}, {"help", help}});
  }

  OrderedJson& all;
  std::string name;
  OrderedJson own;
};

template <typename T>
std::string TypeNameOf(const T& value, OrderedJson& all) {
  if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_integral_v<T>) {
    return "int";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return "str";
  } else if constexpr (requires { value.begin(); }) {
    return "list[" + TypeNameOf(typename T::value_type(), all) + "]";
  } else {
    ResultDescriber describer{all};
    Fields(describer, value);
    all[describer.name] = describer.own;
    return describer.name;
  }
}

}  // namespace

std::string Dump(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson DescribeResults() {
  OrderedJson all;
  const auto describe = [&](const auto&... results) { (TypeNameOf(results, all), ...); };
  describe(BackfillResult(), ImportResult(), VerifyResult(), VacuumResult(), AuditResult(), Stats(),
           Description(), NightStep(), NightResult(), FollowStep(), FollowResult(),
           WarehouseStatus());
  return all;
}

std::string ErrorToJson(const arrow::Status& status) {
  return Dump({{"error", status.message()},
               {"reason", ReasonOf(status)},
               {"exit_code", static_cast<int>(KindOf(status))}});
}

std::string ToJson(const CommitResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const VerifyResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const VacuumResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const PublishResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const AuditResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const ImportResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const Stats& stats) { return Dump(JsonOf(stats)); }
std::string ToJson(const Description& description) { return Dump(JsonOf(description)); }
std::string ToJson(const NightStep& step) { return Dump(JsonOf(step)); }
std::string ToJson(const TableNight& table) { return Dump(JsonOf(table)); }
std::string ToJson(const NightResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const FollowStep& step) { return Dump(JsonOf(step)); }
std::string ToJson(const FollowResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const WarehouseStatus& status) { return Dump(JsonOf(status)); }
std::string ToJson(const BackfillResult& result) { return Dump(JsonOf(result)); }
std::string ToJson(const std::vector<CommitResult>& log) { return Dump(JsonOf(log)); }

}  // namespace zipchain
