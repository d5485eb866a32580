// The files in ledger/ that hold the older loads and rows files.
//
// An archive of loads is cut into pages, so that a question about one date or one load parses a few
// lines, however many the archive has:
//
//   body      page 0 | page 1 | ...      each is a ledger as JSON, and the loads are by rank
//   trailer   an ArchivePage for each
//
// An archive of rows files is one such JSON text. So is one of formats 1 and 2, which has both
// lists.
#pragma once

#include <span>

#include "storage/staged_files.h"
#include "table/log/state.h"

namespace zipchain {

// What can be told of some loads without reading them. It is stored as these nine words.
struct ArchivePage {
  int64_t begin = 0;  // these two are offsets in the body
  int64_t end = 0;
  Bounds<Instant> dates;
  Bounds<int64_t> ids;
  Instant last_snapshot = kMinInstant;  // the date of the latest
  Instant last_instant = kMinInstant;   // of any statement
  // Is 1 if every id in `ids` is an amendment of the one date, so that its rank is known.
  int64_t only_amendments = 0;
};

// Describes a whole archive of loads as if it were one page.
ArchivePage AsOnePage(const Archive& archive);

class ArchiveReader {
 public:
  ArchiveReader(FileTree& storage, const Archive& archive);

  const std::vector<ArchivePage>& pages() const { return pages_; }
  Ledger Read(const ArchivePage& page) const;

 private:
  SealedFile file_;
  std::vector<ArchivePage> pages_;
};

// `loads` are by rank.
Archive WriteLoadsArchive(std::span<const Load> loads, int64_t page_lines,
                          const UnknownFields& unknown, StagedFiles& staging);
Archive WriteRowsArchive(std::vector<RowsFile> files, StagedFiles& staging);

}  // namespace zipchain
