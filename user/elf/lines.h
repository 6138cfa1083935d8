/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the source line and the inlined calls at an address. DWARF is too
 * complex to parse safely in a process that may be root, so a sandboxed child,
 * the helper, parses it. The helper reads the binaries and their debug files
 * through the mappings that it inherits. Only .dwo files, of which a program
 * may have thousands, are sent to it on demand.
 */
#ifndef KC_ELF_LINES_H
#define KC_ELF_LINES_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "elf/binary.h"

#define KC_MAX_SCOPES 256
#define KC_MAX_SCOPE_TEXT 65536
#define KC_MAX_DWO_BYTES BIT(30)
/* The timeouts for one lookup, and for all lookups in one file together. */
#define KC_LINES_TIMEOUT_NS (30 * NSEC_PER_SEC)
#define KC_LINES_TOTAL_NS (120 * NSEC_PER_SEC)

/* A function and a source line in it. Any field may be empty or 0. */
struct kc_scope {
	const char *name; /* the function's name, perhaps mangled */
	const char *file;
	u32 line;
};

/*
 * With split DWARF, the binary has only a skeleton of each unit. This is the
 * skeleton's reference to the .dwo file with the rest of the unit.
 */
struct kc_dwo_link {
	u64 id;
	const char *folder; /* the unit's DW_AT_comp_dir; may be empty */
	const char *name;
};

/*
 * The connection to the helper. Only one thread may use it, and the helper dies
 * when that thread exits. A zeroed struct is ready for use.
 */
struct kc_lines {
	/* The timeout for one lookup; 0 means KC_LINES_TIMEOUT_NS. */
	u64 timeout_ns;
	pid_t helper; /* 0 while no helper is running */
	int socket;
	u64 forked_at;
	u64 sent_bytes; /* .dwo bytes sent to the current helper */
	struct kc_buffer answer;
	struct kc_dwo_link link;
	struct kc_scope scopes[KC_MAX_SCOPES];
};

/*
 * The file whose DWARF describes @binary, or NULL. If @separate is false,
 * separate debug files are ignored, so the result is @binary or NULL. It is
 * then also NULL if @binary's .text has no contents, since such a @binary is
 * itself a separate debug file.
 */
struct kc_binary *kc_binary_dwarf_file(struct kc_binary *binary, bool separate);
/* Whether @file refers to a dwz supplementary file that was not found. */
bool kc_binary_lacks_alt_file(const struct kc_binary *file);

/*
 * Fills @lines->scopes with the function at @address and the calls that were
 * inlined there, outermost first, and returns the number of scopes. -ENODATA:
 * the unit of @address is in the .dwo file that @lines->link names. Any other
 * error is returned once, and from then on @file is treated as having no DWARF.
 * -EBADMSG: the DWARF is malformed, or crashed the helper. -ETIMEDOUT: the
 * lookup took too long. -ESTALE: the file was rewritten. Others: the helper
 * could not be started.
 */
int kc_lines_find(struct kc_lines *lines, struct kc_binary *file, u64 address);
/*
 * As kc_lines_find(), but first offers the helper @dwo, the contents of a file
 * that may be the .dwo file that @lines->link names.
 */
int kc_lines_find_with(struct kc_lines *lines, struct kc_binary *file,
		       u64 address, const struct kc_buffer *dwo);
/*
 * These parse the helper's reply, @lines->answer, into @lines->link or
 * @lines->scopes. They are public only for the fuzzer.
 */
int kc_lines_parse_link(struct kc_lines *lines);
int kc_lines_parse_answer(struct kc_lines *lines);
/* Kills the helper, to free its memory. The next lookup starts another. */
void kc_lines_stop(struct kc_lines *lines);

#endif
