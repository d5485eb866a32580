// A command: its options, and the function that carries it out. commands.cc has the table of them.
#pragma once

#include "options/arguments.h"
#include "table/log/log.h"

namespace zipchain {

// One call of a command.
struct Invocation {
  const Request& request;
  Settings settings;
  Runtime runtime;

  bool wants_json() const { return settings.contains("json") && settings.at("json")[0] == "true"; }
  // Gives the place of the table, whether or not there is one yet.
  TableHandle location() const { return {OpenFileTree(settings.at("table")[0]), Context(runtime)}; }
  // Fails if there is no table.
  TableHandle table() const {
    TableHandle handle = location();
    handle.log().HeadNumber();
    return handle;
  }
  // Gives the input, with the request's rows in place of its paths if it has any.
  Input WithRows(Input input) const {
    input.stream = request.rows;
    if (input.stream) input.paths.clear();
    return input;
  }
};

struct Command {
  CommandInfo info;
  std::function<Reply(const Invocation&)> run;
};

const std::vector<CommandInfo>& InfosOfCommands();
// Throws a wrong call for an unknown name.
const Command& CommandNamed(const std::string& name);

}  // namespace zipchain
