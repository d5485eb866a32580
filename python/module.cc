// zipchain._core: every command through one call. Results cross as their JSON.
#include <arrow/record_batch.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "streams.h"
#include "zipchain/commands.h"
#include "zipchain/spread.h"

namespace zipchain::python {
namespace {

using Text = const std::string&;
using Stream = std::optional<nb::capsule>;

// Each value is a text, a list of texts or a dict of them.
Request RequestOf(Text command, const nb::dict& options, const Stream& rows, Watch& watch) {
  Request request{
      .command = command, .rows = rows ? ImportStream(*rows) : nullptr, .runtime = watch.runtime()};
  for (const auto [name, given] : options) {
    OptionValue& value = request.options[nb::cast<std::string>(name)];
    if (nb::isinstance<nb::str>(given)) {
      value.texts = {nb::cast<std::string>(given)};
    } else if (nb::isinstance<nb::dict>(given)) {
      value = {OptionValue::Form::kTable,
               nb::cast<std::vector<std::string>>(nb::borrow<nb::dict>(given).values()),
               nb::cast<std::vector<std::string>>(nb::borrow<nb::dict>(given).keys())};
    } else {
      value = {OptionValue::Form::kList, nb::cast<std::vector<std::string>>(given)};
    }
  }
  return request;
}

// Gives the result's JSON or else its text, and its rows if it has any.
std::pair<std::string, std::shared_ptr<Query>> CallCommand(Text command, const nb::dict& options,
                                                           const Stream& rows,
                                                           const nb::object& progress,
                                                           const nb::object& on_step,
                                                           std::pair<int, int> split) {
  const auto watch = std::make_shared<Watch>(progress);
  Request request = RequestOf(command, options, rows, *watch);
  request.split = {split.first, split.second};
  if (!on_step.is_none())
    request.on_step = [&](const Reply& step) { watch->Enter([&] { on_step(step.json); }); };
  const Reply reply = watch->Run([&] { return Call(request); });
  return {reply.json.empty() ? reply.text : reply.json,
          reply.rows ? std::make_shared<Query>(watch, reply) : nullptr};
}

std::map<std::string, std::vector<std::string>> Resolve(Text command, const nb::dict& options,
                                                        const Stream& rows) {
  const auto watch = std::make_shared<Watch>(nb::none());
  const Request request = RequestOf(command, options, rows, *watch);
  std::map<std::string, std::vector<std::string>> texts;
  for (const auto& [name, value] : watch->Run([&] { return ResolveOptions(request); }))
    texts[name] = value.texts;
  return texts;
}

// Gives the table's absolute location and its newest commit.
std::pair<std::string, int64_t> Locate(Text location) {
  const auto watch = std::make_shared<Watch>(nb::none());
  const Table table = watch->Run([&] { return Table::Open(location, watch->runtime()); });
  return {table.location(), watch->Run([&] { return table.NewestCommit(); })};
}

void BindQuery(nb::module_& module) {
  nb::class_<Query>(module, "Query")
      .def("export_stream", &Query::ExportStream)
      .def("raise_failure", &Query::RaiseFailure)
      .def("write", [](Query& self, Text path, Text format, bool escape_formulas) {
        const Rows rows = self.watch().Run([&] { return self.Take(); });
        return self.watch().Run(
            [&] { return Write(*rows, {path, format, escape_formulas}, self.runtime()); });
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

Spread BeginSpread(const nb::dict& options, const nb::capsule& no_rows, Text time_zone,
                   const nb::object& progress) {
  const auto watch = std::make_shared<Watch>(progress);
  const Request request = RequestOf("apply", options, no_rows, *watch);
  return {watch, watch->Run([&] { return SpreadLoad::Begin(request, time_zone); })};
}

// A task has one core.
Spread ResumeSpread(Text ticket, Text memory_limit, Text temp_dir) {
  const auto watch = std::make_shared<Watch>(nb::none());
  Runtime runtime = watch->runtime();
  runtime.threads = 1;
  runtime.memory_limit = memory_limit;
  runtime.temp_dir = temp_dir;
  return {watch, watch->Run([&] { return SpreadLoad::Deserialize(ticket, runtime); })};
}

void BindSpread(nb::module_& module) {
  nb::class_<Spread>(module, "Spread")
      .def_static("begin", BeginSpread, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_static("deserialize", ResumeSpread)
      .def("serialize", [](const Spread& self) { return self.load.Serialize(); })
      .def("scan",
           [](Spread& self, int partition, const nb::capsule& rows) {
             return self.Run(&SpreadLoad::Scan, partition, ImportStream(rows));
           })
      .def("refold", [](Spread& self, int range,
                        int ranges) { return self.Run(&SpreadLoad::Refold, range, ranges); })
      .def("fetch",
           [](Spread& self, int partition, const nb::capsule& rows) {
             return self.Run(&SpreadLoad::Fetch, partition, ImportStream(rows));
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
  namespace nb = nanobind;
  nb::set_leak_warnings(false);
  module.attr("version") = zipchain::ReleaseVersion();
  zipchain::python::BindQuery(module);
  zipchain::python::BindSpread(module);
  module.def("call", zipchain::python::CallCommand, nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("resolve", zipchain::python::Resolve, nb::arg(), nb::arg(), nb::arg().none());
  module.def("locate", zipchain::python::Locate);
  module.def("metadata_of", zipchain::python::MetadataOf);
  module.def("describe", zipchain::DescribeCommands);
  module.def("with_keywords", zipchain::WithKeywords);
}
