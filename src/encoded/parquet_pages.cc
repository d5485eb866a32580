#include "encoded/parquet_pages.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include <algorithm>

#include "base/error.h"
#include "base/memory_plan.h"
#include "encoded/parquet_runs.h"
#include "values/plain_values.h"

namespace zipchain {
namespace {

// A page, and the wanted rows that it holds. A dictionary has no rows.
struct WantedPage {
  int64_t offset = 0;
  int64_t end = 0;
  int64_t first_row = 0;
  int64_t end_row = 0;
  std::span<const int32_t> rows;
};

Bytes ReadExactly(arrow::io::RandomAccessFile& file, int64_t offset, int64_t size) {
  const int64_t file_size = Unwrap(file.GetSize());
  if (offset < 0 || size <= 0 || size > file_size || offset > file_size - size)
    Malformed("an offset index points beyond its file");
  return Unwrap(file.ReadAt(offset, size));
}

std::vector<WantedPage> PagesOf(arrow::io::RandomAccessFile& file,
                                const parquet::ColumnChunkMetaData& chunk,
                                std::span<const int32_t> rows) {
  const parquet::IndexLocation place = chunk.GetOffsetIndexLocation().value();
  const Bytes bytes = ReadExactly(file, place.offset, place.length);
  const auto index = parquet::OffsetIndex::Make(bytes->data(), bytes->size(),
                                                parquet::default_reader_properties());
  const std::vector<parquet::PageLocation>& all = index->page_locations();
  std::vector<WantedPage> pages;
  if (chunk.has_dictionary_page())
    pages.push_back({chunk.dictionary_page_offset(), chunk.data_page_offset()});
  for (size_t i = 0; i < all.size() && !rows.empty(); ++i) {
    const int64_t end_row = i + 1 < all.size() ? all[i + 1].first_row_index : chunk.num_values();
    const size_t count = std::ranges::lower_bound(rows, end_row) - rows.begin();
    if (count == 0) continue;
    if (rows[0] < all[i].first_row_index || all[i].first_row_index < 0 ||
        all[i].offset > INT64_MAX - INT32_MAX || all[i].offset < 0)
      Malformed("an offset index is out of order");
    pages.push_back({all[i].offset, all[i].offset + all[i].compressed_page_size,
                     all[i].first_row_index, end_row, rows.first(count)});
    rows = rows.subspan(count);
  }
  if (!rows.empty()) Malformed("a column has fewer values than rows");
  for (int64_t end = 0; const WantedPage& page : pages) {
    if (page.offset < std::exchange(end, page.end) || page.end <= page.offset)
      Malformed("an offset index is out of order");
  }
  return pages;
}

// Collects the wanted values of one page after another.
class PagePicker {
 public:
  PagePicker(const parquet::ColumnDescriptor& leaf, Type type)
      : leaf_(leaf),
        type_(std::move(type)),
        is_text_(leaf.physical_type() == parquet::Type::BYTE_ARRAY),
        is_boolean_(leaf.physical_type() == parquet::Type::BOOLEAN),
        stored_width_(parquet::GetTypeByteSize(leaf.physical_type())),
        width_(is_boolean_ ? 1 : type_->byte_width()) {
    const bool is_number = (stored_width_ == 4 || stored_width_ == 8) && width_ > 0 &&
                           std::cmp_less_equal(width_, sizeof(Int128));
    if (leaf.max_repetition_level() > 0 || leaf.max_definition_level() > 1 ||
        !(is_text_ ? arrow::is_binary_like(type_->id()) : is_boolean_ || is_number))
      Malformed("a column of this type has no offset index");
  }

  void TakeDictionary(const parquet::DictionaryPage& page) {
    if (is_boolean_) Malformed("booleans have no dictionary");
    dictionary_ = CopyPadded(page.data(), page.size());
    ByteCursor bytes(dictionary_->data(), page.size());
    for (int32_t i = 0; is_text_ && i < page.num_values(); ++i)
      texts_of_dictionary_.push_back(bytes.TakeCounted());
  }

