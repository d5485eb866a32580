#include "storage/small_file.h"

#include <fstream>

#include "base/error.h"
#include "storage/file_tree.h"

namespace zipchain {

std::string ReadSmallFile(const std::string& path) {
  constexpr int64_t kMostBytes = 16 << 20;
  const auto file = OpenFileTree(path);
  std::optional<FileInfo> info = file->Stat("");
  if (!info || info->is_folder) WrongCall("there is no file ", EscapeControls(path));
  std::string piped;
  if (info->is_pipe) {
    piped.resize(kMostBytes + 1);
    info->bytes = std::ifstream(path).read(piped.data(), kMostBytes + 1).gcount();
  }
  if (info->bytes > kMostBytes)
    WrongCall(EscapeControls(path), " has more than the 16 MB that a file of options may have");
  return info->is_pipe ? piped.substr(0, info->bytes) : file->Read("");
}

}  // namespace zipchain
