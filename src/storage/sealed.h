// A file whose every byte is checked as it is read: body, a checksum per block of the body,
// trailer. Parquet readers skip the checksums, since a footer finds its pages by their offsets.
#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <span>

#include "storage/file_tree.h"

namespace zipchain {

// What the log knows of a file.
struct FileRef {
  std::string name;
  int64_t bytes = 0;
  int64_t body = 0;
  int64_t block = 0;
  uint64_t checksum = 0;  // of all that follows the body
};

class SealedWriter final : public arrow::io::OutputStream {
 public:
  SealedWriter(FileTree& storage, const std::string& name, int64_t block);

  arrow::Status Write(const void* data, int64_t bytes) override;
  // What is written from here on is the trailer.
  void EndBody();
  FileRef Finish();

  arrow::Result<int64_t> Tell() const override { return file_.bytes; }
  // Only Finish closes the file, so that a writer that is given up syncs nothing.
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  void Drain(size_t bytes);

  OutputBytes out_;
  FileRef file_;
  bool in_body_ = true;
  std::string pending_;
  std::string tail_;
};

class SealedFile {
 public:
  // Reads and checks all that follows the body.
  SealedFile(FileTree& storage, FileRef file, Access access);

  const FileRef& ref() const { return file_; }
  int64_t blocks() const { return (file_.body + file_.block - 1) / file_.block; }
  std::string_view trailer() const;

  // Fills `out` with the blocks [first, end), and returns their size.
  int64_t ReadBlocks(int64_t first, int64_t end, uint8_t* out) const;
  // Gives the bytes [begin, end) of the body.
  std::string ReadBytes(int64_t begin, int64_t end) const;
  void CheckBody() const;
  [[noreturn]] void Damaged(std::string_view how) const;

  // For libraries that read at any offset.
  static InputBytes AsBytes(std::shared_ptr<const SealedFile> file);

 private:
  FileRef file_;
  std::string location_;
  InputBytes in_;
  std::shared_ptr<arrow::Buffer> tail_;
};

// These two are for a small file that is only a body.
FileRef WriteSealedText(FileTree& storage, const std::string& name, std::string_view text);
std::string ReadSealedText(FileTree& storage, const FileRef& file);

}  // namespace zipchain
