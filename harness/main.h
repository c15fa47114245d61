/* The entry point. */
#pragma once

#include "api.h"
