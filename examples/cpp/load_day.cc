// load_day TABLE FILE DATE: loads a day of changes, and prints the open versions.
#include <zipchain/output.h>
#include <zipchain/table.h>

#include <iostream>

namespace {

arrow::Status LoadDay(const std::string& location, const std::string& file,
                      const std::string& date) {
  ARROW_ASSIGN_OR_RAISE(const auto table, zipchain::Table::Open(location));
  ARROW_ASSIGN_OR_RAISE(const auto result, table.Apply({.paths = {file}}, date, {}));
  std::cout << result.counts.opened << " opened\n";
  ARROW_ASSIGN_OR_RAISE(const auto rows, table.Read({.current = true, .sort = true}));
  return zipchain::Write(*rows, {.format = "csv"}).status();
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) {
    std::cerr << "usage: load_day TABLE FILE DATE\n";
    return 2;
  }
  const arrow::Status status = LoadDay(words[1], words[2], words[3]);
  if (status.ok()) return 0;
  std::cerr << status.message() << "\n";
  return static_cast<int>(zipchain::KindOf(status));
}
