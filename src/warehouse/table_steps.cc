#include "warehouse/table_steps.h"

#include <chrono>
#include <regex>

#include "base/error.h"
#include "base/parallel.h"
#include "publish/lag.h"

namespace zipchain {
namespace {

constexpr int kInputHasNotCome = 5;

class Stopwatch {
 public:
  int64_t milliseconds() const {
    return (std::chrono::steady_clock::now() - began_) / std::chrono::milliseconds(1);
  }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

// A refusal names flags of the command that refused, which run spells otherwise.
std::string WayOutFromRun(const NightStep& failed) {
  if (failed.step != "apply" && failed.step != "publish") return "";
  const std::vector<OptionInfo> options =
      failed.step == "apply" ? InfosOf<ApplyArguments>() : InfosOf<PublishArguments>();
  const std::regex flag("(alter |init |leave )?--([a-z-]+)");
  std::vector<std::string> ways;
  // A message is its cause and then its advice, and a flag in the cause is no way out.
  const std::string advice =
      failed.error.substr(std::min(failed.error.find("; "), failed.error.size()));
  for (auto match = std::sregex_iterator(advice.begin(), advice.end(), flag);
       match != std::sregex_iterator(); ++match) {
    const OptionInfo* option = FindOption(options, match->str(2));
    if (option == nullptr || (*match)[1].matched || option->name == "date") continue;
    std::string way = Cat("--set ", failed.step == "apply" ? "" : "publish.", option->name);
    if (option->type != OptionType::kSwitch) way += "=VALUE";
    if (option->name == "replace") way = "--replace";
    if (!FindName(ways, way)) ways.push_back(way);
  }
  if (ways.empty()) return "";
  return Cat(". To give run such a flag for one night, call it again with --date ", failed.date,
             " --only ", failed.name, " and ", OneOf(ways),
             ways.size() > 1 ? ", or several of those" : "",
             ", beside its other flags; a lasting change belongs in the file");
}

std::string CommittedSoFar(const NightResult& night) {
  std::vector<std::string> deeds;
  for (const TableNight& table : night.tables) {
    for (const std::vector<CommitResult>* commits : {&table.loads, &table.erasures}) {
      for (const CommitResult& done : *commits) {
        if (!done.committed) continue;
        deeds.push_back(Cat(EscapeControls(table.name), " ", done.operation,
                            done.date.empty() ? "" : " " + done.date, " (commit ", done.commit,
                            ")"));
      }
    }
  }
  return deeds.empty() ? "no load or erase had committed" : "these had committed: " + Join(deeds);
}

}  // namespace

bool TableSteps::Try(const std::string& command, const std::function<void(NightStep&)>& body,
                     const std::string& date) {
  const Stopwatch stopwatch;
  NightStep step{.name = listed_.name, .step = command, .date = date.empty() ? date_ : date};
  const arrow::Status status = Guard([&] { body(step); });
  step.milliseconds = stopwatch.milliseconds();
  if (!status.ok()) {
    step.error = status.message();
    step.reason = ReasonOf(status);
    const bool is_waiting = step.reason == kMissingInput;
    step.exit_code = is_waiting ? kInputHasNotCome : static_cast<int>(KindOf(status));
    if (!is_waiting && !date_.empty()) step.error += WayOutFromRun(step);
    Keep(step);
  }
  on_step_(step);
  if (!status.ok() && KindOf(status) == ErrorKind::kInterrupted) Check(status);
  return status.ok();
}

// The error of the least code is the table's, and the others become warnings.
void TableSteps::Keep(const NightStep& failed) {
  const bool is_date_plain = failed.date == date_ || failed.error.starts_with(failed.date);
  std::string error = (is_date_plain ? "" : failed.date + ": ") + failed.error;
  if (result_.exit_code == 0 || failed.exit_code < result_.exit_code) {
    std::swap(result_.error, error);
    result_.reason = failed.reason;
    result_.exit_code = failed.exit_code;
  }
  if (!error.empty()) result_.warnings.push_back(error);
}

bool TableSteps::Publish(const std::vector<Step<PublishArguments>>& folders) {
  bool has_all = true;
  for (const Step<PublishArguments>& folder : folders) {
    has_all &= Try("publish", [&](NightStep& step) {
      const TableHandle table = With(folder.runtime);
      const auto published = Guard([&] { return PublishTo(table, folder.folder, folder.publish); });
      // Only a publish sees all that others may have done to a folder, so status is told.
      if (!published.ok() && KindOf(published.status()) == ErrorKind::kRefused)
        NoteFailedPublish(table, folder.folder, folder.publish, published.status().message());
      const PublishResult done = Unwrap(published);
      step.commit = done.commit;
      step.changed = HasChanged(done) || !done.moved_aside.empty();
      step.counts.rows = done.rows;
      Append(result_.warnings, done.warnings);
      result_.publishes.push_back(done);
    });
  }
  return has_all;
}

CommitResult TableSteps::Noted(CommitResult done, NightStep& step) {
  step.commit = done.commit;
  step.changed = done.committed;
  step.counts = done.counts;
  Append(result_.warnings, done.warnings);
  return done;
}

void ForEachTable(const std::vector<WarehouseTable>& tables, const Runtime& runtime, int jobs,
                  const NightListener& listener,
                  const std::function<void(TableSteps&, size_t)>& work, NightResult& night) {
  const Context context(runtime);
  for (const WarehouseTable& listed : tables) night.tables.push_back({listed.name});
  std::mutex mutex;
  const auto on_step = [&](const NightStep& step) {
    const std::scoped_lock lock(mutex);
    if (listener.on_step) listener.on_step(step);
  };
  const auto do_table = [&](int /*worker*/, int64_t i) {
    context.CheckInterrupt();
    const Stopwatch stopwatch;
    TableNight& result = night.tables[i];
    const arrow::Status status = Guard([&] {
      TableSteps steps(tables[i], night.date, result, on_step);
      work(steps, i);
    });
    if (!status.ok() && result.exit_code == 0) {
      result.error = status.message();
      result.reason = ReasonOf(status);
      result.exit_code = static_cast<int>(KindOf(status));
    }
    result.milliseconds = stopwatch.milliseconds();
    const std::scoped_lock lock(mutex);
    if (listener.on_table) listener.on_table(night, i);
    if (!status.ok() && KindOf(status) == ErrorKind::kInterrupted) Check(status);
  };
  const arrow::Status status = Guard([&] {
    ForEachParallel(Context({.threads = jobs, .memory_limit = runtime.memory_limit}),
                    Counter(std::ssize(tables)), do_table);
  });
  if (!status.ok()) Check(status.WithMessage(status.message(), "; ", CommittedSoFar(night)));
  for (const TableNight& table : night.tables) {
    if (table.exit_code != 0 && (night.exit_code == 0 || table.exit_code < night.exit_code))
      night.exit_code = table.exit_code;
  }
}

}  // namespace zipchain
