/* SPDX-License-Identifier: GPL-2.0-only */
/* SHA-256, by which a page's security policy names the script that may run. */
#ifndef KC_FORMAT_SHA256_H
#define KC_FORMAT_SHA256_H

#include "base/types.h"

#define KC_SHA256_SIZE 32

void kc_sha256(const u8 *bytes, size_t size, u8 digest[KC_SHA256_SIZE]);

#endif
