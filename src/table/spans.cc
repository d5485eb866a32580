#include "table/spans.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/check.h"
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

const Array& ColumnOf(const arrow::RecordBatch& versions, SpanPart part) {
  const int place = PositionOf(part, versions.num_columns());
  Invariant(place >= 0 && versions.column_name(place) == kSpanColumns[static_cast<size_t>(part)],
            "a batch of versions ends with their spans");
  return versions.columns()[place];
}

std::vector<Span> SpansOf(const arrow::RecordBatch& versions) {
  const auto numbers = [&](SpanPart part) {
    return ColumnOf(versions, part)->data()->GetValues<int64_t>(1);
  };
  const int64_t* rows = numbers(SpanPart::kRow);
  const int64_t* starts = numbers(SpanPart::kStart);
  const int64_t* ends = numbers(SpanPart::kEnd);
  std::vector<Span> spans(versions.num_rows());
  for (size_t i = 0; i < spans.size(); ++i) spans[i] = {rows[i], starts[i], ends[i]};
  return spans;
}

std::vector<Array> ValuesOf(const arrow::RecordBatch& versions) {
  return {versions.columns().begin(), versions.columns().end() - kSpanColumns.size()};
}

uint64_t DigestOf(const Span& span) { return Combine(Combine(span.row, span.start), span.end); }

}  // namespace zipchain
