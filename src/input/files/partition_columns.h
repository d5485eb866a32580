// What the NAME=VALUE folders above a file mean. The date's gives its day. Another is a column
// where the table names it and the file lacks it. For the rest, see TableHints::OtherFolders.
#pragma once

#include "input/files/listing.h"

namespace zipchain {

class PartitionColumns {
 public:
  // `path` is the input's own, whose folders may be columns too.
  PartitionColumns(const Input& input, const TableHints& hints, const std::string& path,
                   const ListedFile& file);

  const std::string& day() const { return day_; }
  // Without the parts of the key that a header need not have.
  const TableHints& hints() const { return hints_; }

  void AddTo(InputUnit& file) const;

 private:
  TableHints hints_;
  std::string day_;
  std::vector<PartitionFolder> named_;  // the innermost first
  std::vector<PartitionFolder> others_;
};

}  // namespace zipchain
