#include "base/plugins.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"

namespace zipchain {

// Loading libcurl and the AWS SDK would cost a local day a third of its time, so they are behind a
// library of their own, which lies beside this one.
//
// pyarrow's Parquet library exports most of an OpenSSL of its own. In a program that is linked to
// it, a client's calls would be split between that and the system's, and crash. Binding deeply
// avoids it, but is kept to that case, since it also bypasses an allocator that was preloaded.
void* PluginFunction(const std::string& library, const char* name) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&PluginFunction), &self);
  const auto path =
      std::filesystem::path(self.dli_fname).replace_filename("libzipchain_" + library + ".so");
  const bool binds_deeply =
      library != "remote" && dlsym(dlopen(nullptr, RTLD_NOW), "X509_STORE_new") != nullptr;
  void* loaded = dlopen(path.c_str(), RTLD_NOW | (binds_deeply ? RTLD_DEEPBIND : 0));
  void* entry = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (entry == nullptr) Fail("cannot load the library that this URI needs: ", dlerror());
  return entry;
}

}  // namespace zipchain
