/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes a function's bytecode or machine code in V8's heap into a table from
 * offsets to lines and inlined functions. Lookups in that table do not read the
 * process.
 */
#ifndef KC_RUNTIME_V8_CODE_H
#define KC_RUNTIME_V8_CODE_H

#include "runtime/v8/function.h"

enum kc_v8_tier {
	KC_V8_INTERPRETED, /* by Ignition */
	KC_V8_BASELINE,	   /* compiled by Sparkplug */
	KC_V8_OPTIMIZED,   /* by Maglev or TurboFan */
	KC_V8_REGEXP,
	KC_V8_STUB,
};

/*
 * A site is a range of code that belongs to one line of one function, which may
 * be an inlined one. It ends where the next site begins.
 */
struct kc_v8_site {
	u64 offset;   /* where it begins, from kc_v8_code.start */
	u32 function; /* an index in kc_v8_code.functions */
	u32 line;
	/* The site's id in the profile (unwind/frames.h), or 0 until used. */
	u32 frame;
};

struct kc_v8_inlined {
	struct kc_v8_function function;
	/* The site that calls @function. The caller has a lower index. */
	struct kc_v8_site call;
};

struct kc_v8_code {
	/* The address and size in bytes of the instructions or bytecodes. */
	u64 start;
	u32 size;
	enum kc_v8_tier tier;
	/*
	 * V8 reuses the addresses of freed code. This hash tells whether a
	 * later read at @start has found the same code or different code.
	 */
	u64 identity;
	/* The first is the code's own function, and has no @call. */
	KC_VEC(struct kc_v8_inlined) functions;
	/* Sorted by offset. The first has the offset 0. */
	KC_VEC(struct kc_v8_site) sites;
};

/*
 * These decode into @code the bytecode of the SharedFunctionInfo @shared, or
 * the machine code that contains @address. They return false if that cannot be
 * read. @code must be zeroed before, and freed afterwards even if they fail.
 *
 * @page is the heap page in which the machine code begins. @closure is the
 * JSFunction in the sampled frame: see kc_v8_owner_of().
 */
bool kc_v8_read_bytecode(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_code *code);
bool kc_v8_read_machine_code(const struct kc_v8_reader *reader, u64 page,
			     u64 address, u64 closure, struct kc_v8_code *code);

/*
 * Appends @site to @code->sites, unless it is out of order or has the same
 * function and line as the last site.
 */
void kc_v8_add_site(struct kc_v8_code *code, struct kc_v8_site site);

/* Returns the site that contains @offset, which counts from @code->start. */
static inline struct kc_v8_site *kc_v8_site_at(const struct kc_v8_code *code,
					       u64 offset)
{
	return &code->sites.items[kc_count_up_to(
					  code->sites.items, code->sites.count,
					  sizeof(struct kc_v8_site), offset) -
				  1];
}

void kc_v8_code_free(struct kc_v8_code *code);

#endif
