/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tables that all threads of a Firefox profile share: stacks, frames,
 * functions, libraries, source files and strings. Rows are added on first use.
 */
#ifndef KC_FORMAT_FIREFOX_TABLES_H
#define KC_FORMAT_FIREFOX_TABLES_H

#include "format/sink.h"
#include "format/string_table.h"

#define KC_NO_ROW UINT32_MAX

struct kc_firefox_stack {
	u32 prefix, frame;
};

struct kc_firefox_frame {
	u32 function, line, category, subcategory;
};

struct kc_firefox_function {
	u32 name, library, is_managed;
	u32 own_source; /* @source, if it tells functions of one name apart */
	u32 source;	/* ignored when a row is interned */
};

struct kc_firefox_library {
	u32 path, build_id; /* strings of the profile */
};

/* To begin, zero the struct and set @profile. */
struct kc_firefox_tables {
	const struct kc_profile *profile;
	struct kc_string_table strings;
	KC_TABLE(struct kc_firefox_stack) stacks;
	KC_TABLE(struct kc_firefox_frame) frames;
	KC_TABLE(struct kc_firefox_function) functions;
	KC_TABLE(struct kc_firefox_library) libraries;
	KC_TABLE(u32) sources;
	/* For the profile's stacks and frames: the row here plus 1, or 0. */
	KC_VEC(u32) known_stacks, known_frames;
	KC_VEC(u32) path;
};

/*
 * Returns the row for the stack of @key. The reader colours a sample by the
 * category of its innermost frame, so in a wait that frame has the category of
 * the thread's state.
 */
u32 kc_firefox_stack(struct kc_firefox_tables *tables,
		     const struct kc_sample_key *key);
/* Returns the row of a stack that the reader draws as a gap. */
u32 kc_firefox_gap(struct kc_firefox_tables *tables);
/* The category of the thread's state in the attributes @set, or else 0. */
u32 kc_firefox_state(const struct kc_profile *profile, u32 set);

/* These write the member "categories" with a comma, and "libs" and "shared". */
void kc_firefox_write_categories(struct kc_sink *sink);
void kc_firefox_write_tables(struct kc_sink *sink,
			     struct kc_firefox_tables *tables);
void kc_firefox_tables_free(struct kc_firefox_tables *tables);

#endif
