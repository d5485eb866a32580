// In a block each record follows its size, and is a MessageHead and then the body.
#include "follow/messages.h"

#include <arrow/buffer.h>

#include <cstring>

namespace zipchain {
namespace {

class MessageStream final : public RecordStream {
 public:
  explicit MessageStream(NextBlock blocks) : blocks_(std::move(blocks)) {}

  std::optional<RecordBlock> Next(size_t /*bytes*/) override {
    const std::shared_ptr<arrow::Buffer> bytes = blocks_();
    if (!bytes) return std::nullopt;
    RecordBlock block{{bytes, std::string_view(*bytes), next_number_}};
    block.items.emplace();
    block.is_text = false;
    for (size_t at = 0; at < block.text.size(); at = block.items->back().second) {
      uint64_t size = 0;
      std::memcpy(&size, &block.text[at], sizeof size);
      block.items->emplace_back(at + sizeof size, at + sizeof size + size);
    }
    next_number_ += std::ssize(*block.items);
    return block;
  }

 private:
  NextBlock blocks_;
  int64_t next_number_ = 1;
};

}  // namespace

Message Message::Of(std::string_view record) {
  Message message{.body = record.substr(sizeof(MessageHead))};
  std::memcpy(&message.head, record.data(), sizeof(MessageHead));
  return message;
}

MessageBatch::MessageBatch(const Context& context)
    : block_bytes_(BlockBytes(context)),
      blocks_(std::make_shared<KeptBlocks>(context, context.memory().kept_messages())) {}

void MessageBatch::Add(const MessageHead& head, std::string_view first, std::string_view second) {
  const uint64_t size = sizeof head + first.size() + second.size();
  open_.append(reinterpret_cast<const char*>(&size), sizeof size)
      .append(reinterpret_cast<const char*>(&head), sizeof head)
      .append(first)
      .append(second);
  ++count_;
  bytes_ += static_cast<int64_t>(size);
  if (open_.size() >= block_bytes_) EndBlock();
}

bool MessageBatch::is_full() const { return bytes_ >= 32 * static_cast<int64_t>(block_bytes_); }

void MessageBatch::EndBlock() {
  open_.shrink_to_fit();
  if (!open_.empty()) blocks_->Add(arrow::Buffer::FromString(std::exchange(open_, {})));
}

Records MessageBatch::AsRecords(std::string name,
                                std::function<std::string(const MessageHead&)> label) {
  EndBlock();
  const auto open = [blocks = blocks_] { return std::make_unique<MessageStream>(blocks->Read()); };
  // Only a refusal asks for a label, so it may take a search.
  const auto find = [open, label = std::move(label)](int64_t number) {
    const std::unique_ptr<RecordStream> stream = open();
    while (const auto block = stream->Next(0)) {
      if (const int64_t item = number - block->first_line; item < block->most_records())
        return label(Message::Of(block->text.substr(block->items->at(item).first)).head);
    }
    return std::string("its end");
  };
  return {std::move(name), open, find};
}

}  // namespace zipchain
