// Values of one type as values of another, without loss.
#pragma once

#include "values/parse.h"

namespace zipchain {

// `type` is a stored type. Throws a BadValue with the index of the first value that does not fit.
Array Convert(const Array& array, const Type& type, const TextConventions& reading = {});

// The same, but text that comes as a dictionary may stay one.
Array ConvertLazily(const Array& array, const Type& type, const TextConventions& reading = {});

// Throws a BadValue if a value of any type is past the limit.
void CheckLength(const Array& array);

// Throws a BadValue if text, at any depth, is not UTF-8.
void CheckText(const Array& array);

}  // namespace zipchain
