// The messages of PostgreSQL's pgoutput, in version 1 of its protocol, as the rows of a feed. Their
// values are spelled as in a dump.
#pragma once

#include "follow/messages.h"
#include "input/source_types.h"
#include "input/text/json_input.h"

namespace zipchain {

// Takes the fields of a message from its front. It throws a BadValue where one is cut short.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t count);
  char Letter() { return Bytes(1)[0]; }
  uint64_t Number(size_t bytes);
  // Up to its NUL.
  std::string_view Text();
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// How the changes of a table are laid out, until the next such message.
struct Relation {
  struct Attribute {
    std::string name;
    bool is_in_identity = false;
    uint32_t type = 0;
    int32_t modifier = 0;

    bool operator==(const Attribute&) const = default;
  };

  // Takes the message after its letter.
  static Relation Parse(WireReader message);
  bool operator==(const Relation&) const = default;

  uint32_t oid = 0;
  std::vector<Attribute> columns;
};

// Which of a batch's messages are of one table, and how they are read.
struct ChangeSelection {
  uint32_t oid = 0;
  uint64_t from = 0;  // the transactions that commit at or after this LSN, and before the next
  uint64_t until = 0;
  Instant since = 0;  // the time of the table's snapshot, in UTC
  bool has_whole_images = false;
  std::vector<Relation> relations;  // by MessageHead::kind
  std::vector<std::string> nulls;
};

// The body of each record is an insert, an update, a deletion or a TRUNCATE, from its letter on.
DecoderMaker ChangeDecoders(ChangeSelection selection, const TableHints& hints);

}  // namespace zipchain
