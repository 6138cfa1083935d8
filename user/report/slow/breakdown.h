/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Breaks one operation down into parts: its time by cause and by call path,
 * with each wait followed to the thread that it waited for (why/causes.h).
 */
#ifndef KC_REPORT_SLOW_BREAKDOWN_H
#define KC_REPORT_SLOW_BREAKDOWN_H

#include "report/printer.h"
#include "report/slow/operations.h"

/* How many frames name a place in the code. */
#define KC_SLOW_CALLERS 3

struct kc_breakdown {
	const struct kc_profile *profile;
	struct kc_causes causes;
	KC_VEC(struct kc_finding *) parts; /* the largest first; never empty */
	/*
	 * The weights of samples only estimate time. Multiplied by this, those
	 * of @parts add up to the operation's length.
	 */
	double scale;
};

struct kc_breakdown kc_breakdown_of(struct kc_operations *operations,
				    const struct kc_operation *operation);
void kc_breakdown_free(struct kc_breakdown *breakdown);

/* The deepest stack that has at least half of the time of @part. */
u32 kc_part_stack(const struct kc_profile *profile,
		  const struct kc_finding *part);
/* Appends the object of @part, its code, and the thread that ran that code. */
void kc_sprint_part(struct kc_buffer *out, const struct kc_profile *profile,
		    const struct kc_finding *part);

/* Prints a line for each part that is not tiny. */
void kc_breakdown_print(struct kc_printer *printer,
			const struct kc_breakdown *breakdown);
/* Adds the JSON members of the largest part, and the array "parts". */
void kc_breakdown_json(struct kc_buffer *out,
		       const struct kc_breakdown *breakdown, bool lines);

#endif
