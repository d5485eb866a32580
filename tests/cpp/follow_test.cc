// A seeded simulation of follow on PostgreSQL's log. The connection is lost and the process killed
// at any message, and the history must be that of the transactions. The servers themselves are
// among the tests of the engines.
#include <gmock/gmock.h>

#include <random>

#include "cpp/helpers.h"
#include "cpp/scripted_log.h"
#include "cpp/seeds.h"
#include "input/source.h"
#include "maintenance/maintenance.h"

namespace zipchain::test {
namespace {

class FollowTrial {
 public:
  explicit FollowTrial(int64_t seed) : random_(seed), unit_(seed % 2 == 0 ? kDay : 1) {
    CreateTable(table_, {.key = {"id"},
                         .types = "id:int,v:string,w:string",
                         .grain = unit_ == kDay ? "day" : "timestamp",
                         .interval = "half-open",
                         .open_end = "null",
                         .time_zone = "UTC"});
    Note(kSince);
    // The server's clock may stand still, and go back.
    Instant time = kSince - kSecond;
    for (Lsn commit = 1000; commit < 1000 + (100 * 25); commit += 100) {
      time += std::array{Instant{0}, kSecond, -kSecond, -2 * kHour, 9 * kHour, 2 * kDay}[Below(6)];
      std::vector<std::string> changes(Below(4));
      for (std::string& change : changes) change = AnyChange();
      if (!changes.empty()) Note(clock_ = std::max(clock_, time));
      log_[commit] = changes.empty() ? std::vector{Keepalive(commit + 8)}
                                     : TransactionAt(commit, time, changes);
    }
  }

  std::string story() const { return Join(Expected(), "\n"); }

  void Run() {
    const Lsn end = log_.rbegin()->first + 8;
    while (confirmed_ < end && !testing::Test::HasFailure()) {
      Follower follower(
          FollowTask("", table_, {.source = "postgresql:///db", .input = {.source_table = "t"}}));
      follower.Refresh(nullptr);
      if (follower.position().empty()) LoadFirstSnapshot(follower);
      const Lsn from = ParseLsn(TextIn(follower.position(), "lsn"));
      ASSERT_GE(from, confirmed_) << "the server was told of what the table does not have";
      FollowOneConnection(follower, from, end);
      if (Below(8) == 0) Compact(table_);
    }
    EXPECT_EQ(History(table_), Expected());
  }

 private:
  static constexpr Instant kSince = (18'993 * kDay) + (10 * kHour);
  using Row = std::vector<std::string>;

  int Below(int limit) { return static_cast<int>(random_() % limit); }

  std::string AnyChange() {
    const std::string table = BigEndian(1, 4);
    const auto value = [&] { return std::array<std::string, 3>{"", "a", "b"}[Below(3)]; };
    const std::string key = Cat(1 + Below(4));
    const Row row = {key, value(), value()};
    if (!rows_.contains(key)) return "I" + table + "N" + TupleOf(rows_[key] = row);
    const Row before = rows_.extract(key).mapped();
    if (Below(4) == 0) return "D" + table + "O" + TupleOf(before);
    const std::string other = Cat(1 + Below(4));
    const std::string own = rows_.contains(other) ? key : other;
    const bool keeps_w = !before[2].empty() && Below(2) == 0;
    rows_[own] = {own, row[1], keeps_w ? before[2] : row[2]};
    return Cat("U", table, own != key || Below(2) == 0 ? "O" + TupleOf(before) : "", "N",
               TupleOf({own, row[1], keeps_w ? "=" : row[2]}));
  }

  void Note(Instant time) { states_[time / unit_ * unit_] = rows_; }

  Lines Expected() const {
    const auto format = unit_ == kDay ? FormatDate : FormatTime;
    Lines lines;
    for (const std::string key : {"1", "2", "3", "4"}) {
      Row in_force;
      for (const auto& [time, rows] : states_) {
        const Row row = rows.contains(key) ? rows.at(key) : Row();
        if (row == in_force) continue;
        if (!in_force.empty()) lines.back() += format(time);
        if (!row.empty()) lines.push_back(Cat(Join(row, ","), ",", format(time), ","));
        in_force = row;
      }
    }
    return lines;
  }

  void LoadFirstSnapshot(Follower& follower) const {
    const auto open = [&](const TableHints& hints) {
      return OpenSource(table_.context, InputOf({"id,v,w", "1,a,a"}))->Open(hints, false);
    };
    follower.LoadSnapshot(open, kSince,
                          {{"log", "postgresql"}, {"lsn", "0/1"}, {"time", Cat(kSince)}});
  }

  void FollowOneConnection(Follower& follower, Lsn from, Lsn end) {
    ScriptedLog server;
    for (auto next = log_.lower_bound(from); next != log_.end(); ++next)
      server.messages.insert(server.messages.end(), next->second.begin(), next->second.end());
    server.messages.resize(std::min<size_t>(server.messages.size(), Below(30)));
    WalStream stream(
        table_.context, server, "slot", from, NumberIn(follower.position(), "time"),
        [](uint32_t /*oid*/, Lsn /*commit*/) { return true; }, Midnight);
    for (bool is_connected = true; is_connected && confirmed_ < end;) {
      const Lsn goal = std::min(stream.done() + 1 + Below(400), end);
      is_connected = Guard([&] { stream.Receive(std::chrono::hours(1), goal, UINT64_MAX); }).ok();
      if (Below(6) == 0) return;  // killed before the commit
      Stretch stretch{.newest = stream.newest().value_or(0),
                      .end = {{"log", "postgresql"},
                              {"lsn", FormatLsn(stream.done())},
                              {"time", Cat(stream.clock())}}};
      if (stream.newest())
        stretch.open =
            std::bind_front(OpenChanges, std::cref(table_.context), std::ref(stream), kSince);
      follower.LoadStretch(stretch);
      if (Below(6) == 0) return;  // and after it
      stream.Confirm();
      confirmed_ = std::max(confirmed_, server.confirmed);
    }
  }

  std::mt19937_64 random_;
  Instant unit_;
  TableHandle table_ = TableOn(std::make_shared<MemoryStorage>());
  std::map<std::string, Row> rows_ = {{"1", {"1", "a", "a"}}};
  std::map<Instant, std::map<std::string, Row>> states_;
  Instant clock_ = kSince;
  std::map<Lsn, std::vector<std::string>> log_;
  Lsn confirmed_ = 0;
};

TEST(Random, AFollowedTableHasTheHistoryOfItsTransactions) { ForEachSeed<FollowTrial>("0:40"); }

TEST(ServerUri, APasswordNeedsNoEscapes) {
  for (const std::string password :
       {"plain", "a@b", "a/b", "12/b", "a?b", "a?b=c", "a:b", "@/?:"}) {
    const ServerUri uri =
        ServerUri::Parse("postgresql://ann:" + password + "@db:5/shop?options=a@b");
    EXPECT_EQ(uri.password, password);
    EXPECT_EQ(uri.WithoutPassword(), "postgresql://ann@db:5/shop?options=a%40b");
  }
  EXPECT_EQ(
      ServerUri::Parse("Postgres://[::1]:5,%2Frun/a%20b?password=x&user=a@b").WithoutPassword(),
      "postgres://[::1]:5,%2Frun/a%20b?user=a%40b");
  for (const char* uri : {"mysql://ann:secret:3306/shop", "mysql://ann:p%40ss:3306/shop"})
    EXPECT_THROW(ServerUri::Parse(uri), Error) << uri;
}

}  // namespace
}  // namespace zipchain::test
