#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/context.h"
#include "base/error.h"
#include "hashing/hashing.h"
#include "remote/http.h"
#include "remote/remote.h"
#include "storage/local.h"
#include "storage/owned_files.h"

namespace zipchain {
namespace {

constexpr std::string_view kEnding = ".cached";

std::string CacheFolder() {
  if (std::string own = GetEnv({"ZIPCHAIN_CACHE_DIR"}); !own.empty()) return own;
  const std::string base = GetEnv({"XDG_CACHE_HOME"});
  return Child(base.empty() ? Child(GetEnv({"HOME"}), ".cache") : base, "zipchain");
}

int64_t Capacity() {
  constexpr int64_t kDefaultMegabytes = 40'000;  // the index of a billion keys
  const std::string text = GetEnv({"ZIPCHAIN_CACHE_MB"});
  const int64_t megabytes = text.empty() ? kDefaultMegabytes : ParseInteger(text).value_or(-1);
  if (megabytes < 0 || megabytes > INT32_MAX)
    WrongCall("ZIPCHAIN_CACHE_MB must be a number of megabytes");
  return megabytes << 20;
}

// The folder may be one that the user keeps other files in.
bool IsCopy(const std::string& name) {
  return name.size() == (2 * kHexDigits) + kEnding.size() && name.ends_with(kEnding) &&
         StartsWithHex(name, 2 * kHexDigits, '.');
}

// Whoever has a removed copy open can still read it.
void Evict(OwnedFiles& cache, int64_t capacity) {
  std::vector<std::pair<FileInfo, std::string>> files;
  for (const std::string& name : cache.List("")) {
    if (const auto info = IsCopy(name) ? cache.Stat(name) : std::nullopt)
      files.emplace_back(*info, name);
  }
  std::ranges::sort(files, std::greater(), [](const auto& file) { return file.first.modified; });
  std::set<std::string> evicted;
  for (const auto& [info, name] : files) {
    capacity -= info.bytes;
    if (capacity < 0) evicted.insert(name);
  }
  cache.Sweep("", [&](const std::string& name) { return !evicted.contains(name); });
}

}  // namespace

InputBytes OpenCached(FileTree& storage, const std::string& name, Access access) {
  const int64_t capacity = Capacity();
  OwnedFiles cache(OpenLocal(CacheFolder()), IsCopy);
  const std::string copy = Cat(Hex(HashBytes(storage.Locate(name))), Hex(HashBytes(name)), kEnding);
  if (auto kept = Guard([&] { return cache.Open(copy, Access::kBulk); }); kept.ok()) {
    utimensat(AT_FDCWD, cache.Locate(copy).c_str(), nullptr, 0);
    return *kept;
  }
  if (access == Access::kFew) return storage.Open(name, Access::kBulk);
  const std::string content = storage.Read(name);
  // A cache that cannot be written costs time, and nothing else.
  BestEffort([&] {
    cache.Replace(copy, Cat(Hex(RandomBits()), Hex(RandomBits()), kEnding),
                  [&](const OutputBytes& out) { Check(out->Write(content)); });
    Evict(cache, capacity);
  });
  if (auto kept = Guard([&] { return cache.Open(copy, Access::kBulk); }); kept.ok()) return *kept;
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(content));
}

}  // namespace zipchain
