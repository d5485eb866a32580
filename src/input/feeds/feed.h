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
  // After every file has been read once: refuses what only the whole feed shows, and adds what it
  // tells.
  void Conclude(OpenedUnits& opened) const;

 private:
  class Decoder;

  // DDL that removes rows.
  struct Removal {
    std::string where;
    std::string name;  // of the table, or of the database
    bool is_of_database = false;
    Instant utc = 0;
  };

  bool RemovesOwnRows(const Removal& removal) const;

  // Whether the messages of this table are to be loaded.
  bool Wants(const TableName& table);
  // Refuses rows of a second table, unless a pattern asks for several.
  void Choose(const std::string& table);

  FeedSettings settings_;
  MakeDialect* make_dialect_;
  std::string pattern_;
  std::string table_column_;
  mutable std::mutex mutex_;
  std::set<std::string> others_;  // some of the tables that are not wanted
  std::string chosen_;
  std::map<uint32_t, std::string> tables_;  // that have rows, by RowTrace::table
  FeedFindings settled_;
  std::map<Doubt, std::tuple<std::string, int64_t, std::string>>
      refusals_;  // the first of each, by file and line
  std::vector<Removal> removals_;
  Instant first_event_ = kOpenEnd;
};

}  // namespace zipchain
