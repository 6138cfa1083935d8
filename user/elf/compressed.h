/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decompresses ELF sections that have SHF_COMPRESSED. Private to this folder.
 * libelf is not used: before version 0.189 it knows only zlib, and later
 * versions may be built without zstd.
 */
#ifndef KC_ELF_COMPRESSED_H
#define KC_ELF_COMPRESSED_H

#include "base/reader.h"

/* The value of ELFCOMPRESS_ZSTD, which <elf.h> lacks before glibc 2.37. */
#define KC_COMPRESS_ZSTD 2

struct kc_compressed {
	u32 type;
	/*
	 * The decompressed size that the header claims; 0 if the header is
	 * truncated.
	 */
	u64 size;
	struct kc_reader stream;
};

/* Reads the header at the start of a section. @narrow: the file is ELF32. */
struct kc_compressed kc_compressed_in(struct kc_reader section, bool narrow);

/*
 * Decompresses @from into @out, which has room for @from->size bytes. False if
 * the data is damaged, or is neither zlib nor zstd.
 */
bool kc_decompress(const struct kc_compressed *from, void *out);

#endif
