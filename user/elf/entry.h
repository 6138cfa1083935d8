/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in a file a function begins, for a probe. */
#ifndef KC_ELF_ENTRY_H
#define KC_ELF_ENTRY_H

#include "base/types.h"

/*
 * Gives the file offset of the one function whose symbol @matches @wanted.
 * -ENOEXEC: the file is not ELF. -ENOENT: it has no such function. -ENOTUNIQ:
 * it has several. -EXDEV: that symbol only chooses among implementations.
 */
int kc_function_entry(int fd, const char *wanted,
		      bool (*matches)(const char *symbol, const char *wanted),
		      u64 *offset);

#endif
