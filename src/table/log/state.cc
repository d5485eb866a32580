#include "table/log/state.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/context.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "table/log/state_json.h"
#include "table/rows/column_mask.h"

namespace zipchain {

namespace {

// An entry is {"checksum":"<16 digits>", and then the rest of the object, which that covers.
constexpr std::string_view kOpening = R"({"checksum":")";
constexpr size_t kEnvelopeBytes = kOpening.size() + 18;

std::string Envelope(std::string_view rest) { return Cat(kOpening, Hex(HashBytes(rest)), "\","); }

// What this release can read and write beyond the format itself, and whether a state uses it.
const std::map<std::string, bool (*)(const TableState&)> kKnownFeatures = {
    {kPartialRowsFeature,
     [](const TableState& state) {
       return std::ranges::any_of(state.runs, [](const IndexRun& run) {
         return std::ranges::any_of(run, &RunFile::partial);
       });
     }},
    {"overwritten-columns",
     [](const TableState& state) { return !state.definition.options.overwrite.empty(); }},
    {"parts", [](const TableState& state) { return !state.definition.options.part_by.empty(); }},
    {"batches",
     [](const TableState& state) {
       return std::ranges::count(state.recent.loads, LoadRole::kBatch, &Load::role) > 0;
     }},
    {"forgetting", [](const TableState& state) { return !state.forgotten.empty(); }}};

void RequireFeatures(const std::set<std::string>& features, std::string_view verb,
                     const std::string& location) {
  for (const std::string& feature : features) {
    if (kKnownFeatures.contains(feature)) continue;
    Fail(location, " has the feature ", Quoted(feature), ", which this zipchain cannot ", verb,
         "; upgrade zipchain");
  }
}

// Format 1 had at most one archive, of which it told only the last date.
void UpgradeFormat1(Json& entry) {
  Json archive = entry.at("archive");
  entry.erase("archive");
  entry["archives"] = Json::array();
  if (archive.is_null()) return;
  const Json last = archive.at("last_date");
  archive.erase("last_date");
  constexpr int64_t kBytesPerLine = 200;
  archive.update({{"lines", archive.at("body").get<int64_t>() / kBytesPerLine},
                  {"dates", {kMinInstant, last}},
                  {"last_snapshot", last}});
  entry["archives"].push_back(archive);
}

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

std::string Dumped(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    WrongCall("the name of a column, a part or a batch is not UTF-8");
  }
}

template <typename Step>
auto OrDamaged(const std::string& location, const Step& step) {
  try {
    return step();
  } catch (const std::exception& error) {
    Fail(location, " is damaged: ", EscapeControls(std::string(error.what()).substr(0, 200)),
         ". Put back a copy of the file");
  }
}

}  // namespace

Json EncodeLoadIds(const std::vector<LoadId>& ids) {
  Json json = Json::array();
  for (size_t first = 0, end = 0; first < ids.size(); first = end) {
    while (end < ids.size() && ids[end] - ids[first] == end - first) ++end;
    if (end - first < 3) end = first + 1;
    json.push_back(end == first + 1 ? Json(ids[first]) : Json::array({ids[first], ids[end - 1]}));
  }
  return json;
}

std::vector<LoadId> DecodeLoadIds(const Json& json) {
  // That is a commit a minute for sixty years with no compaction.
  constexpr int64_t kMostIds = int64_t{1} << 25;
  std::vector<LoadId> ids;
  for (const Json& item : json) {
    const int64_t first = (item.is_array() ? item.at(0) : item).get<LoadId>();
    const int64_t last = (item.is_array() ? item.at(1) : item).get<LoadId>();
    if (std::ssize(ids) + last - first > kMostIds)
      throw std::runtime_error("it lists too many ids");
    for (int64_t id = first; id <= last; ++id) ids.push_back(static_cast<LoadId>(id));
  }
  return ids;
}

int64_t CountOf(const IndexRun& run) {
  int64_t count = 0;
  for (const RunFile& file : run) count += file.count;
  return count;
}

std::vector<RunFile> IndexFilesOf(const TableState& state) {
  std::vector<RunFile> files = state.cold;
  for (const IndexRun& run : state.runs) Append(files, run);
  return files;
}

uint64_t DigestOf(const Statement& statement, bool of_snapshot, std::optional<uint64_t> said) {
  const uint64_t key = Combine(statement.hash_high, statement.hash_low);
  return Combine(Combine(key, of_snapshot ? 0 : statement.own_instant()),
                 statement.deletes() ? 0 : Mix(said.value_or(statement.content())) | 1);
}

std::string EncodeState(const TableState& state) {
  const std::string rest = Cat(R"("format":)", kFormat, ",", Dumped(state).substr(1), "\n");
  return Envelope(rest) + rest;
}

void NoteFeatures(TableState& state) {
  for (const auto& [name, is_used] : kKnownFeatures) {
    if (!is_used(state)) continue;
    state.reader_features.insert(name);
    state.writer_features.insert(name);
  }
}

void RequireWritable(const TableState& state, const std::string& location) {
  RequireFeatures(state.writer_features, "write", location);
}

TableState DecodeState(std::string_view text, const std::string& location) {
  const auto or_damaged = [&](const auto& step) { return OrDamaged(location, step); };
  Json entry = or_damaged([&] { return ParseShallow(text); });
  const auto format =
      or_damaged([&] { return RequireIntegers(entry.at("format")).get<int64_t>(); });
  if (format > kFormat) {
    Fail(location, " is in format ", format, ", and this zipchain knows formats up to ", kFormat,
         "; upgrade zipchain to use the table");
  }
  // A feature may change the form of any other field, so these come first.
  RequireFeatures(or_damaged([&] {
                    if (text.size() < kEnvelopeBytes ||
                        !text.starts_with(Envelope(text.substr(kEnvelopeBytes))))
                      throw std::runtime_error("its checksum is wrong");
                    return entry.value("reader_features", std::set<std::string>());
                  }),
                  "read", location);
  return or_damaged([&] {
    RequireIntegers(entry);
    entry.erase("checksum");
    entry.erase("format");
    if (format < 2) UpgradeFormat1(entry);
    TableState state = entry;
    // Format 2 did not store which commit erased a key, so its erases cannot be read across.
    if (format < 3) state.forgotten.oldest_readable = state.forgotten.commit;
    if (format < 3) state.upgraded = state.commit() + 1;
    if (state.definition_file.empty()) state.definition.Normalize();
    return state;
  });
}

std::string EncodeDefinition(const TableDefinition& definition) { return Dumped(definition); }

TableDefinition DecodeDefinition(std::string_view text, const std::string& location) {
  return OrDamaged(location, [&] {
    TableDefinition definition = RequireIntegers(ParseShallow(text));
    definition.Normalize();
    return definition;
  });
}

std::string EncodeSummary(const CommitSummary& summary) { return Dumped(summary); }

CommitSummary DecodeSummary(std::string_view text) { return RequireIntegers(ParseShallow(text)); }

std::string EncodeLedger(const Ledger& ledger) { return Dumped(ledger); }

Ledger DecodeLedger(std::string_view text) { return RequireIntegers(ParseShallow(text)); }

}  // namespace zipchain
