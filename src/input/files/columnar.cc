#include "input/files/columnar.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "hashing/hashing.h"

namespace zipchain {
namespace {

// Names the file in its errors.
class ColumnOfFile final : public EncodedColumn {
 public:
  ColumnOfFile(std::string file, std::string_view format, std::unique_ptr<EncodedColumn> column)
      : file_(std::move(file)), format_(format), column_(std::move(column)) {}

  bool AddHashes(int64_t first, uint64_t seed, std::span<uint64_t> sums) override {
    return Decoding(file_, format_, [&] { return column_->AddHashes(first, seed, sums); });
  }
  Array Pick(int64_t first, std::span<const int32_t> rows) override {
    return Decoding(file_, format_, [&] { return column_->Pick(first, rows); });
  }

 private:
  std::string file_;
  std::string_view format_;
  std::unique_ptr<EncodedColumn> column_;
};

}  // namespace

Projection::Projection(const InputUnit& file, std::string_view format, const ColumnChoice& choice,
                       const Encoded& encoded) {
  for (int field = 0; field < std::ssize(file.columns); ++field) {
    const std::string& name = file.columns[field]->name();
    const bool is_the_only = fields_.empty() && field + 1 == std::ssize(file.columns);
    if (!choice.needed(name) && !is_the_only) continue;
    const Type stored = is_the_only ? nullptr : choice.hash_as(name);
    if (const Type own = stored ? encoded.type_of(field) : nullptr;
        own && HashesAlike(*own, *stored)) {
      undecoded_.columns.emplace_back(
          name, std::make_shared<ColumnOfFile>(file.name, format, encoded.open(field)));
    } else {
      fields_.push_back(field);
      names_.push_back(name);
    }
  }
}

DecodedRows Projection::Complete(const Batch& rows) {
  if (!rows) return {};
  DecodedRows complete{.rows = MakeBatch(names_, rows->columns()), .undecoded = undecoded_};
  undecoded_.first += rows->num_rows();
  return complete;
}

int64_t BatchRows(const Context& context, int64_t rows, int64_t bytes) {
  const int64_t row_bytes = (bytes / std::max<int64_t>(rows, 1)) + 1;
  return std::clamp<int64_t>(context.memory().batch() / row_bytes, 1,
                             context.tuning().row_group_rows);
}

}  // namespace zipchain
