#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "hashing/hashing.h"
#include "maintenance/maintenance.h"
#include "sort/record_sorter.h"
#include "table/index/index.h"
#include "table/log/boundary.h"
#include "table/log/ledger.h"
#include "table/rows/scan.h"

namespace zipchain {
namespace {

// Goes on after a fault, so that one run names them all.
class Faults {
 public:
  explicit Faults(std::vector<std::string>& list) : list_(list) {}

  template <typename Body>
  void Try(const Body& body) {
    const arrow::Status status = Attempt(body);
    if (status.ok()) return;
    const std::scoped_lock lock(mutex_);
    if (std::ranges::count(list_, status.message()) == 0) list_.push_back(status.message());
  }

 private:
  std::mutex mutex_;
  std::vector<std::string>& list_;
};

// What a statement, or else the row itself, says of a row's hashes.
struct RowHashCheck {
  RowHashCheck() = default;
  RowHashCheck(RowId of, bool by_row, KeyHash key, uint64_t fingerprint)
      : row(of), is_stored(by_row), hashes(Combine(Combine(key.high, key.low), fingerprint) >> 1) {}

  RowId row = 0;
  uint64_t is_stored : 1 = 0;
  uint64_t hashes : 63 = 0;
};

struct Totals {
  std::atomic<uint64_t> digest = 0;
  std::atomic<int64_t> versions = 0;
  std::atomic<int64_t> open = 0;

