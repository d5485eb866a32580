#include "query/long_histories.h"

#include <algorithm>

#include "sort/record_sorter.h"

namespace zipchain {
namespace {

constexpr int64_t kOpenNoteFiles = 64;

struct NotedVersion {
  RowId row = 0;
  Instant start = 0;
  int64_t number : 63 = 0;
  bool is_followed : 1 = false;

  std::pair<RowId, Instant> version() const { return {row, start}; }
};

}  // namespace

LongHistories::LongHistories(const Context& context, const StatementIndex& index,
                             const TimeModel& time_model)
    : scratch_(context), open_(kOpenNoteFiles) {
  RecordSorter<NotedVersion> noted(context, context.memory().side_sort());
  std::vector<std::vector<Version>> buffers(context.threads());
  index.ForEachKey("numbering versions", [&](int worker, std::span<const Statement> of_key) {
    if (!IsLong(context, of_key)) return;
    Fold(of_key, time_model, buffers[worker]);
    for (const Version& version : buffers[worker]) {
      const VersionNote note = NoteOf(buffers[worker], &version);
      const NotedVersion record{version.row, version.start, note.number, note.is_followed};
      noted.Add(worker, {&record, 1});
    }
  });
  noted.Seal();
  for (const SortKeyRange range :
       noted.Ranges(context.memory().side_sort() / int64_t{sizeof(NotedVersion)})) {
    const std::vector<NotedVersion> records = noted.Slice(range);
    if (records.empty()) continue;
    const auto put = [&](int64_t first, int64_t count, uint8_t* at) {
      std::memcpy(at, &records[first], count * sizeof(NotedVersion));
    };
    storage_ = &scratch_.storage();
    files_.push_back(
        {WriteFencedFile(*storage_, scratch_.NewName("", ".notes"), std::ssize(records),
                         sizeof(NotedVersion), context.tuning().block_statements, put),
         SortKeysBetween(records.front().row, records.back().row)});
  }
}

// Folding a key of a few statements for each of them costs less than a look-up.
bool LongHistories::IsLong(const Context& context, std::span<const Statement> of_key) {
  return std::ssize(of_key) > context.tuning().block_statements / 2;
}

void LongHistories::Answer(std::span<const RowInterval> versions, std::vector<size_t>& asked,
                           std::span<VersionNote> notes) const {
  std::vector<uint64_t> rows;
  for (const size_t i : asked) rows.push_back(versions[i].row);
  SortUnique(rows);
  std::vector<NotedVersion> found;
  for (const File& file : files_) {
    const auto first = std::ranges::lower_bound(rows, file.rows.least);
    const auto end = std::upper_bound(first, rows.end(), file.rows.most);
    if (first == end) continue;
    const auto opened = open_.Get(&file, 1, [&] {
      return std::make_shared<FencedFile>(*storage_, file.ref, Access::kBulk, sizeof(NotedVersion));
    });
    opened->Probe<uint64_t>({first, end}, [&](const uint8_t* at) {
      std::memcpy(&found.emplace_back(), at, sizeof(NotedVersion));
    });
  }
  std::ranges::sort(found, {}, &NotedVersion::version);
  std::erase_if(asked, [&](size_t i) {
    const std::pair version(versions[i].row, versions[i].start);
    const auto own = std::ranges::lower_bound(found, version, {}, &NotedVersion::version);
    if (own == found.end() || own->version() != version) return false;
    notes[i] = {own->number, own->is_followed};
    return true;
  });
}

}  // namespace zipchain
