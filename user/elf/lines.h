/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Source lines and inlined calls. DWARF is too rich to be parsed by a process
 * that may be root, so a confined child does that: the helper. It reads the
 * files through the mappings that it has inherited.
 */
#ifndef KC_ELF_LINES_H
#define KC_ELF_LINES_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "elf/binary.h"

#define KC_MAX_SCOPES 256
#define KC_MAX_SCOPE_TEXT 65536
/* For one question, and for all about one file. */
#define KC_LINES_PATIENCE_NS (30 * NSEC_PER_SEC)
#define KC_LINES_TOTAL_NS (120 * NSEC_PER_SEC)

/* A function, and the line that it has reached. Any of them may be empty. */
struct kc_scope {
	const char *name; /* perhaps mangled */
	const char *file;
	u32 line;
};

/* It belongs to one long-lived thread. A zeroed one is ready for use. */
struct kc_lines {
	u64 patience_ns; /* with one question; 0 for the default */
	pid_t helper;	 /* 0 while there is none */
	int socket;
	u64 forked_at;
	struct kc_buffer answer;
	struct kc_scope scopes[KC_MAX_SCOPES];
};

/*
 * The file whose DWARF describes @binary, or NULL. Without @separate, only a
 * file that has the code too.
 */
struct kc_binary *kc_binary_dwarf_file(struct kc_binary *binary, bool separate);
/*
 * Whether a part of the DWARF of such a file is in another that was not found.
 */
bool kc_binary_lacks_alt_file(const struct kc_binary *file);

/*
 * Fills @lines->scopes with the function at @address and the calls that were
 * inlined there, and gives their number. A failure is reported once, and then
 * @file has no DWARF any more. -EBADMSG: it is unreadable, or crashed the
 * helper. -ETIMEDOUT. -ESTALE: it was rewritten. Others: no helper could start.
 * Only -ENODATA is about @address alone: its unit is in a .dwo file.
 */
int kc_lines_find(struct kc_lines *lines, struct kc_binary *file, u64 address);
/* Its last step, from @lines->answer to the scopes; public for the fuzzer. */
int kc_lines_parse_answer(struct kc_lines *lines);
/* Ends the helper, and so frees what it holds. A question starts another. */
void kc_lines_stop(struct kc_lines *lines);

#endif
