/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes a function's bytecode or machine code in V8's heap into a table from
 * offsets to lines and inlined functions. The result needs no further read of
 * the process.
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

/* A line in one of the functions of a struct kc_v8_code. */
struct kc_v8_site {
	u64 offset;   /* the site reaches from here to the next one */
	u32 function; /* an index in kc_v8_code.functions */
	u32 line;
	u32 frame; /* its frame id (unwind/frames.h), or 0 before its first use
		    */
};

struct kc_v8_inlined {
	struct kc_v8_function function;
	/* Where it was called. The caller has a lower index. */
	struct kc_v8_site call;
};

struct kc_v8_code {
	/* The address of the first instruction or bytecode, and their size. */
	u64 start;
	u32 size;
	enum kc_v8_tier tier;
	/* Equal for two reads of the same object. */
	u64 identity;
	/* The first is the code's own function, and has no @call. */
	KC_VEC(struct kc_v8_inlined) functions;
	/* Sorted. The first has the offset 0. */
	KC_VEC(struct kc_v8_site) sites;
};

/*
 * These fill in @code, which must be zeroed, and must be freed even if they
 * fail. @page is the page in which the code at @address begins. For @closure,
 * see kc_v8_owner_of().
 */
bool kc_v8_read_bytecode(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_code *code);
bool kc_v8_read_machine_code(const struct kc_v8_reader *reader, u64 page,
			     u64 address, u64 closure, struct kc_v8_code *code);

/* Appends @site, unless it is out of order or just continues the last one. */
void kc_v8_add_site(struct kc_v8_code *code, struct kc_v8_site site);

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
