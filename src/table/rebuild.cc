#include "table/rebuild.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "table/index/index.h"
#include "table/predecessors.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

// Works in rounds of as many versions as it can list. In each, it first reads the successors, then
// rebuilds the old versions that it finds for them, and at last reads all that is left.
class RebuildingScan {
 public:
  RebuildingScan(const TableHandle& table, const TableState& state, const RowStore& store,
                 std::vector<Column> columns, Tasks<FoundVersions> found)
      : table_(table),
        state_(state),
        store_(store),
        columns_(std::move(columns)),
        found_(std::in_place, table.context, std::move(found)) {}

  std::function<Batch()> Next() {
    while (ready_.empty()) {
      if (!successors_.empty()) {
        ReadSuccessors();
      } else if (next_group_ < groups_.size()) {
        if (auto task = Reading(WithRoles(next_group_++, Role::kPlain, Role::kOld), columns_))
          return task;
      } else if (found_) {
        BeginRound();
      } else {
        return {};
      }
    }
    const Batch batch = ready_.front();
    ready_.pop_front();
    return [batch] { return Batch(batch); };
  }

 private:
  enum class Role : uint8_t { kPlain, kOld, kSuccessor, kTaken };

  struct Group : GroupVersions {
    bool is_sparse = false;
    std::vector<Role> roles;
  };

  // Where an old version is in `groups_`.
  struct OldVersion {
    RowId row = 0;
    int32_t group = 0;
    int32_t index = 0;
  };

  struct Pair {
    OldVersion old;
    uint64_t fingerprint = 0;
    int32_t successor = 0;
  };

  const Context& context() const { return table_.context; }

  void BeginRound() {
    constexpr int64_t kVersionBytes = sizeof(RowInterval) + sizeof(OldVersion) + sizeof(int64_t);
    groups_.clear();
    next_group_ = 0;
    std::shared_ptr<const RowsFile> file;
    for (int64_t bytes = 0; found_ && bytes <= context().memory().side_sort() * 4;) {
      std::optional<FoundVersions> found = found_->Next();
      if (!found) found_.reset();
      if (!found || found->intervals.empty()) continue;
      if (!file || file->name != found->reader->file().name)
        file = std::make_shared<RowsFile>(found->reader->file());
      const int64_t count = std::ssize(found->intervals);
      // Each probe reads a block of the index. Where rows lie closer than that, they cost less.
      const bool is_sparse = count * context().tuning().block_statements <=
                             found->reader->groups()[found->group].count;
      groups_.push_back(
          {{file, found->group, std::move(found->intervals), std::move(found->places)},
           is_sparse,
           std::vector(count, Role::kPlain)});
      bytes += (count * kVersionBytes) + int64_t{sizeof(Group)};
    }
    AssignRoles();
  }

  // A version may be a successor if it starts no earlier than the first of the scattered ones ends.
  void AssignRoles() {
    // Reading a scattered row costs at least as much as this many probes do.
    constexpr size_t kProbesPerRow = 32;
    first_end_ = kOpenEnd;
    for (const Group& group : groups_) {
      if (group.is_sparse)
        first_end_ =
            std::min(first_end_, std::ranges::min(group.intervals, {}, &RowInterval::end).end);
    }
    old_.clear();
    index_.reset();
    if (first_end_ == kOpenEnd) return;
    size_t successors = 0;
    for (int32_t at = 0; const Group& group : groups_) {
      for (int32_t i = 0; const RowInterval& version : group.intervals) {
        if (version.start >= first_end_) {
          ++successors;
        } else if (group.is_sparse && version.end != kOpenEnd) {
          old_.push_back({version.row, at, i});
        }
        ++i;
      }
      ++at;
    }
    if (!reader_) reader_.emplace(context(), state_.definition, store_, columns_);
    // Where few of the columns are wanted, reading those costs less than finding what differs.
    if (successors == 0 || successors > old_.size() * kProbesPerRow ||
        reader_->columns().size() > 2 * columns_.size())
      return;

    std::ranges::sort(old_, {}, &OldVersion::row);
    for (const OldVersion& old : old_) groups_[old.group].roles[old.index] = Role::kOld;
    for (size_t at = 0; Group& group : groups_) {
      for (size_t i = 0; i < group.roles.size(); ++i) {
        if (group.intervals[i].start >= first_end_) group.roles[i] = Role::kSuccessor;
      }
      if (std::ranges::count(group.roles, Role::kSuccessor) > 0) successors_.push_back(at);
      ++at;
    }
    index_.emplace(table_, state_, first_end_ - 1, static_cast<int64_t>(successors));
  }

  // Gives a group's versions that have either role.
  GroupVersions WithRoles(size_t at, Role role, Role other_role) const {
    const Group& group = groups_[at];
    GroupVersions some{group.file, group.group};
    for (size_t i = 0; i < group.roles.size(); ++i) {
      if (group.roles[i] != role && group.roles[i] != other_role) continue;
      some.intervals.push_back(group.intervals[i]);
      some.places.push_back(group.places[i]);
    }
    return some;
  }

  // The task may outlive this object.
  std::function<Batch()> Reading(GroupVersions some, const std::vector<Column>& columns) const {
    if (some.intervals.empty()) return {};
    return [store = store_, columns, some = std::move(some)] {
      return WithIntervals(columns,
                           store.Open(*some.file)->ReadColumns(some.group, columns, some.places),
                           some.intervals);
    };
  }

