// The formats of input files. To add one, write a file that defines a function like CsvFormat, and
// declare that function in formats.cc and put it in the table there.
#pragma once

#include "input/input_unit.h"
#include "input/source.h"

namespace zipchain {

class RecordDecoder;
struct Records;

// It is called from several threads.
using DecoderMaker = std::function<std::unique_ptr<RecordDecoder>(const Records& records)>;

// What the readers of all the files of one input share.
struct FileReading {
  const Context& context;
  const Input& input;
  const TableHints& hints;
  int64_t& room;  // the bytes of parsed rows that may still be kept in memory
};

// Reads the files of one input that have one format.
struct FormatReader {
  // `hints` are those of the FileReading, without the key columns that the file's folders give.
  std::function<InputUnit(const FileBytes& file, const TableHints& hints)> open;
  // If there is one, it is called after the last file is open. It refuses what only all the files
  // together show, and adds what they tell.
  std::function<void(OpenedUnits& opened)> conclude;
  // Of a format of JSON, for records that come from elsewhere than a file.
  DecoderMaker decoders;
};

struct InputFormat {
  std::string name;  // the word of --input-format
  std::function<FormatReader(const FileReading&)> reader;
  // Tells whether a file is in this format. A format without it must be named.
  std::function<bool(const FileBytes&, const Input&)> detect;
  // Whether a file of this format is read as such even where text was named, as in a Hive table
  // whose partitions differ.
  bool overrules_text = false;
  bool yields_to_binary = false;      // whether such a format may overrule this one
  bool is_feed = false;               // whether its rows carry a FeedNote
  bool deletes_by_tombstone = false;  // whether in a topic that may be a deletion's only sign
  // Those that it heeds of the options which would change values and which some formats ignore.
  std::vector<std::string> takes;
  // A format that is only a convention about columns has this in place of a reader. It is given
  // each unit after that was opened in a format of its own, or as a stream.
  std::function<void(InputUnit& unit)> layer;
};

std::vector<std::string> InputFormatNames();
// Gives null for no name, and throws a wrong call for an unknown one.
const InputFormat* InputFormatNamed(const std::string& name);
const InputFormat& FormatOf(const FileBytes& file, const Input& input);

// Gives the layer of the format that is named, or an empty function.
std::function<void(InputUnit&)> LayerOf(const Input& input);

// Throws a wrong call if an option of the input makes no sense.
void CheckFormatOptions(const Input& input);
// The same if it has an option that would change values, and that none of these formats heeds.
void RequireOptionsTaken(const Input& input, const std::vector<std::string>& formats);
// The same if it has an option that only a file or a feed heeds. `what` names its source.
void RequireNoOptionOfFiles(const Input& input, const char* what = "what a database sends");

}  // namespace zipchain
