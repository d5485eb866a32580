#include "warehouse/night_load.h"

#include "base/error.h"
#include "hashing/hashing.h"
#include "input/servers/metastore_source.h"
#include "load/apply.h"
#include "load/plan.h"
#include "storage/small_file.h"
#include "table/log/ledger.h"
#include "table/receipts.h"
#include "values/time_options.h"

namespace zipchain {
namespace {

constexpr Instant kLookBack = 31 * kDay;
constexpr const char* kFirstNight = "first-night";

// The date has any number of such loads, so its place does not tell whose one is.
bool HasNoOwnPlace(const LoadOptions& options) {
  return options.rerun == Rerun::kAmend || options.parts_present;
}

// Of the settings that decide what the rows mean, and not only whether they are accepted.
uint64_t FingerprintOfSettings(const ApplyArguments& arguments) {
  Settings settings = ToSettings(arguments);
  for (const OptionInfo& option : InfosOf<ApplyArguments>()) {
    if (option.heading == kGuardsHeading || option.operand) settings.erase(option.name);
  }
  for (const char* name : {kSharedOptions, "date", "evolve", "replace", "discard-later"})
    settings.erase(name);
  if (const std::string& file = arguments.input.connector_config; !file.empty())
    settings["connector-config"] = {ReadSmallFile(file)};
  return HashBytes(Json(settings).dump(-1, ' ', false, Json::error_handler_t::replace)) | 1;
}

LoadFingerprints FingerprintsOf(const Context& context, const ApplyArguments& arguments) {
  const std::optional<uint64_t> input = OpenSource(context, arguments.input)->Fingerprint();
  if (!input) WrongCall("an input of run is a pipe; name files or folders");
  return {*input, FingerprintOfSettings(arguments)};
}

std::vector<Load> LoadsOfDate(const TableHandle& table, const TableState& state,
                              const ApplyArguments& arguments) {
  const Instant date = ParseLoadDate(state.time_model(), arguments.date, "--date");
  return LoadsDated(*table.storage, state, Period::At(date));
}

std::vector<Load> LoadsOf(const TableHandle& table, const TableState& state,
                          const ApplyArguments& arguments) {
  return LoadsOfCall(state.definition, LoadsOfDate(table, state, arguments), arguments.load);
}

// Gives the amendment that the input of a receipt last made, if the table still has it.
std::optional<Load> AmendmentOf(const TableHandle& table, const TableState& state,
                                const ApplyArguments& arguments, const Json& receipt) {
  if (!receipt.contains("amendment")) return std::nullopt;
  for (const Load& load : LoadsOfDate(table, state, arguments)) {
    if (load.amendment && load.id == receipt.value("amendment", LoadId{0})) return load;
  }
  return std::nullopt;
}

// With --set, an input may have been loaded in another place than the file's, as by its parts.
std::vector<Load> LoadsOfNight(const TableHandle& table, const TableState& state,
                               const ApplyArguments& arguments, const Json& receipt) {
  std::vector<Load> loads = LoadsOf(table, state, arguments);
  if (!loads.empty() || !receipt.value("overridden", false)) return loads;
  if (const auto amendment = AmendmentOf(table, state, arguments, receipt)) return {*amendment};
  loads = LoadsOfDate(table, state, arguments);
  std::erase_if(loads, [input = receipt.value("input", uint64_t{0})](const Load& load) {
    return input == 0 || load.input_fingerprint != input;
  });
  return loads;
}

LoadId LastIdOf(const std::vector<Load>& loads) {
  return loads.empty() ? 0 : std::ranges::max(loads, {}, &Load::id).id;
}

uint64_t DigestOf(const std::vector<Load>& loads) {
  uint64_t digest = 0;
  for (const Load& load : loads) digest += Combine(load.digest, load.uncompared_digest);
  return digest;
}

// Gives the digest that a load would have if no guard stopped it, or nothing if it fails.
std::optional<uint64_t> DigestOnTrial(const TableHandle& table, const TableState& state,
                                      const ApplyArguments& arguments, Rerun rerun) {
  LoadRequest request{arguments.input, arguments.date, arguments.load};
  request.options.dry_run = true;
  request.options.rerun = rerun;
  request.options.max_delete = 100;
  request.options.max_change.reset();
  const auto digest_in = [&](const TableState& after) {
    return rerun == Rerun::kAmend ? DigestOf({LoadsOfDate(table, after, arguments).back()})
                                  : DigestOf(LoadsOf(table, after, arguments));
  };
  // An input that repeats its load has no preview.
  uint64_t digest = digest_in(state);
  request.preview = [&](const TableState& /*before*/, const TableState& after) {
    digest = digest_in(after);
  };
  return Attempt([&] { Apply(table, request); }).ok() ? std::optional(digest) : std::nullopt;
}

std::string NameOfLoadReceipt(const NightLoad& load, const LoadOptions& options) {
  const std::string own = HasNoOwnPlace(options) ? Cat("entry ", load.place)
                                                 : Cat(options.batch, "\n", Join(options.parts));
  return Cat(FormatDate(load.date), "-", Hex(HashBytes(own, load.date)));
}

void RequireOwnPlaces(const std::vector<NightLoad>& loads, const std::string& where) {
  std::set<std::string> taken;
  for (const NightLoad& load : loads) {
    const LoadOptions& options = load.step.load;
    if (HasNoOwnPlace(options)) continue;
    for (const std::string& name :
         options.parts.empty() ? std::vector{options.batch} : options.parts) {
      if (taken.insert((options.parts.empty() ? "batch " : "part ") + name).second) continue;
      WrongCall(where,
                " lists two loads of which the second would replace the first; give each "
                "its own batch or part, or give one load both inputs");
    }
  }
}

// Gives the first day, on the wall clock, that the table is known to be meant to have.
Instant FirstExpectedDay(const TableHandle& table, const TableState& state, Instant date) {
  // A load decades back, such as of 0001-01-01, stands for what has always been.
  constexpr Instant kLongestHistory = 10'000 * kDay;
  const std::vector<Instant> days = DatesOfLoadedDays(*table.storage, state);
  const auto first = std::ranges::lower_bound(days, date - kLongestHistory);
  return std::min(first == days.end() ? date : state.time_model().WallClockOf(*first),
                  ReadReceipt(*table.storage, kFirstNight).value("date", date));
}

// Whether the day was loaded at other times than a night's, which then has no gap to fill.
bool IsLoadedByTheHour(const TableHandle& table, const TableState& state, Instant start) {
  const std::vector<Load> loads =
      LoadsDated(*table.storage, state, {start, state.time_model().EndOfDay(start)});
  return !loads.empty() && loads[0].date != start;
}

}  // namespace

std::vector<NightLoad> NightLoad::AllOf(const WarehouseTable& listed, Instant date,
                                        const Runtime& runtime) {
  WarehouseTable as_filed = listed;
  as_filed.overrides.clear();
  const auto filed = as_filed.Steps<ApplyArguments>("apply", date, runtime);
  const auto init = listed.Steps<InitArguments>("init", date, runtime, {"time-zone"});
  std::vector<NightLoad> loads;
  for (const Step<ApplyArguments>& step : listed.Steps<ApplyArguments>("apply", date, runtime))
    loads.push_back({step, filed.at(loads.size()), date, loads.size()});
  for (NightLoad& load : loads) {
    // An amendment in the list stays one, when --set gives that flag to all.
    if (load.place > 0 && load.filed.load.rerun == Rerun::kAmend) load.DiscardNothing();
    for (Input* input : {&load.step.input, &load.filed.input}) {
      input->day = load.step.date;
      // A table that is there already may have no zone yet, and then gets it from a load.
      if (!init.empty() && input->time_zone.empty()) input->time_zone = init[0].table.time_zone;
    }
  }
  RequireOwnPlaces(loads, listed.Where("apply"));
  return loads;
}

bool NightLoad::IsDated(const WarehouseTable& listed) const {
  if (NamesMetastore(step.input)) return !HiveSourceTable(step.input).day_key().empty();
  if (ReadsDatabase()) return false;
  return std::ranges::all_of(std::array{date - kDay, date + kDay}, [&](Instant other) {
    return AllOf(listed, other, step.runtime).at(place).step.input.paths != step.input.paths;
  });
}

bool NightLoad::ReadsDatabase() const {
  return OpenSource(Context(step.runtime), step.input)->traits().is_database;
}

void NightLoad::DiscardNothing() {
  if (!discards()) return;
  step.load.rerun = filed.load.rerun == Rerun::kAmend ? Rerun::kAmend : Rerun::kRefuse;
}

void NightLoad::RequireInput() const {
  const std::unique_ptr<Source> source = OpenSource(Context(step.runtime), step.input);
  if (step.load.require_success) source->RequireSuccess();
  source->Fingerprint();
}

bool NightLoad::HasCome() const {
  const arrow::Status status = Attempt([&] { RequireInput(); });
  // An input that is refused has come, and its load will say why.
  if (!status.ok() && KindOf(status) != ErrorKind::kRefused) Check(status);
  return status.ok() || ReasonOf(status) != kMissingInput;
}

LoadCheck::LoadCheck(const TableHandle& table, const TableState& state, const NightLoad& load)
    : table_(table),
      state_(state),
      load_(load),
      now_(Guard([&] { return FingerprintsOf(table.context, load.step); })),
      filed_(ToSettings<ApplyArguments>(load.step) == ToSettings(load.filed) ? now_ : Guard([&] {
        return FingerprintsOf(table.context, load.filed);
      })) {
  const bool has_own_place = !HasNoOwnPlace(load.step.load);
  const Json receipt = ReadReceipt(*table.storage, NameOfLoadReceipt(load, load.step.load));
  const std::vector<Load> loads = LoadsOfNight(table, state, load.step, receipt);
  const LoadId last = receipt.value("last_load", LoadId{0});
  std::vector<LoadFingerprints> known;
  bool is_superseded = false;
  for (const Load& own : loads) {
    if (own.input_fingerprint == 0) continue;
    is_superseded |= has_own_place && own.id > last;
    if (has_own_place || (now_.ok() && own.input_fingerprint == now_->input))
      known.push_back({own.input_fingerprint, own.settings_fingerprint});
  }
  if (!receipt.empty() && !is_superseded && LastIdOf(loads) >= last &&
      loads.size() >= receipt.value("loads", size_t{0})) {
    known.push_back({receipt.value("input", uint64_t{0}), receipt.value("settings", uint64_t{0})});
    is_corrected_by_hand_ =
        receipt.value("overridden", false) || std::ranges::any_of(loads, [&](const Load& own) {
          return own.id > last && own.input_fingerprint == 0;
        });
  }
  is_amended_from_input_ = has_own_place && AmendmentOf(table, state, load.step, receipt);
  if (has_own_place ? !loads.empty() : !known.empty()) standing_ = StandingAmong(known);
}

LoadStanding LoadCheck::StandingAmong(const std::vector<LoadFingerprints>& known) const {
  // An input that has been cleared away since is taken to be the one that was loaded.
  const bool is_gone = !now_.ok() && ReasonOf(now_.status()) == kMissingInput;
  if (!now_.ok() && !is_gone) return LoadStanding::kLoadedOtherwise;
  if (known.empty()) return is_gone ? LoadStanding::kDone : LoadStanding::kLoadedOtherwise;
  const uint64_t settings = is_gone ? FingerprintOfSettings(load_.step) : now_->settings;
  LoadStanding standing = LoadStanding::kInputChanged;
  for (const LoadFingerprints& earlier : known) {
    if (!is_gone && earlier.input != now_->input) continue;
    // An amendment cannot be compared without being made again.
    const bool must_trust = is_gone || load_.step.load.rerun == Rerun::kAmend;
    if (earlier.settings == settings || (earlier.settings == 0 && must_trust))
      return LoadStanding::kDone;
    standing =
        earlier.settings == 0 ? LoadStanding::kLoadedOtherwise : LoadStanding::kSettingsChanged;
  }
  return standing;
}

bool LoadCheck::RenewIfSameRows(bool dry_run) const {
  const std::string name = NameOfLoadReceipt(load_, load_.filed.load);
  Json receipt = ReadReceipt(*table_.storage, name);
  const std::optional<Load> amendment = AmendmentOf(table_, state_, load_.step, receipt);
  const bool must_not_load_again =
      amendment || (!HasNoOwnPlace(load_.step.load) && standing_ != LoadStanding::kNotLoaded &&
                    (is_corrected_by_hand_ || load_.discards()));
  if (!must_not_load_again || !filed_.ok()) return false;

  // The load itself will say what is wrong with an input that cannot be tried.
  const auto digest =
      DigestOnTrial(table_, state_, load_.step, amendment ? Rerun::kAmend : Rerun::kReplace);
  const auto is_digest = [&](const char* field) {
    return receipt.contains(field) && digest == receipt.value(field, uint64_t{0});
  };
  const bool is_as_filed = now_.ok() && *now_ == *filed_;
  const bool is_same = amendment
                           ? digest == DigestOf({*amendment})
                           : is_digest("digest") || (is_as_filed && is_digest("filed_digest"));
  if (!is_same) return false;
  receipt["input"] = filed_->input;
  receipt["settings"] = filed_->settings;
  if (!dry_run) WriteReceipt(*table_.storage, name, receipt);
  return true;
}

// The receipt is of the file's own load, so that what --set changed for one night stays.
void LoadCheck::NoteDone(int64_t commit) const {
  BestEffort([&] {
    const LoadFingerprints filed =
        filed_.ok() ? *filed_ : LoadFingerprints{0, FingerprintOfSettings(load_.filed)};
    Json receipt = {{"input", filed.input},
                    {"settings", filed.settings},
                    {"overridden", filed != fingerprints()}};
    const TableState state = table_.log().Entry(commit);
    if (load_.step.load.rerun == Rerun::kAmend) {
      const std::vector<Load> of_date = LoadsOfDate(table_, state, load_.step);
      if (!of_date.empty() && of_date.back().amendment) receipt["amendment"] = of_date.back().id;
    }
    const std::vector<Load> loads = LoadsOfNight(table_, state, load_.filed, receipt);
    receipt.update(
        {{"digest", DigestOf(loads)}, {"loads", loads.size()}, {"last_load", LastIdOf(loads)}});
    const std::string name = NameOfLoadReceipt(load_, load_.filed.load);
    WriteReceipt(*table_.storage, name, receipt);

    // A later run without --set reads other rows from the same input, and must know those too. The
    // settings themselves are not kept, since they may name a key that is erased one day.
    if (filed == fingerprints() || receipt.contains("amendment") ||
        HasNoOwnPlace(load_.filed.load) ||
        OpenSource(table_.context, load_.filed.input)->traits().is_database)
      return;
    if (const auto digest = DigestOnTrial(table_, state, load_.filed, Rerun::kReplace)) {
      receipt["filed_digest"] = *digest;
      WriteReceipt(*table_.storage, name, receipt);
    }
  });
}

std::vector<NightLoad> OverdueLoads(const TableHandle& table, const WarehouseTable& listed,
                                    Instant date, const Runtime& runtime, bool to_the_start) {
  std::vector<size_t> dated;
  for (const NightLoad& load : NightLoad::AllOf(listed, date, runtime)) {
    if (load.IsDated(listed)) dated.insert(dated.begin(), load.place);
  }
  if (dated.empty()) return {};
  const TableState state = table.log().Head();
  const Instant first = FirstExpectedDay(table, state, date);
  Instant until = to_the_start ? first - kLookBack : std::max(first, date - kLookBack);
  std::vector<NightLoad> overdue;
  for (Instant day = date - kDay; day >= until; day -= kDay) {
    table.context.CheckInterrupt();
    const Instant start = state.time_model().OfWallClock(day);
    if (start <= state.frozen_until()) break;
    if (IsLoadedByTheHour(table, state, start)) continue;
    const std::vector<NightLoad> loads = NightLoad::AllOf(listed, day, runtime);
    for (const size_t place : dated) {
      const NightLoad& load = loads.at(place);
      if (day < date - kLookBack && !LoadsOf(table, state, load.step).empty()) continue;
      const LoadStanding standing = LoadCheck(table, state, load).standing();
      const bool is_due =
          standing == LoadStanding::kNotLoaded || standing == LoadStanding::kInputChanged;
      if (!is_due || !load.HasCome()) continue;
      overdue.push_back(load);
      if (to_the_start) until = std::min(until, day - kLookBack);
    }
  }
  std::ranges::reverse(overdue);
  return overdue;
}

void NoteFirstNight(const TableHandle& table, Instant date) {
  if (table.log().Head().next_load > 1) return;
  const Instant first = ReadReceipt(*table.storage, kFirstNight).value("date", date);
  WriteReceipt(*table.storage, kFirstNight, {{"date", std::min(first, date)}});
}

}  // namespace zipchain
