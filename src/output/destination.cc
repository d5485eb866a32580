#include "output/destination.h"

#include <arrow/io/stdio.h>
#include <arrow/record_batch.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "base/error.h"
#include "output/file_writer.h"
#include "storage/owned_files.h"
#include "values/sizes.h"

namespace zipchain {
namespace {

FileType FileTypeOf(const Output& output, bool to_file) {
  std::string word = Lower(output.format);
  if (word.empty() && !to_file) return FileType::kCsv;
  if (word.empty()) word = Lower(output.path.substr(output.path.rfind('.') + 1));
  if (word == "json" || word == "ndjson") return FileType::kJsonLines;
  if (output.format.empty() && !FindName(OutputFormatNames(), word))
    WrongCall("the ending of ", Quoted(output.path),
              " names no format; add --format csv, jsonl, parquet or orc");
  return static_cast<FileType>(RequireChoice(OutputFormatNames(), word, "--format"));
}

// Calls write(out) so that the file at `given` appears whole or not at all.
void WriteWhole(const std::string& given, const OwnedFiles::Writer& write) {
  const bool is_stream = given.starts_with("/dev/std") || given.starts_with("/dev/fd/");
  // A link is followed, so that the old rows do not stay behind in its target.
  const bool is_link =
      !is_stream && std::filesystem::is_symlink(given) && std::filesystem::is_regular_file(given);
  const std::string path = is_link ? std::filesystem::canonical(given).string() : given;
  const size_t name_at = path.rfind('/') + 1;
  const std::string name = path.substr(name_at);
  const std::string draft = Cat(".", Hex(RandomBits()), ".partial");
  // By naming the file, the user has handed it over.
  OwnedFiles folder(OpenFileTree(name_at == 0 ? "." : path.substr(0, name_at)),
                    [&](const std::string& file) { return file == name || file == draft; });
  const auto existing = folder.Stat(name);
  if (existing && existing->is_folder) WrongCall(Quoted(path), " is a folder; name a file");
  // A pipe or a device is written to, not replaced.
  if (!existing || !(existing->is_pipe || is_stream)) return folder.Replace(name, draft, write);
  const OutputBytes out = folder.Create(name);
  write(out);
  Check(out->Close());
}

}  // namespace

std::vector<std::string> OutputFormatNames() {
  // Only a publish writes Hive's text.
  std::vector<std::string> names = kFileTypeWords.all();
  names.resize(static_cast<size_t>(FileType::kHiveText));
  return names;
}

void WriteText(const std::string& path, std::string_view text) {
  WriteWhole(path, [&](const OutputBytes& out) { Check(out->Write(text)); });
}

int64_t WriteStream(const Context& context, const RowStream& stream, const Output& output) {
  const bool to_file = !output.path.empty() && output.path != "-";
  const FileFormat format{.type = FileTypeOf(output, to_file),
                          .escape_formulas = output.escape_formulas,
                          .for_terminal = !to_file && isatty(STDOUT_FILENO) == 1};
  if (format.for_terminal && (format.type == FileType::kParquet || format.type == FileType::kOrc)) {
    WrongCall(kFileTypeWords[format.type], " is not for a terminal; name a file with -o");
  }
  int64_t count = 0;
  const auto write = [&](const OutputBytes& out) {
    const auto writer = OpenWriter(context, out, stream.schema, format);
    Pipeline batches(context, stream.tasks);
    while (const auto rows = batches.Next()) {
      if (!*rows) continue;
      for (Batch rest = *rows; rest->num_rows() > 0;) {
        const Batch first = FirstBytes(rest, context.memory().batch());
        writer->Add(first);
        rest = rest->Slice(first->num_rows());
      }
      count += (*rows)->num_rows();
      if (!to_file && !std::cout) break;
    }
    writer->Finish();
  };
  if (to_file) {
    WriteWhole(output.path, write);
  } else {
    write(std::make_shared<arrow::io::StdoutStream>());
    if (!std::cout.flush()) Fail("cannot write to standard output");
  }
  return count;
}

}  // namespace zipchain