  void TakeRows(const parquet::DataPageV1& page, bool is_zstd, const WantedPage& wanted) {
    if (page.num_values() != wanted.end_row - wanted.first_row)
      Malformed("a page has other rows than its offset index says");
    int64_t size = is_zstd ? page.uncompressed_size() : page.size();
    if (!page_ || page_->size() < size) page_ = AllocatePadded(size);
    if (is_zstd) {
      size = DecompressZstd(page.data(), page.size(), page_->mutable_data(), size);
    } else {
      std::copy_n(page.data(), size, page_->mutable_data());
    }
    ByteCursor bytes(page_->data(), size);
    FindValues(bytes, wanted);
    if (values_.empty()) return;
    switch (page.encoding()) {
      case parquet::Encoding::RLE_DICTIONARY:
        return TakeEntries(bytes);
      case parquet::Encoding::DELTA_BINARY_PACKED:
        return TakeDeltas(bytes);
      case parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY:
        return TakeTexts(bytes);
      case parquet::Encoding::PLAIN:
        return TakePlain(bytes);
      default:
        Malformed("a page has an encoding that its column does not declare");
    }
  }

  Array Finish() {
    const size_t rows = valid_.size();
    const int64_t nulls = std::ranges::count(valid_, 0);
    arrow::BufferVector buffers = {nulls > 0 ? BitmapOf(valid_) : nullptr};
    if (is_text_) {
      std::vector<int32_t> ends(rows + 1);
      for (size_t row = 0, value = 0; row < rows; ++row)
        ends[row + 1] = valid_[row] != 0 ? static_cast<int32_t>(numbers_[value++]) : ends[row];
      buffers.push_back(arrow::Buffer::FromVector(std::move(ends)));
    } else {
      bytes_.resize(rows * width_);
      for (size_t row = 0, value = 0; row < rows; ++row) {
        const Int128 number = valid_[row] != 0 ? numbers_[value++] : 0;
        std::memcpy(&bytes_[row * width_], &number, width_);
      }
    }
    buffers.push_back(is_boolean_ ? BitmapOf(bytes_)
                                  : CopyPadded(bytes_.data(), std::ssize(bytes_)));
    return arrow::MakeArray(arrow::ArrayData::Make(type_, std::ssize(valid_), buffers, nulls));
  }

 private:
  // Takes the page's levels, and notes which of its values the wanted rows have.
  void FindValues(ByteCursor& bytes, const WantedPage& wanted) {
    values_.clear();
    const bool is_optional = leaf_.max_definition_level() > 0;
    const uint32_t length = is_optional ? LoadAs<uint32_t>(bytes.Take(sizeof length)) : 0;
    HybridRuns levels(ByteCursor(bytes.Take(length), length), 1);
    const auto count_values = [&](int64_t rows) { return is_optional ? levels.Skip(rows) : rows; };
    int64_t next_row = wanted.first_row;
    int64_t count = 0;
    bool is_valid = false;
    for (const int32_t row : wanted.rows) {
      if (row >= next_row) {
        count += count_values(row - std::exchange(next_row, row + 1));
        is_valid = count_values(1) == 1;
        count += is_valid ? 1 : 0;
      }
      valid_.push_back(is_valid ? 1 : 0);
      if (is_valid) values_.push_back(count - 1);
    }
  }

  void AddText(std::string_view text) {
    if (bytes_.size() + text.size() > INT32_MAX)
      Fail("a batch of rows holds over 2 GB of text in one column");
    bytes_.insert(bytes_.end(), text.begin(), text.end());
    numbers_.push_back(std::ssize(bytes_));
  }

  void AddPlainNumber(ByteCursor numbers, int64_t index) {
    numbers.Take(index * stored_width_);
    const uint8_t* at = numbers.Take(stored_width_);
    numbers_.push_back(stored_width_ == 4 ? LoadAs<int32_t>(at) : LoadAs<int64_t>(at));
  }

  void TakePlain(ByteCursor bytes) {
    if (is_text_) Malformed("plain texts have no offset index");
    const uint8_t* bits = is_boolean_ ? bytes.Take((values_.back() / 8) + 1) : nullptr;
    for (const int64_t value : values_) {
      is_boolean_ ? numbers_.push_back(int64_t{arrow::bit_util::GetBit(bits, value)})
                  : AddPlainNumber(bytes, value);
    }
  }

