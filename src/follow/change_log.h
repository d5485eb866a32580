// A source's log, for the length of one connection. It feeds all of its tables at once.
#pragma once

#include <chrono>

#include "follow/follower.h"

namespace zipchain {

// Any method may throw Disconnected. Commit may then be called once more, for what had come whole.
class ChangeLog {
 public:
  virtual ~ChangeLog() = default;

  // Notes where the log ends now.
  virtual void Mark() = 0;
  virtual bool HasReachedMark() const = 0;
  // Takes messages for about this long, and stops where a commit may be made. Gives true if one
  // must be made before more can be taken.
  virtual bool Receive(std::chrono::milliseconds wait) = 0;
  // Loads what has come into each table, and then tells the source. Gives false if the log must be
  // opened anew to go on.
  virtual bool Commit() = 0;
};

// Both refuse a table whose position the source no longer has, unless it resyncs.
std::unique_ptr<ChangeLog> OpenPostgresLog(const Context& context,
                                           std::span<Follower* const> tables);
std::unique_ptr<ChangeLog> OpenKafkaLog(const Context& context, std::span<Follower* const> tables);

}  // namespace zipchain
