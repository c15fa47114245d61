/* The XML reporter of Catch2, in versions 2 and 3. A row's group is the name of its test case. */
#pragma once

#include "core/formats/format.h"

extern const kp_format kp_catch2_format;
