// The messages of a topic as the rows of a feed, in any format of JSON.
#pragma once

#include <set>

#include "follow/messages.h"
#include "input/text/json_input.h"

namespace zipchain {

// Which of a batch's messages are for one table.
struct TopicSelection {
  std::map<int32_t, int64_t> from;  // by partition, the first offset
  std::set<std::pair<int32_t, int64_t>> skipped;
  Instant since = kMinInstant;  // older messages were loaded before a resync
  uint32_t epoch = 0;           // offsets of two epochs do not compare
  bool is_shared = false;       // whether other tables read the topic too
};

// Opens the records of a MessageBatch in the input's format.
OpenedUnits OpenTopicMessages(const Context& context, const Records& records,
                              TopicSelection selection, const Input& input,
                              const TableHints& hints);

}  // namespace zipchain
