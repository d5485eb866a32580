#include "input/files/listing.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "hashing/hashing.h"
#include "storage/staged_files.h"
#include "values/natural_order.h"

namespace zipchain {
namespace {

constexpr int kDeepestFolder = 32;

FileBytes CopyOfPipe(const Context& context, int descriptor, const std::string& name) {
  const auto scratch = std::make_shared<StagedFiles>(context);
  const std::string copy = scratch->NewName("", ".input");
  const OutputBytes out = scratch->storage().Create(copy);
  std::string buffer(size_t{1} << 18, '\0');
  while (true) {
    context.CheckInterrupt();
    pollfd ready{.fd = descriptor, .events = POLLIN};
    if (poll(&ready, 1, 100) <= 0) continue;
    const ssize_t bytes = read(descriptor, buffer.data(), buffer.size());
    if (bytes == 0) break;
    if (bytes < 0) Fail("cannot read ", name, ": ", std::strerror(errno));
    Check(out->Write(buffer.data(), bytes));
  }
  Check(out->Close());
  return {name, [scratch, copy] { return scratch->storage().Open(copy, Access::kBulk); }};
}

bool IsNumbered(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         name.find_first_not_of("0123456789_v", prefix.size()) == std::string_view::npos;
}

// Their folders hold deleted and superseded rows too.
std::optional<std::string> TableFormatOf(FileTree& storage, const std::string& folder,
                                         const std::string& entry) {
  if (entry == "_delta_log") return "Delta";
  if (entry == ".hoodie") return "Hudi";
  if (entry == "_orc_acid_version" || IsNumbered(entry, "base_") || IsNumbered(entry, "delta_") ||
      IsNumbered(entry, "delete_delta_")) {
    const auto info = storage.Stat(Child(folder, entry));
    if (entry.starts_with('_') || (info && info->is_folder)) return "Hive ACID";
  }
  const auto holds = [&](std::string_view ending) {
    return std::ranges::any_of(storage.List(Child(folder, entry)),
                               [&](const auto& name) { return name.ends_with(ending); });
  };
  if (entry == "metadata" && holds(".metadata.json")) return "Iceberg";
  if (entry == "log" && holds(CommitAsName(0) + ".json")) return "zipchain";
  return std::nullopt;
}

class Walk {
 public:
  Walk(const Context& context, std::string path, bool is_changes)
      : context_(context),
        path_(std::move(path)),
        is_changes_(is_changes),
        storage_(OpenFileTree(path_)) {}

  void Visit(const std::string& name, int depth) {
    context_.CheckInterrupt();
    const bool is_local = path_.find("://") == std::string::npos;
    const std::string full = is_local ? Child(path_, name) : storage_->Locate(name);
    const std::string shown = EscapeControls(full);
    const auto info = storage_->Stat(name);
    if (!info)
      InputMissing("there is no file or folder ", shown,
                   is_changes_ ? "; for a day with no changes, give an empty folder"
                               : "; load it when it has come");
    if (full.ends_with("._COPYING_"))
      InputMissing(shown, " is still being copied; load it when that has ended");
    if (info->is_pipe) {
      const std::unique_ptr<FILE, int (*)(FILE*)> pipe(fopen(full.c_str(), "re"), fclose);
      if (!pipe) Fail("cannot open ", shown, ": ", std::strerror(errno));
      files.push_back({CopyOfPipe(context_, fileno(pipe.get()), shown)});
    } else if (info->is_folder) {
      VisitFolder(name, shown, depth);
    } else if (info->bytes > 0) {
      ListedFile& file = files.emplace_back();
      file.bytes = {shown,
                    [storage = storage_, name] { return storage->Open(name, Access::kBulk); }};
      file.is_in_folder = !name.empty();
      file.folders = PartitionFoldersIn(Parent(name));
      file.fingerprint = Combine(Combine(HashBytes(name), info->bytes), info->modified);
      file.has_changed = [storage = storage_, name, listed = *info] {
        const auto now = storage->Stat(name);
        return !now || now->bytes != listed.bytes || now->modified != listed.modified;
      };
    }
  }

  std::vector<ListedFile> files;

 private:
  void VisitFolder(const std::string& name, const std::string& shown, int depth) {
    if (depth > kDeepestFolder)
      Refuse(shown, " lies deeper than ", kDeepestFolder, " folders; look for a loop of links");
    std::vector<std::string> entries = storage_->List(name);
    std::ranges::sort(entries, IsNaturallyLess);
    for (const std::string& entry : entries) {
      if (entry == "_temporary")
        InputMissing(shown,
                     " holds _temporary, so its job has not ended; load it when that has, or "
                     "remove what a failed job left");
      if (const auto format = TableFormatOf(*storage_, name, entry)) {
        Refuse(shown, " is a ", *format,
               " table, whose files are not plain data; export its rows to ORC or Parquet first");
      }
    }
    for (const std::string& entry : entries) {
      if (!IsHidden(entry)) Visit(Child(name, entry), depth + 1);
    }
  }

  const Context& context_;
  std::string path_;
  bool is_changes_;
  std::shared_ptr<FileTree> storage_;
};

}  // namespace

std::vector<ListedFile> ListInput(const Context& context, const std::string& path,
                                  bool is_changes) {
  if (path == "-") return {{CopyOfPipe(context, STDIN_FILENO, "standard input")}};
  Walk walk(context, path, is_changes);
  walk.Visit("", 0);
  return std::move(walk.files);
}

void RequireUnchanged(const std::vector<ListedFile>& files) {
  for (const ListedFile& file : files) {
    if (file.has_changed())
      Refuse(file.bytes.name,
             " changed while it was being read; load it when its writer has ended");
  }
}

void RequireSuccessIn(const std::string& path) {
  const auto tree = OpenFileTree(path);
  if (path != "-" && tree->Stat("").value_or(FileInfo()).is_folder && !tree->Stat("_SUCCESS"))
    InputMissing(
        EscapeControls(path),
        " has no _SUCCESS, which --require-success waits for; load it when its job has ended");
}

std::optional<PartitionFolder> PartitionFolder::Named(std::string_view folder) {
  const size_t equals = folder.find('=');
  if (equals == std::string_view::npos || equals == 0) return std::nullopt;
  return PartitionFolder{arrow::util::UriUnescape(folder.substr(0, equals)),
                         arrow::util::UriUnescape(folder.substr(equals + 1))};
}

std::vector<PartitionFolder> PartitionFoldersIn(std::string_view path) {
  std::vector<PartitionFolder> folders;
  for (const std::string_view part : Split(path, "/")) {
    if (const auto folder = PartitionFolder::Named(part)) folders.push_back(*folder);
  }
  return folders;
}

std::string PartitionNameOf(const Input& input) {
  return input.partition_name.empty() ? "dt" : input.partition_name;
}

}  // namespace zipchain