  void Add(const RowInterval& interval) {
    digest.fetch_add(DigestOf(interval), std::memory_order_relaxed);
    versions.fetch_add(1, std::memory_order_relaxed);
    if (interval.end == kOpenEnd) open.fetch_add(1, std::memory_order_relaxed);
  }
};

void CompareRowHashes(const Context& context, const RecordSorter<RowHashCheck>& sorter) {
  const std::vector<SortKeyRange> ranges = sorter.Ranges(context.tuning().slice_statements);
  ForEachParallel(context, Counter(std::ssize(ranges)), [&](int /*worker*/, int64_t slice) {
    const std::vector<RowHashCheck> all = sorter.Slice(ranges[slice]);
    for (auto next = all.begin(); next != all.end();) {
      const RowHashCheck first = *next;
      int stored = 0;
      bool agree = true;
      for (; next != all.end() && next->row == first.row; ++next) {
        stored += next->is_stored;
        agree &= next->hashes == first.hashes;
      }
      if (stored != 1) Fail("row ", first.row, " is stored ", stored, " times in rows/, not once");
      if (!agree)
        Fail("row ", first.row, " in rows/ does not have the hashes that statements/ gives it");
    }
  });
}

void CheckContent(const TableHandle& table, const TableState& state) {
  const Context& context = table.context;
  RecordSorter<RowHashCheck> row_hashes(context, context.memory().main_sort());
  Totals folded;
  std::vector<std::vector<Version>> buffers(context.threads());
  StatementIndex(table, state)
      .ForEachKey("checking the index", [&](int worker, std::span<const Statement> of_key) {
        Fold(of_key, state.time_model(), buffers[worker]);
        for (const Version& version : buffers[worker]) folded.Add(version);
        for (const Statement& statement : of_key) {
          if (statement.deletes()) continue;
          const RowHashCheck said(statement.row, false, statement.key(), statement.fingerprint);
          row_hashes.Add(worker, {&said, 1});
        }
      });
  Totals stored;
  const auto count_and_keep_one = [&](std::vector<RowInterval>& versions) {
    for (const RowInterval& version : versions) {
      if (!version.empty()) stored.Add(version);
    }
    versions.resize(1);
  };
  const ScanSelection selection{
      .columns = state.definition.columns, .keep = count_and_keep_one, .dormant = true};
  ForEachBatch(
      context, Scan(table, state, selection, "checking rows"), [&](int worker, const Batch& rows) {
        const std::vector<KeyHash> keys = state.definition.HashKeysOf(ValuesOf(*rows));
        const std::vector<uint64_t> fingerprints = state.definition.Fingerprints(ValuesOf(*rows));
        std::vector<RowHashCheck> said;
        for (const RowInterval& interval : IntervalsOf(*rows)) {
          said.emplace_back(interval.row, true, keys[said.size()], fingerprints[said.size()]);
        }
        row_hashes.Add(worker, said);
      });
  row_hashes.Seal();
  CompareRowHashes(context, row_hashes);
  if (folded.digest != stored.digest) {
    Fail("the ", stored.versions.load(), " versions in rows/ and ends/ are not the ",
         folded.versions.load(), " that follow from statements/");
  }
  if (folded.versions != state.versions || folded.open != state.open_versions) {
    Fail(CommitLog::EntryName(state.commit()), " counts other versions than the table has");
  }
}

// Without its boundary, a log that lacks entries would let a stalled writer take their names.
void CheckBoundary(FileTree& storage, const TableState& newest) {
  const int64_t boundary = newest.boundary();
  if (boundary > 0 && !storage.Stat(LogEntryName(boundary - 1)) && ReadBoundary(storage) < boundary)
    Fail(storage.Locate(kBoundaryFolder), " has lost a file; run vacuum, which writes it again");
}

VerifyResult VerifyOnce(const TableHandle& table, int64_t commit) {
  FileTree& storage = *table.storage;
  VerifyResult result{.commit = commit};
  Faults faults(result.faults);
  std::optional<TableState> newest;
  std::map<std::string, FileRef> files;
  const auto is_known = [&](const Archive& archive) { return files.contains(archive.name); };
  int64_t boundary = ReadBoundary(storage);
  for (int64_t number = commit; number >= boundary; --number) {
    table.context.Report("checking the log", commit - number, commit - boundary + 1);
    faults.Try([&] {
      TableState state = CommitLog(storage).BareEntry(number);
      if (!newest) {
        newest = state;
        boundary = std::max(boundary, state.boundary());
        for (const FileRef& file : state.summaries) files.emplace(file.name, file);
      }
      if (number < newest->horizon) return;
      std::erase_if(state.archives, is_known);
      std::erase_if(state.rows_archives, is_known);
      // An archive that cannot be read must still be named.
      for (const FileRef& file : state.archives) files.emplace(file.name, file);
      for (const FileRef& file : state.rows_archives) files.emplace(file.name, file);
      for (const FileRef& file : FilesOf(storage, state)) files.emplace(file.name, file);
    });
  }
  std::vector<FileRef> list;
  std::set<std::string> names;
  for (const auto& [name, file] : files) {
    list.push_back(file);
    names.insert(name);
  }
  result.files = std::ssize(list) + commit - boundary + 1;
  ForEachParallel(table.context, Counter(std::ssize(list)), [&](int /*worker*/, int64_t i) {
    table.context.Report("checking files", i, std::ssize(list));
    faults.Try([&] { SealedFile(storage, list[i], Access::kBulk).CheckBody(); });
  });
  if (!newest || !result.faults.empty()) return result;
  result.versions = newest->versions;
  faults.Try([&] { CheckBoundary(storage, *newest); });
  faults.Try([&] { CheckContent(table, table.log().Entry(commit)); });
  faults.Try([&] {
    for (const std::string& name : FilesBeside(storage, names)) {
      if (CommitOfEntry(name)) continue;
      result.notices.push_back(
          Cat("no commit names ", EscapeControls(name),
              ": it is of a running or killed command, of a commit that vacuum "
              "let go, or of a newest log entry that was deleted"));
    }
  });
  return result;
}

}  // namespace

VerifyResult Verify(const TableHandle& table) {
  while (true) {
    // The listing also finds entries beyond several that are lost.
    const int64_t commit =
        std::max(table.log().HeadNumber(), ListNewestEntry(*table.storage).value_or(0));
    const auto before = Guard([&] { return table.log().BareEntry(commit); });
    VerifyResult result = VerifyOnce(table, commit);
    // What vacuum took meanwhile is no fault.
    if (commit < ReadBoundary(*table.storage)) continue;
    if (result.faults.empty() || !before.ok()) return result;
    if (table.log().BareEntry(table.log().HeadNumber()).horizon == before->horizon) return result;
  }
}

}  // namespace zipchain
