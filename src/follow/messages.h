// The messages that have come from a log since the last commit, for any number of tables.
#pragma once

#include "input/text/kept_blocks.h"
#include "input/text/record_stream.h"

namespace zipchain {

// The fields have one meaning for PostgreSQL, and another for Kafka.
struct MessageHead {
  uint64_t offset = 0;  // the LSN of the commit; the offset in the partition
  uint64_t step = 0;    // the LSN of the change; the bytes of the key, with which the body begins
  Instant time = 0;     // in UTC
  uint32_t group = 0;   // the transaction; the partition
  uint32_t kind = 0;    // the number of the relation's description; whether it is a tombstone
};

struct Message {
  // Takes a record of MessageBatch::AsRecords.
  static Message Of(std::string_view record);

  MessageHead head;
  std::string_view body;
};

class MessageBatch {
 public:
  explicit MessageBatch(const Context& context);

  // The body is the two texts together.
  void Add(const MessageHead& head, std::string_view first, std::string_view second = {});

  int64_t count() const { return count_; }
  // Whether it is so large that it is best committed before its time.
  bool is_full() const;

  // Ends the adding. `label` says where a message is in its log.
  Records AsRecords(std::string name, std::function<std::string(const MessageHead&)> label);

 private:
  void EndBlock();

  size_t block_bytes_;
  std::shared_ptr<KeptBlocks> blocks_;
  std::string open_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace zipchain
