// zipchain._core: the public interface, call for call. Results cross as their JSON.
#include <arrow/record_batch.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "options.h"
#include "streams.h"
#include "zipchain/arguments.h"
#include "zipchain/spread.h"
#include "zipchain/warehouse.h"

namespace zipchain::python {
namespace {

using Text = const std::string&;
using Texts = const std::vector<std::string>&;
using Dict = const nb::dict&;

// The table and the Watch of one call.
struct Call {
  Call(Text location, const nb::tuple& runtime)
      : watch(Watch::From(runtime)),
        table(watch->Run([&] { return Table::Open(location, watch->runtime()); })) {}

  // The arguments are converted first, while the GIL is held.
  template <typename Method, typename... Arguments>
  auto Run(Method method, const Arguments&... arguments) const {
    return watch->Run([&] { return (table.*method)(arguments...); });
  }

  std::shared_ptr<Query> Ask(const Query::Ask& ask) const {
    return std::make_shared<Query>(watch, watch->Run(ask), ask);
  }

  std::shared_ptr<Watch> watch;
  Table table;
};

std::string Backfill(const Call& call, Dict input, Text from, Text to, Dict options,
                     const nb::object& on_day) {
  const std::function<void(const CommitResult&)> tell = [&](const CommitResult& day) {
    call.watch->Enter([&] { on_day(ToJson(day)); });
  };
  return ToJson(call.Run(&Table::Backfill, ToInput(input), DateRange{from, to},
                         ToLoadOptions(options), tell));
}

std::shared_ptr<Query> Read(const Call& call, Dict fields) {
  ReadOptions options = ToReadOptions(fields);
  if (!options.commit) options.commit = call.Run(&Table::NewestCommit);
  return call.Ask([table = call.table, options] { return table.Read(options); });
}

auto Join(const Call& call, Dict facts, Text at, const std::vector<std::string>& on, bool unordered,
          bool earliest) {
  const Joined joined =
      call.Run(&Table::Join, ToInput(facts), JoinOptions{at, on, unordered, earliest});
  return std::tuple(std::make_shared<Query>(call.watch, joined.rows, nullptr), joined.facts,
                    joined.unmatched);
}

using Self = const Call&;

void BindUpkeep(nb::class_<Call>& call) {
  call.def("verify", [](Self self) { return ToJson(self.Run(&Table::Verify)); })
      .def("compact", [](Self self) { return ToJson(self.Run(&Table::Compact)); })
      .def("vacuum", [](Self self, Text keep,
                        bool dry_run) { return ToJson(self.Run(&Table::Vacuum, keep, dry_run)); })
      .def("erase",
           [](Self self, Texts key_values, Dict keys, bool forever, bool dry_run) {
             return ToJson(self.Run(&Table::Erase,
                                    EraseOptions{key_values, ToInput(keys), forever, dry_run}));
           })
      .def("expire", [](Self self, Text before,
                        bool dry_run) { return ToJson(self.Run(&Table::Expire, before, dry_run)); })
      .def("alter", [](Self self, Dict options) {
        return ToJson(self.Run(&Table::Alter, ToAlterOptions(options)));
      });
}

void BindFunctions(nb::module_& module) {
  module.def("run", [](Text path, Text date, Texts only, bool replace, int jobs, bool dry_run,
                       const nb::tuple& runtime) {
    const auto watch = Watch::From(runtime);
    return ToJson(watch->Run(
        [&] { return RunNight(path, {date, only, replace, jobs, dry_run}, watch->runtime()); }));
  });
  module.def("status", [](Texts paths, Text expect, const nb::tuple& runtime) {
    const auto watch = Watch::From(runtime);
    return ToJson(watch->Run([&] { return StatusOf(paths, expect, watch->runtime()); }));
  });
  module.def("report", [](Text path, Text output, Text expect, const nb::tuple& runtime) {
    const auto watch = Watch::From(runtime);
    watch->Run([&] { return Report(path, {output, {}, expect}, watch->runtime()); });
  });
  module.def(
      "config", [](Text path, Text command, Text table,
                   const std::map<std::string, std::string>& given, const nb::tuple& runtime) {
        return Watch::From(runtime)->Run([&] { return ConfigToJson(path, command, table, given); });
      });
  module.def("create", [](Text location, Dict fields, const nb::tuple& runtime) {
    const auto watch = Watch::From(runtime);
    return watch
        ->Run([&, options = ToTableOptions(fields)] {
          return Table::Create(location, options, watch->runtime());
        })
        .location();
  });
  module.def("audit", [](Dict rows, Dict fields, const nb::tuple& runtime) {
    const auto watch = Watch::From(runtime);
    return ToJson(watch->Run([&, input = ToInput(rows), table = ToTableOptions(fields)] {
      return Audit(input, table, watch->runtime());
    }));
  });
}

void BindTable(nb::module_& module) {
  nb::class_<Call> call(module, "Call");
  call.def(nb::init<Text, const nb::tuple&>())
      .def("location", [](Self self) { return self.table.location(); })
      .def("newest_commit", [](Self self) { return self.Run(&Table::NewestCommit); })
      .def("apply",
           [](Self self, Dict input, Text date, Dict options) {
             return ToJson(self.Run(&Table::Apply, ToInput(input), date, ToLoadOptions(options)));
           })
      .def("backfill", Backfill)
      .def("rollback", [](Self self, Text to,
                          bool dry_run) { return ToJson(self.Run(&Table::Rollback, to, dry_run)); })
      .def("drop_load",
           [](Self self, Text date, Texts parts, Text batch, bool dry_run) {
             return ToJson(self.Run(&Table::DropLoads, DropOptions{date, parts, batch, dry_run}));
           })
      .def("restore",
           [](Self self, int64_t commit) { return ToJson(self.Run(&Table::Restore, commit)); })
      .def("rename",
           [](Self self, Text from, Text to) { return ToJson(self.Run(&Table::Rename, from, to)); })
      .def("read", Read)
      .def("diff",
           [](Self self, Text from, Text to) {
             const int64_t commit = self.Run(&Table::NewestCommit);
             return self.Ask([=, table = self.table] { return table.DiffAt(commit, from, to); });
           })
      .def("join", Join)
      .def("changes",
           [](Self self, Text from, Text to, Texts columns) {
             const ChangesOptions options{{from, to}, columns, self.Run(&Table::NewestCommit)};
             return self.Ask([=, table = self.table] { return table.Changes(options); });
           })
      .def("timeline",
           [](Self self, Texts others, Texts on) {
             return self.Ask([=, table = self.table] { return table.Timeline({others, on}); });
           })
      .def("describe", [](Self self) { return ToJson(self.Run(&Table::Describe)); })
      .def("log", [](Self self) { return ToJson(self.Run(&Table::Log)); })
      .def("stats", [](Self self) { return ToJson(self.Run(&Table::Stats)); })
      .def("report",
           [](Self self, Text path, const std::vector<std::string>& keys) {
             self.Run(&Table::Report, ReportOptions{path, keys});
           })
      .def("publish",
           [](Self self, Text folder, Dict options) {
             return ToJson(self.Run(&Table::Publish, folder, ToPublishOptions(options)));
           })
      .def("import_",
           [](Self self, Dict input, Dict options) {
             return ToJson(self.Run(&Table::Import, ToInput(input), ToImportOptions(options)));
           })
      .def("sql",
           [](Self self, Dict options) { return self.Run(&Table::Sql, ToSqlOptions(options)); });
  BindUpkeep(call);
}

void BindQuery(nb::module_& module) {
  nb::class_<Query>(module, "Query")
      .def("export_stream", &Query::ExportStream)
      .def("raise_failure", &Query::RaiseFailure)
      .def("write", [](Query& self, Text path, Text format, bool escape_formulas) {
        const Rows rows = self.watch().Run([&] { return self.Take(); });
        return self.watch().Run(
            [&] { return Write(*rows, {path, format, escape_formulas}, self.watch().runtime()); });
      });
}

struct Spread {
  template <typename Method, typename... Arguments>
  auto Run(Method method, const Arguments&... arguments) {
    return watch->Run([&] { return (load.*method)(arguments...); });
  }

