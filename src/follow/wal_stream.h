// The changes that a replication slot sends, gathered into a batch of whole transactions.
#pragma once

#include "follow/pgoutput.h"
#include "follow/slot.h"

namespace zipchain {

class WalStream {
 public:
  // Tells whether any table wants the changes of a relation in the transaction that commits there.
  using Filter = std::function<bool(uint32_t oid, Lsn commit)>;
  using DayOf = std::function<Instant(Instant utc)>;

  // Starts the stream. `clock` is the time of the last transaction before `from`.
  WalStream(const Context& context, PostgresClient& connection, const std::string& slot, Lsn from,
            Instant clock, Filter wants, DayOf day_of);

  // Takes messages for about `wait`, and no transaction that commits at `limit` or later. It stops
  // early at `goal`. Gives true if the batch must be committed before more can be taken.
  bool Receive(std::chrono::milliseconds wait, Lsn goal, Lsn limit);

  // Every transaction that commits before this has come whole.
  Lsn done() const { return done_; }
  // The time of the last of those, in UTC. It never goes back, whatever the server's clock does.
  Instant clock() const { return clock_; }
  // The time of the last of those that is in the batch, if there is one.
  std::optional<Instant> newest() const { return newest_; }
  // Whether part of a transaction has been passed over or will be lost with the batch.
  bool must_restart() const { return is_cut_ || (open_ && open_->has_changes); }

  MessageBatch& batch() { return batch_; }
  const std::vector<Relation>& relations() const { return relations_; }

  // Begins a new batch, and lets the server forget what is done.
  void Confirm();

 private:
  struct Transaction {
    Lsn commit = 0;
    Instant time = 0;
    uint32_t id = 0;
    bool has_changes = false;
  };

  // Both give true where the batch must end.
  bool Take(WireReader message, Lsn limit);
  bool TakeChange(char letter, WireReader message, std::string_view body, Lsn lsn);
  void SendStatus(Lsn flushed, bool asks);

  const Context& context_;
  PostgresClient& connection_;
  Filter wants_;
  DayOf day_of_;
  MessageBatch batch_;
  std::vector<Relation> relations_;
  std::map<uint32_t, uint32_t> latest_;  // by oid, its place in `relations_`
  std::optional<Transaction> open_;
  Lsn done_;
  Lsn heard_ = 0;  // how far the server has said that it has read
  Instant clock_;
  std::optional<Instant> newest_;
  bool is_cut_ = false;
  std::chrono::steady_clock::time_point sent_at_;
};

}  // namespace zipchain
