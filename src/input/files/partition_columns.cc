#include "input/files/partition_columns.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "input/formats.h"

namespace zipchain {

PartitionColumns::PartitionColumns(const Input& input, const TableHints& hints,
                                   const std::string& path, const ListedFile& file)
    : hints_(hints) {
  std::vector<PartitionFolder> folders =
      PartitionFoldersIn(file.is_in_folder ? path : Parent(path));
  const size_t of_path = folders.size();
  Append(folders, file.folders);
  for (size_t i = folders.size(); i-- > 0;) {
    const PartitionFolder& folder = folders[i];
    if (SameName(folder.name, PartitionNameOf(input))) {
      if (i >= of_path && day_.empty()) day_ = folder.value;
    } else if (hints.is_named(folder.name)) {
      named_.push_back(folder);
      // A feed needs the names of all key columns, to tell a change of key.
      const InputFormat* format = InputFormatNamed(input.format);
      if (format == nullptr || !format->is_feed)
        std::erase_if(hints_.header, [&](const auto& aliases) {
          return FindName(aliases, folder.name).has_value();
        });
    } else if (i >= of_path) {
      (hints.other_folders == TableHints::OtherFolders::kAdd ? named_ : others_).push_back(folder);
    }
  }
}

void PartitionColumns::AddTo(InputUnit& file) const {
  if (!file.read || file.columns.empty()) return;
  for (const PartitionFolder& folder : named_) {
    if (!file.indices.Add(folder.name, file.columns.size())) continue;
    file.columns.push_back(arrow::field(folder.name, arrow::utf8()));
    MapRows(file, [folder](const Batch& rows) {
      const std::vector<int32_t> picks(rows->num_rows(),
                                       folder.value == kHiveNullPartition ? -1 : 0);
      return Unwrap(rows->AddColumn(rows->num_columns(), folder.name,
                                    Take(FromTexts({folder.value}), picks)));
    });
  }
  for (const PartitionFolder& folder : others_) {
    if (hints_.other_folders != TableHints::OtherFolders::kRefuse || file.indices.Has(folder.name))
      continue;
    const std::string name = EscapeControls(folder.name);
    Refuse(file.name, " lies in the folder ", Quoted(folder.name + "=" + folder.value),
           ", whose value would be lost; ",
           hints_.has_columns
               ? "make it a column with --evolve"
               : "make it a column by altering the table with --type " + name + ":string",
           ", pass it over with alter --drop ", name,
           ", or if such folders are days, give --partition-name ", name);
  }
}

}  // namespace zipchain
