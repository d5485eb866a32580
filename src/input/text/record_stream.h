// The records of an input whose rows are JSON, wherever they come from.
#pragma once

#include "input/text/text_stream.h"

namespace zipchain {

struct RecordBlock : TextBlock {
  // Where each record begins and ends. Without these, each line is a record.
  std::optional<std::vector<std::pair<size_t, size_t>>> items;
  bool is_text = true;  // if not, each item counts as one line, whatever bytes it has

  int64_t most_records() const { return items ? std::ssize(*items) : lines + 1; }
  // A record's number is that of its first line.
  void ForEachRecord(const std::function<void(std::string_view text, int64_t number)>& visit) const;
};

class RecordStream {
 public:
  virtual ~RecordStream() = default;

  // Gives a block of about `bytes`, or nothing at the end.
  virtual std::optional<RecordBlock> Next(size_t bytes) = 0;
};

struct Records {
  std::string name;
  // Each stream must give the same blocks.
  std::function<std::unique_ptr<RecordStream>()> open;
  // Says where the record with this number is, as in "line 7".
  std::function<std::string(int64_t)> label;
};

}  // namespace zipchain
