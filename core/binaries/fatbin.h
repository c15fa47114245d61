/* Fatbins: containers of cubins and PTX for several architectures, one after another. */
#pragma once

#include "core/binaries/scan.h"

bool kp_is_fatbin(kp_str bytes);
KP_CHECKED kp_status kp_fatbins_scan(kp_scan *scan, kp_str bytes);
