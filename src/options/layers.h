// Checks the options that callers and files give, and lays them over one another.
//
// Say a file has `snapshot = true` and `min-rows = 2`, and the command line `--changes`. The
// command line is added first. The file's `snapshot` is then passed over, since it excludes
// `changes`, and its `min-rows` is taken.
#pragma once

#include "options/option_list.h"

namespace zipchain {

// Gives "as-of" for "as_of", and "from" for "from_".
std::string OptionName(std::string key);

class Layers {
 public:
  Layers(std::string command, std::vector<OptionInfo> options)
      : command_(std::move(command)), options_(std::move(options)) {}

  // What has been added before counts first. `file` begins the messages about a file's keys, and is
  // empty for the caller's own. A layer `is_shared` if other calls take it too. Throws a wrong
  // call.
  void Add(const OptionValues& values, const std::string& file = "", bool is_shared = false);
  // Throws a wrong call if a required option is missing.
  void CheckRequired(bool has_rows, const std::string& file = "") const;

  const Settings& settings() const { return settings_; }
  // Gives the first text of an option, or nothing.
  std::string Text(const std::string& name) const;

 private:
  std::string command_;
  std::vector<OptionInfo> options_;
  Settings settings_;
};

}  // namespace zipchain
