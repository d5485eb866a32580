#include "table/spans.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "hashing/hashing.h"

namespace zipchain {

Batch WithSpans(const std::vector<Column>& columns, std::vector<Array> values,
                std::span<const Span> spans) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  names.insert(names.end(), kSpanColumns.begin(), kSpanColumns.end());
  for (const auto field : {&Span::row, &Span::start, &Span::end}) {
    std::vector<int64_t> numbers(spans.size());
    std::ranges::transform(spans, numbers.begin(), field);
    values.push_back(FromNumbers(std::move(numbers), arrow::int64()));
  }
  return MakeBatch(names, values);
}

std::vector<Span> SpansOf(const arrow::RecordBatch& versions) {
  const auto numbers = [&](int from_end) {
    return versions.column_data(versions.num_columns() - from_end)->GetValues<int64_t>(1);
  };
  const int64_t* rows = numbers(3);
  const int64_t* starts = numbers(2);
  const int64_t* ends = numbers(1);
  std::vector<Span> spans(versions.num_rows());
  for (size_t i = 0; i < spans.size(); ++i) spans[i] = {rows[i], starts[i], ends[i]};
  return spans;
}

std::vector<Array> ValuesOf(const arrow::RecordBatch& versions) {
  return {versions.columns().begin(), versions.columns().end() - kSpanColumns.size()};
}

uint64_t DigestOf(const Span& span) { return Combine(Combine(span.row, span.start), span.end); }

}  // namespace zipchain
