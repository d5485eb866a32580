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

// These three take the location and the options of PublishTo.
void NotePublished(const TableHandle& table, const std::string& location,
                   const PublishOptions& options, const PublishResult& result);
// The folder then counts as behind until a publish succeeds.
void NoteFailedPublish(const TableHandle& table, const std::string& location,
                       const PublishOptions& options, const std::string& error);
// Gives why the folder is not known to show `state`, or nothing.
std::string WhyBehind(const TableHandle& table, const TableState& state,
                      const std::string& location, const PublishOptions& options);

// Gives each folder, or name in a catalog, whose last publish was before the table last forgot
// something.
std::vector<std::string> FoldersThatLackAnErasure(const TableHandle& table);

}  // namespace zipchain
