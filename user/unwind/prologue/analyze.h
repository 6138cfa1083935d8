/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prologue and epilogue analysis: executes code symbolically along its
 * branches, and tracks each register in terms of the values that the registers
 * had at the start. Private to unwind/prologue/.
 */
#ifndef KC_UNWIND_PROLOGUE_ANALYZE_H
#define KC_UNWIND_PROLOGUE_ANALYZE_H

#include "unwind/prologue/layout.h"

/*
 * Where an analysis starts and ends. The point is the pc whose frame layout is
 * wanted.
 */
enum kc_goal {
	KC_GOAL_RETURN, /* from the point forward to a return */
	/*
	 * From the point to a return by a path without calls, since a call
	 * might not return.
	 */
	KC_GOAL_RETURN_WITHOUT_CALL,
	/*
	 * From the point to a return, or to where the code links a frame
	 * record, that is, makes fp point at the saved fp and return address.
	 */
	KC_GOAL_RETURN_OR_RECORD,
	/*
	 * From the point to a return, or to where the code uses fp as a frame
	 * pointer.
	 */
	KC_GOAL_RETURN_OR_USE_OF_FP,
	KC_GOAL_POINT, /* From the function's entry to the point. */
	KC_GOAL_POINT_WITHOUT_CALL,
	/*
	 * Like KC_GOAL_POINT, but the function's entry is only a guess. To
	 * expose a wrong guess, a path is given up if it pops more than it has
	 * pushed, or grows its frame after a call.
	 */
	KC_GOAL_POINT_BY_GUESS,
};

struct kc_prologue_query {
	enum kc_goal goal;
	struct kc_frame_pc point;
	u64 start, end; /* the function's bounds, or 0 if not known */
	unsigned int max_insns;
};

/*
 * Returns the frame's layout at the query's point, or KC_LAYOUT_UNKNOWN. For
 * KC_GOAL_POINT, a failure is KC_LAYOUT_NO_RECORD if no path that was explored
 * links a frame record.
 */
struct kc_frame_layout kc_analyze(struct kc_code *code,
				  const struct kc_prologue_query *query);

#endif
