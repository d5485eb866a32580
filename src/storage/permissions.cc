#include "storage/permissions.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <system_error>

#include "base/error.h"

namespace zipchain {

void CopyPermissions(const std::string& model, int descriptor) {
  const auto cannot = [&](const char* what, const char* advice = "") {
    Fail("cannot keep the ", what, " of ", model, ": ", std::generic_category().message(errno),
         advice);
  };
  struct stat wanted{};
  struct stat given{};
  if (stat(model.c_str(), &wanted) != 0 || fstat(descriptor, &given) != 0) cannot("mode");

  // Only root may give a file away. The group matters only if its rights are not everyone's.
  const bool has_group = fchown(descriptor, wanted.st_uid, wanted.st_gid) == 0 ||
                         given.st_gid == wanted.st_gid ||
                         fchown(descriptor, given.st_uid, wanted.st_gid) == 0;
  if (!has_group && ((wanted.st_mode >> 3) & S_IRWXO) != (wanted.st_mode & S_IRWXO))
    cannot("group", "; run zipchain as a member of that group");

  std::string acl(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const ssize_t bytes = getxattr(model.c_str(), name, acl.data(), acl.size());
    // The new file may have inherited an ACL that the model lacks.
    if (bytes < 0) fremovexattr(descriptor, name);
    if (bytes >= 0 && fsetxattr(descriptor, name, acl.data(), bytes, 0) != 0) cannot("ACL");
  }
  // A file system without modes shows one mode for all files, and may refuse to set it.
  if (fchmod(descriptor, wanted.st_mode & ALLPERMS) != 0 && given.st_mode != wanted.st_mode)
    cannot("mode");
}

}  // namespace zipchain
