// A replication connection that sends what a test has written down.
#pragma once

#include <deque>

#include "base/error.h"
#include "follow/wal_stream.h"

namespace zipchain::test {

inline std::string BigEndian(uint64_t number, int bytes) {
  std::string out;
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
  return out;
}

inline std::string WalData(Lsn lsn, const std::string& body) {
  return "w" + BigEndian(lsn, 8) + std::string(16, '\0') + body;
}

inline std::string Keepalive(Lsn lsn) { return "k" + BigEndian(lsn, 8) + std::string(9, '\0'); }

// The table has the oid 1, and the columns id, v and w, which are all in its replica identity.
inline std::string RelationMessage() {
  std::string message = "R" + BigEndian(1, 4) + std::string("s\0t\0f", 5) + BigEndian(3, 2);
  for (const char* name : {"id", "v", "w"}) message += Cat("\1", name, '\0', BigEndian(25, 8));
  return message;
}

// An empty value is NULL, and "=" one that has not changed.
inline std::string TupleOf(const std::vector<std::string>& values) {
  std::string tuple = BigEndian(values.size(), 2);
  for (const std::string& value : values)
    tuple += value.empty() ? "n" : value == "=" ? "u" : "t" + BigEndian(value.size(), 4) + value;
  return tuple;
}

// Its commit's record is 8 bytes long. `time` is in UTC.
inline std::vector<std::string> TransactionAt(Lsn commit, Instant time,
                                              const std::vector<std::string>& changes) {
  const std::string stamp = BigEndian(time - StartOfYear(2000), 8);
  std::vector<std::string> messages = {
      WalData(commit, "B" + BigEndian(commit, 8) + stamp + BigEndian(commit, 4)),
      WalData(0, RelationMessage())};
  for (const std::string& change : changes)
    messages.push_back(WalData(commit - (8 * (changes.size() + 2 - messages.size())), change));
  messages.push_back(
      WalData(commit, Cat("C", '\0', BigEndian(commit, 8), BigEndian(commit + 8, 8), stamp)));
  return messages;
}

// The connection is lost after the last message.
class ScriptedLog final : public PostgresClient {
 public:
  std::deque<std::string> messages;
  Lsn confirmed = 0;

  void BeginReplication(const std::string& /*command*/) override {}
  std::optional<std::string_view> Receive(std::chrono::milliseconds /*wait*/) override {
    if (messages.empty()) Disconnected("the script has ended");
    last_ = messages.front();
    messages.pop_front();
    return last_;
  }
  void Send(std::string_view status) override {
    confirmed = std::max(confirmed, WireReader(status.substr(9)).Number(8));
  }

  TextRows Query(const std::string& /*sql*/) override { Fail("a stream takes no query"); }
  std::vector<ResultColumn> ColumnsOf(const std::string& sql) override {
    return Query(sql), std::vector<ResultColumn>();
  }
  void BeginRows(const std::string& sql) override { Query(sql); }
  bool ReadRows(std::string& text, size_t /*bytes*/) override { return Query(text).empty(); }

 private:
  std::string last_;
};

// Opens the whole transactions of the stream's batch.
inline OpenedUnits OpenChanges(const Context& context, WalStream& stream, Instant since,
                               const TableHints& hints) {
  int64_t room = context.memory().kept_stream();
  const Input plain;
  InputUnit unit =
      OpenJsonInput({context, plain, hints, room},
                    stream.batch().AsRecords(
                        "the log", [](const MessageHead& head) { return FormatLsn(head.step); }),
                    ChangeDecoders({1, 0, stream.done(), since, true, stream.relations()}, hints));
  unit.is_feed = true;
  return {unit.name, {unit}};
}

}  // namespace zipchain::test