  // Reads about a batch of successors, and rebuilds their predecessors.
  void ReadSuccessors() {
    std::vector<Batch> held;
    int64_t bytes = 0;
    while (!successors_.empty() && bytes < context().memory().batch()) {
      const GroupVersions some = WithRoles(successors_.front(), Role::kSuccessor, Role::kSuccessor);
      successors_.pop_front();
      held.push_back(ReadOnAllThreads(some));
      bytes += BytesOf(*held.back()) +
               (std::ssize(some.places) * held.back()->num_columns() * int64_t{sizeof(uint64_t)});
    }
    const Batch successors = Concatenate(std::exchange(held, {}));
    std::vector<Array> wanted = ValuesOf(*successors);
    wanted.resize(columns_.size());
    const std::vector<RowInterval> intervals = IntervalsOf(*successors);
    ready_.push_back(WithIntervals(columns_, std::move(wanted), intervals));

    std::vector<Pair> pairs = PairsOf(reader_->KeysOf(*successors), intervals);
    std::ranges::sort(pairs, {},
                      [](const Pair& pair) { return std::pair(pair.old.group, pair.old.index); });
    std::vector<Predecessors> groups;
    for (int32_t last = -1; const Pair& pair : pairs) {
      const Group& group = groups_[pair.old.group];
      if (std::exchange(last, pair.old.group) != pair.old.group)
        groups.push_back({{group.file, group.group}});
      groups.back().intervals.push_back(group.intervals[pair.old.index]);
      groups.back().places.push_back(group.places[pair.old.index]);
      groups.back().fingerprints.push_back(pair.fingerprint);
      groups.back().successors.push_back(pair.successor);
    }
    const Batch rebuilt = reader_->Read(*successors, groups);
    if (rebuilt) ready_.push_back(rebuilt);
    for (const Pair& left : std::span(pairs).subspan(rebuilt ? rebuilt->num_rows() : 0))
      groups_[left.old.group].roles[left.old.index] = Role::kPlain;
  }

  // A night's successors are one row group, so the threads share its columns.
  Batch ReadOnAllThreads(const GroupVersions& some) const {
    constexpr int64_t kFewRows = 256;
    const std::vector<Column>& columns = reader_->columns();
    const int64_t shares =
        std::ssize(some.places) < kFewRows
            ? 1
            : std::min<int64_t>(int64_t{4} * context().threads(), std::ssize(columns));
    const auto file = store_.Open(*some.file);
    std::vector<Array> values(columns.size());
    ForEachParallel(
        shares == 1 ? context().OnOneThread() : context(), Counter(shares),
        [&](int /*worker*/, int64_t share) {
          const int64_t first = std::ssize(columns) * share / shares;
          const int64_t end = std::ssize(columns) * (share + 1) / shares;
          std::ranges::move(
              file->ReadColumns(some.group, {columns.begin() + first, columns.begin() + end},
                                some.places),
              values.begin() + first);
        });
    return WithIntervals(columns, std::move(values), some.intervals);
  }

  // Gives each successor the latest old version of its key that has none yet.
  std::vector<Pair> PairsOf(const std::vector<KeyHash>& keys,
                            const std::vector<RowInterval>& intervals) {
    constexpr int64_t kKeysAtOnce = 1024;  // since each may have years of statements
    std::vector<int32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t i) { return std::pair(keys[i], intervals[i].start); });
    std::mutex mutex;
    std::vector<Pair> pairs;
    const int64_t step = std::min(kKeysAtOnce, (std::ssize(keys) / context().threads() / 2) + 1);
    ForEachParallel(
        context(), Counter((std::ssize(keys) + step - 1) / step),
        [&](int /*worker*/, int64_t slice) {
          const auto some = std::span(order).subspan(
              slice * step, std::min(step, std::ssize(keys) - (slice * step)));
          std::vector<KeyHash> sorted(some.size());
          std::ranges::transform(some, sorted.begin(), [&](int32_t i) { return keys[i]; });
          const std::vector<Statement> statements = index_->Probe(HighWordsOf(sorted));
          const std::scoped_lock lock(mutex);
          for (const int32_t i : some) {
            const auto of_key = std::ranges::equal_range(statements, keys[i], {}, &Statement::key);
            if (const auto pair = TakePredecessor(of_key, intervals[i].start, i))
              pairs.push_back(*pair);
          }
        });
    return pairs;
  }

  std::optional<Pair> TakePredecessor(std::span<const Statement> of_key, Instant start,
                                      int32_t successor) {
    for (auto statement = of_key.rbegin(); statement != of_key.rend(); ++statement) {
      for (const OldVersion& old :
           std::ranges::equal_range(old_, RowId{statement->row}, {}, &OldVersion::row)) {
        Group& group = groups_[old.group];
        if (group.roles[old.index] != Role::kOld || group.intervals[old.index].end > start)
          continue;
        group.roles[old.index] = Role::kTaken;
        return Pair{old, statement->fingerprint, successor};
      }
    }
    return std::nullopt;
  }

  TableHandle table_;
  const TableState& state_;
  const RowStore& store_;
  std::vector<Column> columns_;
  std::optional<Pipeline<FoundVersions>> found_;  // until it has given all
  std::optional<PredecessorReader> reader_;

  // These are of the round at hand.
  std::vector<Group> groups_;
  Instant first_end_ = kOpenEnd;
  std::vector<OldVersion> old_;  // by row
  std::optional<StatementIndex> index_;
  std::deque<size_t> successors_;  // the groups that have some which are still unread
  size_t next_group_ = 0;
  std::deque<Batch> ready_;
};

}  // namespace

Tasks<Batch> ReadRebuilding(const TableHandle& table, const TableState& state,
                            const RowStore& store, std::vector<Column> columns,
                            Tasks<FoundVersions> found) {
  return [scan = std::make_shared<RebuildingScan>(table, state, store, std::move(columns),
                                                  std::move(found))] { return scan->Next(); };
}

}  // namespace zipchain
