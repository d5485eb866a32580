#include "table/state.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/context.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "table/state_json.h"

namespace zipchain {

void to_json(Json& json, const Column& column) {
  json = {{"id", column.id},
          {"name", column.name},
          {"former_names", column.former_names},
          {"type", TypeName(*column.type)},
          {"compared", column.compared},
          {"since", column.since}};
}

void from_json(const Json& json, Column& column) {
  column = {json.at("id"),           json.at("name"),
            json.at("former_names"), ParseType(json.at("type").get<std::string>()),
            json.at("compared"),     json.at("since")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableDefinition, options, seed, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableState, summary, definition, next_column, next_load,
                                   next_row, horizon, generation, open_versions, versions, recent,
                                   ends, runs, cold, cold_until, dropped)

namespace {

// An entry is {"checksum":"<16 digits>", and then the rest of the object, which that covers.
constexpr std::string_view kOpening = R"({"checksum":")";
constexpr size_t kEnvelopeBytes = kOpening.size() + 18;

std::string Envelope(std::string_view rest) { return Cat(kOpening, Hex(HashBytes(rest)), "\","); }

Json ParseShallow(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    constexpr int kDeepest = 32;
    if (depth > kDeepest) throw std::runtime_error("it nests too deep");
    return true;
  });
}

// A number too large for an integer parses as a double, and casting that back is undefined.
const Json& RequireIntegers(const Json& json) {
  if (json.is_number_float()) throw std::runtime_error(json.dump() + " is not a 64-bit integer");
  if (json.is_structured()) std::ranges::for_each(json, RequireIntegers);
  return json;
}

}  // namespace

int64_t CountOf(const IndexRun& run) {
  int64_t count = 0;
  for (const RunFile& file : run) count += file.count;
  return count;
}

uint64_t DigestOf(const Statement& statement, bool of_snapshot) {
  const uint64_t key = Combine(statement.hash_high, statement.hash_low);
  return Combine(Combine(key, of_snapshot ? 0 : statement.instant),
                 statement.deletes() ? 0 : Mix(statement.fingerprint) | 1);
}

std::string EncodeState(const TableState& state) {
  Json json = state;
  json["archive"] = state.archive ? Json(*state.archive) : Json();
  // Tells this entry from one that another writer made for the same change.
  json["writer"] = Hex(RandomBits());
  std::string rest;
  try {
    rest = Cat(R"("format":)", kFormat, ",", json.dump().substr(1), "\n");
  } catch (const Json::type_error&) {
    WrongCall("a column name is not UTF-8");
  }
  return Envelope(rest) + rest;
}

TableState DecodeState(std::string_view text, const std::string& location) {
  int64_t format = 0;
  try {
    const Json json = ParseShallow(text);
    format = RequireIntegers(json.at("format"));
    if (format > kFormat) throw std::runtime_error("");
    if (text.size() < kEnvelopeBytes || !text.starts_with(Envelope(text.substr(kEnvelopeBytes)))) {
      throw std::runtime_error("its checksum is wrong");
    }
    TableState state = RequireIntegers(json);
    if (!json.at("archive").is_null()) state.archive = json.at("archive");
    TableDefinition& definition = state.definition;
    definition.timeline = TableDefinition::From(definition.options, definition.seed).timeline;
    return state;
  } catch (const std::exception& error) {
    if (format > kFormat) {
      Fail(location, " is in format ", format, ", and this zipchain knows formats up to ", kFormat,
           "; upgrade zipchain to use the table");
    }
    Fail(location, " is damaged: ", EscapeControls(std::string(error.what()).substr(0, 200)),
         ". Put back a copy of the file");
  }
}

std::string EncodeLedger(const Ledger& ledger) { return Json(ledger).dump(); }

Ledger DecodeLedger(std::string_view text) { return RequireIntegers(ParseShallow(text)); }

}  // namespace zipchain
