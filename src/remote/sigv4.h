// AWS's Signature Version 4, for services other than S3.
//
// Those want the path escaped twice, and the libcurl of many systems escapes it once. That matters
// where the path holds an ARN, as at S3 Tables.
#pragma once

#include "remote/http.h"
#include "remote/remote.h"

namespace zipchain {

// Adds the headers of the signature. The URL's query may have one parameter at most.
void SignWithSigV4(HttpRequest& request, const AwsKeys& keys, const std::string& region,
                   const std::string& service);

}  // namespace zipchain
