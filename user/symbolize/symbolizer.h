/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns an address in native or kernel code into a profile's frames: the
 * function, and those that were inlined into it there.
 */
#ifndef KC_SYMBOLIZE_SYMBOLIZER_H
#define KC_SYMBOLIZE_SYMBOLIZER_H

#include "elf/lines.h"
#include "process/host.h"
#include "profile/merge.h"
#include "symbolize/demangle.h"
#include "symbolize/kallsyms.h"

/* The command line's options for symbolization. */
struct kc_symbolize_options {
	struct kc_debug_options debug;
	bool offsets;
};

/*
 * The caches and settings for symbolizing one profile. Zero it, and set @host
 * (which caches binaries). The main thread symbolizes frames when it merges the
 * profiles of the workers, the threads that unwind samples. The workers may use
 * only the fields above @kallsyms.
 */
struct kc_symbolizer {
	struct kc_host *host;
	/*
	 * The kernel's release (uname -r), used to find its debug files.
	 * kc_symbolizer_free() frees the string.
	 */
	char *release;
	bool offsets;
	atomic_bool needs_kallsyms;

	struct kc_kallsyms kallsyms;
	u64 readings; /* how often /proc/kallsyms has been read */
	/*
	 * @kallsyms was read in this merge, so a miss need not read it again.
	 */
	bool fresh;
	struct kc_map kernel_files; /* debug files, by a hash of the build id */
	struct kc_demangle_cache demangled;
	struct kc_lines lines;
	struct kc_map missing_units; /* DWARF units whose .dwo was not found */
	/*
	 * The child process that parses DWARF (elf/lines.h) still maps binaries
	 * that this process has freed, and must be restarted to release them.
	 */
	bool helper_is_stale;
	unsigned int timeouts;
};

/*
 * Prepares for a merge: clears @fresh, and reads /proc/kallsyms if it is needed
 * and has never been read. That is slow, so call this before pausing the
 * workers.
 */
void kc_symbolizer_prepare(struct kc_symbolizer *symbolizer);
/*
 * Frees the binaries that no profiled process has mapped for a while. All
 * frames that were sampled before the time @merged must already be symbolized.
 */
void kc_symbolizer_release_unused(struct kc_symbolizer *symbolizer, u64 merged);
void kc_symbolizer_free(struct kc_symbolizer *symbolizer);

/* An instruction to symbolize. */
struct kc_instruction {
	struct kc_profile *profile;
	/*
	 * The frame to use if no name is found. The ids in it refer to the
	 * tables of @profile.
	 */
	struct kc_frame frame;
	/*
	 * The address being symbolized is a return address minus 1, so
	 * --offsets adds 1 to the offset that it prints.
	 */
	bool is_call;
	u32 *out; /* room for KC_MAX_EXPANSION frames */
};

/*
 * Each of these three stores the ids of the frames in @insn->out, outermost
 * first, and returns their number. For native code, @address is an ELF virtual
 * address in @binary.
 */
size_t kc_symbolize_native(struct kc_symbolizer *symbolizer,
			   const struct kc_instruction *insn,
			   struct kc_binary *binary, u64 address);
size_t kc_symbolize_kernel(struct kc_symbolizer *symbolizer,
			   struct kc_instruction *insn,
			   const struct kc_symbol_spec *symbol);
size_t kc_symbolize_by_kallsyms(struct kc_symbolizer *symbolizer,
				struct kc_instruction *insn, u64 address);

void kc_note_hidden_kernel(struct kc_profile *profile);
/*
 * Adds warnings to @profile on what went wrong in loading the binary @path and
 * its debug files: one for each bit of @refusals (enum kc_refusal), and one if
 * a download from debuginfod failed with @debug_error.
 */
void kc_note_load_problems(struct kc_profile *profile, const char *path,
			   u8 refusals, int debug_error);

/*
 * Symbolizes the unnamed frames of a saved profile, with this machine's files.
 */
void kc_symbolize_recording(struct kc_profile *profile,
			    const struct kc_symbolize_options *symbolize);

/* A function that was found in a symbol table. Only symbolize/ uses this. */
struct kc_symbol_match {
	/* The demangled name, or NULL to take the name from the DWARF. */
	const char *name;
	const char *module;
	u64 offset;
	struct kc_binary *binary; /* NULL for the kernel */
	/* The file with the function's DWARF, or NULL. */
	struct kc_binary *dwarf;
	u64 address; /* the instruction's ELF virtual address in @dwarf */
};

size_t kc_symbolize_function(struct kc_symbolizer *symbolizer,
			     const struct kc_instruction *insn,
			     const struct kc_symbol_match *function);

#endif