  std::shared_ptr<Watch> watch;
  SpreadLoad load;
};

void BindSpread(nb::module_& module) {
  nb::class_<Spread>(module, "Spread")
      .def_static(
          "begin",
          [](const Call& call, const nb::capsule& no_rows, Text date, Dict fields, Text zone) {
            const Rows rows = ImportStream(no_rows);
            return Spread{call.watch, call.watch->Run([&, options = ToLoadOptions(fields)] {
                            return SpreadLoad::Begin(call.table, *rows->schema(), date, options,
                                                     zone);
                          })};
          })
      .def_static("deserialize",
                  [](Text text, const nb::tuple& runtime) {
                    const auto watch = Watch::From(runtime);
                    return Spread{watch, watch->Run([&] {
                                    return SpreadLoad::Deserialize(text, watch->runtime());
                                  })};
                  })
      .def("serialize", [](const Spread& self) { return self.load.Serialize(); })
      .def("scan",
           [](Spread& self, int part, const nb::capsule& rows) {
             return self.Run(&SpreadLoad::Scan, part, ImportStream(rows));
           })
      .def("refold", [](Spread& self, int range,
                        int ranges) { return self.Run(&SpreadLoad::Refold, range, ranges); })
      .def("fetch",
           [](Spread& self, int part, const nb::capsule& rows) {
             return self.Run(&SpreadLoad::Fetch, part, ImportStream(rows));
           })
      .def("add", [](Spread& self, Text report) { self.Run(&SpreadLoad::Add, report); })
      .def("needs_fetch", [](Spread& self) { return self.Run(&SpreadLoad::NeedsFetch); })
      .def("commit", [](Spread& self) {
        const auto result = self.Run(&SpreadLoad::Commit);
        return result ? std::optional(ToJson(*result)) : std::nullopt;
      });
}

}  // namespace
}  // namespace zipchain::python

NB_MODULE(_core, module) {
  nanobind::set_leak_warnings(false);
  module.attr("version") = zipchain::ReleaseVersion();
  zipchain::python::BindQuery(module);
  zipchain::python::BindFunctions(module);
  zipchain::python::BindTable(module);
  zipchain::python::BindSpread(module);
}
