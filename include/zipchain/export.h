// Marks what the library exports. All else in it is hidden.
#pragma once

#define ZIPCHAIN_API __attribute__((visibility("default")))
