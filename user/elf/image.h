/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of struct kc_binary, for this folder alone. */
#ifndef KC_ELF_IMAGE_H
#define KC_ELF_IMAGE_H

#include <gelf.h>
#include <pthread.h>

#include "elf/binary.h"
#include "elf/cfi_tables.h"

struct kc_segment {
	u64 offset;
	u64 address;
	u64 size;
};

struct kc_symbol_table {
	Elf_Data *symbols;
	Elf_Data *names;
};

struct kc_binary {
	Elf *elf;
	u8 *image; /* the copy that @elf reads, if it is not from a file */
	/* The whole file: @image, or a private mapping that may fault if
	 * touched. */
	u8 *contents;
	size_t size;
	char *build_id;
	u64 entry;
	KC_VEC(struct kc_segment) code, data;
	struct kc_segment sealed; /* data that is read-only once relocated */
	struct kc_symbol_table dynamic, full;
	struct kc_cfi_tables tables;
	struct kc_binary *debug; /* holds @full, for a stripped file */

	/* Each of these is sorted on first use, under the lock. */
	pthread_mutex_t lock;
	struct kc_eh_frame frames;
	bool frames_ready;
	KC_VEC(struct kc_symbol) functions;
	bool functions_ready;
};

#endif