  void TakeEntries(ByteCursor bytes) {
    if (!dictionary_) Malformed("a value is not in its dictionary");
    const int width = *bytes.Take(1);
    HybridRuns entries(bytes, width);
    uint32_t entry = 0;
    for (int64_t next = 0; const int64_t value : values_) {
      if (value >= next) {
        entries.Skip(value - std::exchange(next, value + 1));
        entries.Read(1, &entry);
      }
      if (is_text_ && entry >= texts_of_dictionary_.size())
        Malformed("a value is not in its dictionary");
      is_text_ ? AddText(texts_of_dictionary_[entry])
               : AddPlainNumber(ByteCursor(dictionary_->data(), dictionary_->size()), entry);
    }
  }

  // Decodes as far as the last wanted value.
  void DecodeDeltas(ByteCursor bytes) {
    const int64_t count = values_.back() + 1;
    if (std::ssize(decoded_) < count) decoded_.resize(count);
    DeltaRuns(bytes).Read(count, decoded_.data());
  }

  void TakeDeltas(ByteCursor bytes) {
    if (is_text_ || is_boolean_) Malformed("only integers have deltas");
    DecodeDeltas(bytes);
    for (const int64_t value : values_)
      numbers_.push_back(stored_width_ == 4 ? static_cast<int32_t>(decoded_[value])
                                            : decoded_[value]);
  }

  void TakeTexts(ByteCursor bytes) {
    if (!is_text_) Malformed("only texts have lengths");
    DecodeDeltas(bytes);
    ByteCursor texts = DeltaRuns(bytes).Following();
    std::string_view text;
    for (int64_t next = 0; const int64_t value : values_) {
      if (value >= next) {
        uint64_t passed = 0;
        for (int64_t i = next; i < value; ++i) passed += static_cast<uint64_t>(decoded_[i]);
        texts.Take(passed);
        const auto size = static_cast<uint64_t>(decoded_[value]);
        text = {reinterpret_cast<const char*>(texts.Take(size)), size};
        next = value + 1;
      }
      AddText(text);
    }
  }

  const parquet::ColumnDescriptor& leaf_;
  Type type_;
  bool is_text_;
  bool is_boolean_;
  int stored_width_;
  int width_;
  Bytes dictionary_;
  std::vector<std::string_view> texts_of_dictionary_;

  // These are of the page at hand.
  Bytes page_;
  std::vector<int64_t> values_;  // the wanted ones, by their places among those that are not NULL
  std::vector<int64_t> decoded_;

  // These are of all the wanted rows so far.
  std::vector<uint8_t> valid_;
  std::vector<int64_t> numbers_;  // for each that is not NULL, its bits or where its text ends
  std::vector<uint8_t> bytes_;
};

}  // namespace

Array PickFromPages(arrow::io::RandomAccessFile& file, const parquet::ColumnChunkMetaData& chunk,
                    const parquet::ColumnDescriptor& leaf, const Type& type,
                    std::span<const int32_t> rows, int64_t gap) {
  PagePicker picker(leaf, type);
  const std::vector<WantedPage> pages = PagesOf(file, chunk, rows);
  for (size_t first = 0, end = 0; first < pages.size(); first = end) {
    const int64_t start = pages[first].offset;
    for (++end; end < pages.size() && pages[end].offset - pages[end - 1].end <= gap &&
                pages[end].end - start <= MemoryPlan::kLargestBatch / 8;)
      ++end;
    const auto stream = std::make_shared<arrow::io::BufferReader>(
        ReadExactly(file, start, pages[end - 1].end - start));
    for (const WantedPage& wanted : std::span(pages).subspan(first, end - first)) {
      const bool is_dictionary = wanted.rows.empty();
      // The picker decompresses such a page itself, and so the reader is told that it is plain.
      const bool is_zstd = !is_dictionary && chunk.compression() == arrow::Compression::ZSTD;
      Check(stream->Seek(wanted.offset - start));
      const auto reader = parquet::PageReader::Open(
          stream, chunk.num_values(),
          is_zstd ? arrow::Compression::UNCOMPRESSED : chunk.compression(),
          parquet::default_reader_properties(), leaf);
      const std::shared_ptr<parquet::Page> page = reader->NextPage();
      if (!page || page->type() != (is_dictionary ? parquet::PageType::DICTIONARY_PAGE
                                                  : parquet::PageType::DATA_PAGE))
        Malformed("an offset index points to no page");
      is_dictionary
          ? picker.TakeDictionary(static_cast<const parquet::DictionaryPage&>(*page))
          : picker.TakeRows(static_cast<const parquet::DataPageV1&>(*page), is_zstd, wanted);
    }
  }
  return picker.Finish();
}

}  // namespace zipchain
