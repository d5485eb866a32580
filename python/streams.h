// Rows into and out of Python, through Arrow's C stream interface, which copies nothing.
#pragma once

#include <mutex>

#include "watch.h"
#include "zipchain/commands.h"

namespace zipchain::python {

// From what __arrow_c_stream__ returns.
Rows ImportStream(const nb::capsule& capsule);

// Takes what __arrow_c_schema__ returns. pyarrow's own dict would lose the keys that repeat.
std::vector<std::pair<std::string, std::string>> MetadataOf(const nb::capsule& capsule);

// The result of a query. The first reader takes the rows at hand, and each later one asks again.
class Query : public std::enable_shared_from_this<Query> {
 public:
  Query(std::shared_ptr<Watch> watch, const Reply& reply);

  Watch& watch() const { return *watch_; }
  const Runtime& runtime() const { return runtime_; }
  arrow::Result<Rows> Take();

  // It takes the rows only when it is first read, since some programs open one just for its schema.
  nb::capsule ExportStream();

  // Raises what stopped the last stream that was exported, as the library's own exception.
  void RaiseFailure();

 private:
  class Reader;

  std::shared_ptr<Watch> watch_;
  std::shared_ptr<arrow::Schema> schema_;
  std::function<arrow::Result<Rows>()> again_;
  Runtime runtime_;
  std::mutex mutex_;
  Rows first_;
  arrow::Status failure_;
};

}  // namespace zipchain::python
