#include "follow/wal_stream.h"

#include "base/error.h"

namespace zipchain {
namespace {

constexpr Instant kPostgresEpoch = StartOfYear(2000);

}  // namespace

WalStream::WalStream(const Context& context, PostgresClient& connection, const std::string& slot,
                     Lsn from, Instant clock, Filter wants, DayOf day_of)
    : context_(context),
      connection_(connection),
      wants_(std::move(wants)),
      day_of_(std::move(day_of)),
      batch_(context),
      done_(from),
      clock_(clock) {
  connection_.BeginReplication(Cat("START_REPLICATION SLOT ", slot, " LOGICAL ", FormatLsn(from),
                                   " (proto_version '1', publication_names '", slot, "')"));
}

bool WalStream::Receive(std::chrono::milliseconds wait, Lsn goal, Lsn limit) try {
  using namespace std::chrono_literals;
  constexpr int kBetweenLooks = 256;
  const auto deadline = std::chrono::steady_clock::now() + wait;
  bool is_late = false;
  for (int count = 0; open_ || (!is_late && done_ < std::min(goal, limit) && !batch_.is_full());
       ++count) {
    const std::optional<std::string_view> message =
        connection_.Receive(std::min<std::chrono::milliseconds>(wait, 20ms));
    if (message && Take(WireReader(*message), limit)) return true;
    if (message && count % kBetweenLooks != 0) continue;
    context_.CheckInterrupt();
    const auto now = std::chrono::steady_clock::now();
    is_late = now >= deadline;
    // A quiet table sends nothing, so the server is asked how far it has read.
    const bool asks = !message && !open_ && std::min(goal, limit) != UINT64_MAX;
    if (asks || now - sent_at_ >= 10s) SendStatus(0, asks);
  }
  return done_ >= limit || batch_.is_full();
} catch (const BadValue& bad) {
  Fail("PostgreSQL has sent what ", bad.what());
}

bool WalStream::Take(WireReader message, Lsn limit) {
  const char frame = message.Letter();
  const Lsn lsn = message.Number(8);
  if (frame == 'k') {
    heard_ = std::max(heard_, lsn);
    if (!open_) done_ = std::max(done_, lsn);
    message.Number(8);
    if (message.Letter() != 0) SendStatus(0, false);
    return false;
  }
  message.Bytes(16);  // where the server's log ends, and its clock
  const std::string_view body = message.rest();
  const char letter = message.Letter();
  if (letter == 'B') {
    open_ = {.commit = message.Number(8)};
    const auto time = static_cast<Instant>(message.Number(8));
    open_->time =
        std::max(clock_, std::clamp(time, -kPostgresEpoch, StartOfYear(9000)) + kPostgresEpoch);
    open_->id = static_cast<uint32_t>(message.Number(4));
    // Transactions come in the order of their commits.
    done_ = std::max(done_, open_->commit);
    return done_ >= limit || (newest_ && day_of_(*newest_) != day_of_(open_->time));
  }
  if (!open_) return false;
  if (letter != 'C') return TakeChange(letter, message, body, lsn);
  message.Bytes(9);  // its flags, and where its record begins
  done_ = std::max(done_, message.Number(8));
  clock_ = open_->time;
  if (open_->has_changes) newest_ = clock_;
  open_.reset();
  return false;
}

// New columns and a TRUNCATE may be refused, so what came before them is committed first.
bool WalStream::TakeChange(char letter, WireReader message, std::string_view body, Lsn lsn) {
  if (letter == 'R') {
    Relation relation = Relation::Parse(message);
    const auto known = latest_.find(relation.oid);
    if (known != latest_.end() && relations_[known->second] == relation) return false;
    is_cut_ = known != latest_.end() && newest_;
    latest_[relation.oid] = static_cast<uint32_t>(relations_.size());
    relations_.push_back(std::move(relation));
    return is_cut_;
  }
  if (std::string_view("IUDT").find(letter) == std::string_view::npos) return false;
  const uint64_t tables = letter == 'T' ? message.Number(4) : 1;
  if (letter == 'T') message.Letter();
  for (uint64_t i = 0; i < tables; ++i) {
    const auto oid = static_cast<uint32_t>(message.Number(4));
    if (!wants_(oid, open_->commit)) continue;
    if (!latest_.contains(oid)) throw BadValue("is a change of a table that it has not described");
    if (letter == 'T' && newest_) return is_cut_ = true;
    batch_.Add({open_->commit, lsn, open_->time, open_->id, latest_[oid]}, body);
    open_->has_changes = true;
  }
  return false;
}

// A flushed position of 0 confirms nothing. A server that shuts down waits until its client has
// flushed all that was sent, or if that is 0, has received it; so 0 follows each confirmation.
void WalStream::SendStatus(Lsn flushed, bool asks) {
  std::string status = "r";
  const Lsn time = Now() - kPostgresEpoch;
  for (const Lsn number : {std::max(done_, heard_), flushed, flushed, time}) {
    for (int shift = 56; shift >= 0; shift -= 8) status += static_cast<char>(number >> shift);
  }
  connection_.Send(status + static_cast<char>(asks));
  sent_at_ = std::chrono::steady_clock::now();
}

void WalStream::Confirm() {
  batch_ = MessageBatch(context_);
  newest_.reset();
  SendStatus(done_, false);
  SendStatus(0, false);
}

}  // namespace zipchain
