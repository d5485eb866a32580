#include "table/log/archive.h"

#include <algorithm>
#include <cstring>

#include "base/check.h"
#include "base/error.h"

namespace zipchain {
namespace {

constexpr int64_t kArchiveBlock = int64_t{1} << 14;
static_assert(sizeof(ArchivePage) == 9 * sizeof(int64_t));

ArchivePage PageOf(std::span<const Load> loads) {
  ArchivePage page;
  for (const Load& load : loads) {
    page.dates.Include(load.date);
    page.ids.Include(load.id);
    if (load.snapshot) page.last_snapshot = load.date;
    page.last_instant = std::max(page.last_instant, load.instants.most);
  }
  const auto is_amendment = [](const Load& load) { return load.amendment && load.name.empty(); };
  page.only_amendments = int64_t{page.dates.least == page.dates.most &&
                                 page.ids.most - page.ids.least + 1 == std::ssize(loads) &&
                                 std::ranges::all_of(loads, is_amendment)};
  return page;
}

}  // namespace

ArchivePage AsOnePage(const Archive& archive) {
  return {.end = archive.body,
          .dates = archive.dates,
          .ids = archive.is_paged() ? archive.ids : Bounds<int64_t>{0, INT64_MAX},
          .last_snapshot = archive.last_snapshot,
          .last_instant = archive.last_instant.value_or(kOpenEnd)};
}

ArchiveReader::ArchiveReader(FileTree& storage, const Archive& archive)
    : file_(storage, archive, Access::kBulk), pages_{AsOnePage(archive)} {
  const std::string_view trailer = file_.trailer();
  if (trailer.empty()) return;
  if (trailer.size() % sizeof(ArchivePage) != 0) file_.Damaged("its list of pages is cut");
  pages_.resize(trailer.size() / sizeof(ArchivePage));
  std::memcpy(pages_.data(), trailer.data(), trailer.size());
}

Ledger ArchiveReader::Read(const ArchivePage& page) const {
  return DecodeLedger(file_.ReadBytes(page.begin, page.end));
}

Archive WriteLoadsArchive(std::span<const Load> loads, int64_t page_lines,
                          const UnknownFields& unknown, StagedFiles& staging) {
  Invariant(!loads.empty(), "an archive of loads has some");
  DebugCheckSorted(loads, &Load::rank);
  SealedWriter file(staging.storage(), staging.NewName("ledger", ".loads"), kArchiveBlock);
  std::vector<ArchivePage> pages;
  for (std::span rest = loads; !rest.empty();) {
    const auto some = rest.first(std::min<size_t>(rest.size(), page_lines));
    rest = rest.subspan(some.size());
    const std::string text = EncodeLedger({.loads = {some.begin(), some.end()},
                                           .unknown = pages.empty() ? unknown : UnknownFields()});
    ArchivePage& page = pages.emplace_back(PageOf(some));
    page.begin = Unwrap(file.Tell());
    page.end = page.begin + std::ssize(text);
    Check(file.Write(text.data(), std::ssize(text)));
  }
  file.EndBody();
  Check(file.Write(pages.data(), std::ssize(std::as_bytes(std::span(pages)))));
  const ArchivePage all = PageOf(loads);
  return {file.Finish(),     std::ssize(loads), all.dates,
          all.last_snapshot, all.ids,           all.last_instant};
}

Archive WriteRowsArchive(std::vector<RowsFile> files, StagedFiles& staging) {
  const int64_t lines = std::ssize(files);
  return {WriteSealedText(staging.storage(), staging.NewName("ledger", ".files"),
                          EncodeLedger({.rows = std::move(files)})),
          lines};
}

}  // namespace zipchain
