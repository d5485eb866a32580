#include "table/receipts.h"

#include "base/error.h"

namespace zipchain {
namespace {

constexpr const char* kReceiptsFolder = "receipts";

}  // namespace

std::string PathOfReceipt(const std::string& name) {
  return Child(kReceiptsFolder, name + ".json");
}

Json ReadReceipt(FileTree& storage, const std::string& name) {
  if (!storage.Stat(PathOfReceipt(name))) return Json::object();
  Json receipt =
      Json::parse(storage.Read(PathOfReceipt(name)), nullptr, /*allow_exceptions=*/false);
  return receipt.is_object() ? receipt : Json::object();
}

std::vector<std::string> ReceiptNames(FileTree& storage) {
  std::vector<std::string> names = storage.List(kReceiptsFolder);
  for (std::string& name : names) name = name.substr(0, name.rfind('.'));
  return names;
}

void WriteReceipt(FileTree& storage, const std::string& name, const Json& receipt) {
  BestEffort([&] {
    if (ReadReceipt(storage, name) == receipt) return;
    if (receipt.empty()) return storage.Remove(PathOfReceipt(name));
    storage.Write(PathOfReceipt(name), receipt.dump());
  });
}

}  // namespace zipchain
