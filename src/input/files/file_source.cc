#include "input/files/file_source.h"

#include <arrow/io/interfaces.h>

#include <filesystem>

#include "base/error.h"
#include "hashing/hashing.h"
#include "input/files/partition_columns.h"
#include "input/formats.h"
#include "values/natural_order.h"

namespace zipchain {
namespace {

// Opens the files of one input in turn.
class FileOpener {
 public:
  FileOpener(const Context& context, const Input& input, const TableHints& hints)
      : room_(context.memory().kept_stream()), reading_{context, input, hints, room_} {}

  void AddPath(const std::string& path) {
    if (opened_.name.empty()) opened_.name = path == "-" ? "standard input" : EscapeControls(path);
    const std::string prefix = PartitionNameOf(reading_.input) + "=";
    std::optional<std::string> first_day;
    for (const ListedFile& listed : ListInput(reading_.context, path, reading_.hints.is_changes)) {
      // A message about its content would show its passwords.
      if (std::error_code none;
          std::filesystem::equivalent(listed.bytes.name, reading_.input.connector_config, none))
        continue;
      listed_.push_back(listed);
      if (Unwrap(listed.bytes.open()->GetSize()) == 0) continue;
      const std::string day = AddFile(path, listed).day;
      if (!first_day) first_day = day;
      if (day == first_day) continue;
      opened_.spans_days = Cat(EscapeControls(path), " spans several days, such as ",
                               Quoted(prefix + *first_day), " and ", Quoted(prefix + day),
                               "; apply one of its folders, or load them all with backfill");
    }
  }

  OpenedUnits Finish() {
    std::vector<std::string> formats;
    for (const auto& [name, reader] : readers_) formats.push_back(name);
    if (!reading_.input.format.empty()) formats.push_back(reading_.input.format);
    if (!formats.empty()) RequireOptionsTaken(reading_.input, formats);
    for (const auto& [name, reader] : readers_) {
      if (reader.conclude) reader.conclude(opened_);
    }
    opened_.require_unchanged = std::bind_front(RequireUnchanged, std::move(listed_));
    return std::move(opened_);
  }

 private:
  const InputUnit& AddFile(const std::string& path, const ListedFile& listed) {
    const PartitionColumns folders(reading_.input, reading_.hints, path, listed);
    const InputFormat& format = FormatOf(listed.bytes, reading_.input);
    if (!readers_.contains(format.name)) readers_[format.name] = format.reader(reading_);
    InputUnit& file =
        opened_.units.emplace_back(readers_[format.name].open(listed.bytes, folders.hints()));
    file.format = format.name;
    file.is_feed = format.is_feed;
    file.day = folders.day();
    folders.AddTo(file);
    return file;
  }

  int64_t room_;
  FileReading reading_;
  std::map<std::string, FormatReader> readers_;
  std::vector<ListedFile> listed_;
  OpenedUnits opened_;
};

class FileSource final : public Source {
 public:
  FileSource(Context context, Input input)
      : context_(std::move(context)), input_(std::move(input)) {}

  SourceTraits traits() const override { return TraitsOfFormat(input_); }

  OpenedUnits Open(const TableHints& hints, bool /*once*/) override {
    FileOpener opener(context_, input_, hints);
    // A shell gives the matches of a pattern in the order of text, in which -10 is before -9.
    std::vector<std::string> paths = input_.paths;
    if (std::ranges::is_sorted(paths)) std::ranges::sort(paths, IsNaturallyLess);
    for (const std::string& path : paths) opener.AddPath(path);
    return opener.Finish();
  }

  std::optional<uint64_t> Fingerprint() const override {
    uint64_t fingerprint = 0;
    for (const std::string& path : input_.paths) {
      if (path == "-" || OpenFileTree(path)->Stat("").value_or(FileInfo()).is_pipe)
        return std::nullopt;
      for (const ListedFile& file : ListInput(context_, path))
        fingerprint = Combine(fingerprint, file.fingerprint);
    }
    return fingerprint | 1;  // a load stores 0 for none
  }

  void RequireSuccess() const override {
    for (const std::string& path : input_.paths) RequireSuccessIn(path);
  }

 private:
  Context context_;
  Input input_;
};

}  // namespace

std::unique_ptr<Source> OpenFileSource(const Context& context, const Input& input) {
  return std::make_unique<FileSource>(context, input);
}

}  // namespace zipchain
