/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The links from a binary to its separate debug files. The functions that
 * change a binary may be called only before other threads can see it.
 */
#ifndef KC_ELF_DEBUG_H
#define KC_ELF_DEBUG_H

#include "base/buffer.h"
#include "elf/binary.h"

#define KC_MAX_BUILD_ID_BYTES 64

bool kc_binary_has_symbols(const struct kc_binary *binary);
bool kc_binary_has_dwarf(const struct kc_binary *binary);

/*
 * The file name in .gnu_debuglink, which the caller frees; NULL if there is no
 * name, or it has a slash.
 */
char *kc_binary_debug_link(const struct kc_binary *binary);
/*
 * Attaches @debug to @binary, which then owns it. @debug must match by build
 * id, or by checksum if @binary has no id, and must add symbols or DWARF;
 * otherwise the result is -ESTALE. -EFBIG: @debug is too large or too sparse to
 * checksum. @fd is a descriptor of @debug's file, or -1 to skip the checksum.
 * Skipping is for replaying the samples in a --save-raw file, whose debug files
 * were verified when it was recorded.
 */
int kc_binary_add_debug_file(struct kc_binary *binary, struct kc_binary *debug,
			     int fd);

/*
 * Reads .gnu_debugaltlink, which names the supplementary file that dwz has
 * moved shared DWARF to. Appends that file's path to @path, and its build id,
 * in hex, to @build_id. False if there is no such link.
 */
bool kc_binary_alt_link(const struct kc_binary *binary, struct kc_buffer *path,
			struct kc_buffer *build_id);
/*
 * Attaches @alt to @binary, which then owns it. Returns false instead if @alt's
 * build id is not the one in .gnu_debugaltlink.
 */
bool kc_binary_add_alt_file(struct kc_binary *binary, struct kc_binary *alt);

/* Whether @binary has .debug_addr, which split DWARF units would refer to. */
bool kc_binary_may_be_split(const struct kc_binary *binary);
/* Whether @file is a .dwo or .dwp file. */
bool kc_binary_is_split_dwarf(const struct kc_binary *file);
/*
 * Attaches the .dwp file @package to @binary, which then owns it. Returns false
 * instead if @package has no split DWARF. Whether @package matches @binary is
 * checked later, by the id of each unit.
 */
bool kc_binary_add_package(struct kc_binary *binary, struct kc_binary *package);

/*
 * Unpacks the MiniDebugInfo in .gnu_debugdata, unless @binary has a symbol
 * table already, and subtracts the unpacked size from @budget. -EFBIG: the
 * budget is too small. -EBADMSG or -E2BIG: the data is unusable.
 */
int kc_binary_unpack_symbols(struct kc_binary *binary, u64 *budget);

/*
 * Finds the build id in @notes, which are ELF notes with 4-byte alignment, and
 * appends it to @out in hex.
 */
bool kc_build_id_in_notes(const void *notes, size_t size,
			  struct kc_buffer *out);

#endif
