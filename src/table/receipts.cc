#include "table/receipts.h"

#include "base/error.h"

namespace zipchain {
namespace {

constexpr const char* kReceiptsFolder = "receipts";

}  // namespace

std::string PathOfReceipt(const std::string& name) {
  return Child(kReceiptsFolder, name + ".json");
}

Json ReadReceipt(FileTree& table, const std::string& name) {
  if (!table.Stat(PathOfReceipt(name))) return Json::object();
  Json receipt = Json::parse(table.Read(PathOfReceipt(name)), nullptr, /*allow_exceptions=*/false);
  return receipt.is_object() ? receipt : Json::object();
}

std::vector<std::string> ReceiptNames(FileTree& table) {
  std::vector<std::string> names = table.List(kReceiptsFolder);
  for (std::string& name : names) name = name.substr(0, name.rfind('.'));
  return names;
}

void WriteReceipt(FileTree& table, const std::string& name, const Json& receipt) {
  BestEffort([&] {
    if (ReadReceipt(table, name) == receipt) return;
    if (receipt.empty()) return table.Remove(PathOfReceipt(name));
    table.Write(PathOfReceipt(name), receipt.dump());
  });
}

}  // namespace zipchain
