// Where the rows of an Input come from. sources.cc has the table of the kinds of source.
#pragma once

#include "input/input_unit.h"

namespace zipchain {

// What a load must know of a source before it reads any of it.
struct SourceTraits {
  bool is_feed = false;  // whether its rows are the events of a change feed, with a FeedNote each
  bool is_database = false;
};

struct OpenedUnits {
  std::string name;  // for messages about the input as a whole
  std::vector<InputUnit> units;
  std::vector<std::string> warnings;
  std::string spans_days;  // the refusal for a load of one day, if the units are of several
  std::map<uint32_t, std::string> source_tables;  // of a feed, by RowTrace::table
  // Refuses the input if it is no longer what was opened.
  std::function<void()> require_unchanged = [] {};
};

class Source {
 public:
  virtual ~Source() = default;

  virtual SourceTraits traits() const = 0;
  // The units can be read again and again, unless the caller promises to read them only `once`.
  virtual OpenedUnits Open(const TableHints& hints, bool once) = 0;
  // Gives a number that changes when the rows may have, without reading them. A source that cannot
  // tell gives nothing.
  virtual std::optional<uint64_t> Fingerprint() const { return std::nullopt; }
  // Refuses the input as one that has not come, unless its writer has marked it as complete.
  virtual void RequireSuccess() const {}
};

SourceTraits TraitsOfFormat(const Input& input);

// Checks the options, and reads nothing yet.
std::unique_ptr<Source> OpenSource(const Context& context, const Input& input);

}  // namespace zipchain
