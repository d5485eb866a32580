// The messages of a change feed as rows, each with a FeedNote. What differs between Maxwell, Canal
// and Debezium is in their dialects; what is here holds for all.
#pragma once

#include <mutex>
#include <set>

#include "input/feeds/dialect.h"
#include "input/text/json_input.h"

namespace zipchain {

InputFormat FeedFormat(std::string name, MakeDialect* make_dialect);

// One serves all the files of an input. Safe to share between threads.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  Feed(const Input& input, const TableHints& hints, MakeDialect* make_dialect);

  DecoderMaker decoders();
  // After every file has been read once: refuses what only the whole feed shows, and gives
  // warnings.
  std::vector<std::string> Conclude() const;

 private:
  class Decoder;

  // Whether the messages of this table are to be loaded.
  bool Wants(const TableName& table);
  // Refuses rows of a second table, unless a pattern asks for several.
  void Choose(const std::string& table);

  FeedSettings settings_;
  MakeDialect* make_dialect_;
  std::string pattern_;
  mutable std::mutex mutex_;
  std::set<std::string> others_;  // some of the tables that are not wanted
  std::string chosen_;
  FeedFindings findings_;
};

}  // namespace zipchain
