/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KC_VERSION_H
#define KC_VERSION_H

/* The one place that states the release; the Makefile and DKMS read it too. */
#define KC_VERSION "0.1.0"

#endif
