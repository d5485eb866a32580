// Tells whether a published folder is behind its table, and writes nothing to find out.
//
// A folder records the commit that its files were written from, but a publish with nothing to write
// records nothing. So each publish also leaves a receipt in the table. Say commit 7 is published,
// and commit 8 corrects a closed version, which a folder of --current does not show:
//
//   the folder shows   7
//   the receipt says   commit 8 was published, and the last publish that wrote was of 7
//
// The folder is then up to date. If it were put back to commit 6, the receipt would not count.
#pragma once

#include "publish/publish.h"

namespace zipchain {

// Publishes, and leaves the receipt.
PublishResult PublishWithReceipt(const TableHandle& table, const PublishedFolder& folder,
                                 const PublishOptions& options);

// These two take the location and the options of PublishTo.
// The folder then counts as behind until a publish succeeds.
void NoteFailedPublish(const TableHandle& table, const std::string& location,
                       PublishOptions options, const std::string& error);
// Gives why the folder is not known to show `state`, or nothing.
std::string WhyBehind(const TableHandle& table, const TableState& state,
                      const std::string& location, const PublishOptions& options);

// Tells of each folder that may hold what the table has forgotten, and what to do about it: one
// that was last published before that, one whose older files others keep, or one that --adopt has
// made.
std::vector<std::string> FoldersWithErased(const TableHandle& table, const TableState& state);

}  // namespace zipchain
