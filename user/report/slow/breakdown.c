// SPDX-License-Identifier: GPL-2.0-only
/*
 * Breaks one operation down into parts, and prints them. A part is a finding
 * (why/causes.h) that has the time of this operation alone.
 */
#include "report/slow/breakdown.h"

#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/json.h"
#include "report/why/tally.h"
#include "report/why/wording.h"

/* Text leaves out parts with less than this fraction of the operation. */
#define LEAST_PART 0.03

struct kc_breakdown kc_breakdown_of(struct kc_operations *operations,
				    const struct kc_operation *operation)
{
	struct kc_breakdown breakdown = { .profile =
						  operations->search.profile };
	struct kc_causes *causes = &breakdown.causes;
	struct kc_finding *part;
	double unknown;

	kc_operation_follow(operations, operation, causes);
	/*
	 * The operation was held up for all of its length. So time that a chain
	 * of wakers leaves unexplained, or finds idle, is of unknown cause.
	 */
	unknown = causes->idle.weight + causes->busy;
	kc_map_for_each(part, &causes->all)
		unknown -= part->weight;
	if (unknown >= 1 || !causes->all.count) {
		part = kc_map_get_or_add(&causes->all, 0, sizeof(*part));
		part->weight += max(unknown, 1.0);
	}
	kc_map_for_each(part, &causes->all) {
		*kc_vec_add(&breakdown.parts) = part;
		breakdown.scale += part->weight;
	}
	breakdown.scale = kc_operation_length(operation) / breakdown.scale;
	kc_vec_sort(&breakdown.parts, kc_heavier_finding_first);
	return breakdown;
}

void kc_breakdown_free(struct kc_breakdown *breakdown)
{
	kc_causes_free(&breakdown->causes);
	kc_vec_free(&breakdown->parts);
}

u32 kc_part_stack(const struct kc_profile *profile,
		  const struct kc_finding *part)
{
	return kc_heaviest_path(profile, &part->stacks, part->weight / 2).id ?:
		       kc_finding_stack(profile, part);
}

/*
 * Returns the stack at which the operation's thread mostly waited for another
 * thread during @part, or 0 if it did not.
 */
static u32 waiting_stack(const struct kc_profile *profile,
			 const struct kc_finding *part)
{
	const struct kc_waiters *most = NULL;

	kc_vec_for_each(waiters, &part->chain)
		if (!most || (*waiters)->weight > most->weight)
			most = *waiters;
	return most && most->are_behind ?
		       kc_heaviest_path(profile, &most->stacks, 0).id :
		       0;
}

void kc_sprint_part(struct kc_buffer *out, const struct kc_profile *profile,
		    const struct kc_finding *part)
{
	u32 object = kc_finding_object(part);
	u32 waiting = waiting_stack(profile, part);

	if (waiting) {
		kc_sprint_callers(out, profile, waiting, KC_SLOW_CALLERS);
		kc_buffer_add_text(out, " waits for ");
		kc_sprint_thread(out, profile,
				 kc_tally_heaviest(&part->awaited).id);
		kc_buffer_add_text(out, ", which is in ");
	}
	kc_sprint_callers(out, profile, kc_part_stack(profile, part),
			  KC_SLOW_CALLERS);
	if (object)
		kc_buffer_printf(out, ", on %s", kc_string(profile, object));
}

void kc_breakdown_print(struct kc_printer *printer,
			const struct kc_breakdown *breakdown)
{
	kc_vec_for_each(each, &breakdown->parts) {
		const struct kc_finding *part = *each;
		KC_BUFFER(time);
		KC_BUFFER(where);

		if (part->weight < LEAST_PART * breakdown->causes.busy)
			break;
		kc_sprint_weight(&time, KC_WEIGHT_NANOSECONDS,
				 part->weight * breakdown->scale);
		kc_sprint_part(&where, breakdown->profile, part);
		kc_printer_line(printer, "%12s  %-10s %s",
				kc_buffer_text(&time),
				kc_cause_name(part->cause),
				kc_buffer_text(&where));
	}
}

static void json_cause(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_finding *part, bool lines)
{
	u32 object = kc_finding_object(part);

	kc_json_text(out, "cause", kc_cause_name(part->cause));
	if (object)
		kc_json_text(out, "object", kc_string(profile, object));
	kc_json_stack(out, profile, kc_finding_stack(profile, part), lines);
}

static void json_ms(struct kc_buffer *out, const struct kc_breakdown *breakdown,
		    double weight)
{
	kc_json_real(out, "ms", weight * breakdown->scale / NSEC_PER_MSEC);
}

static void json_stacks(struct kc_buffer *out,
			const struct kc_breakdown *breakdown,
			const struct kc_finding *part, bool lines)
{
	const struct kc_weighted_id *stack;

	kc_json_open(out, "stacks", '[');
	kc_map_for_each(stack, &part->stacks) {
		kc_json_open(out, NULL, '{');
		json_ms(out, breakdown, stack->weight);
		kc_json_stack(out, breakdown->profile, stack->id, lines);
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
}

static void json_waiting(struct kc_buffer *out,
			 const struct kc_profile *profile,
			 const struct kc_finding *part, bool lines)
{
	const struct kc_profile_thread *thread =
		kc_thread_row(profile, kc_tally_heaviest(&part->awaited).id);
	u32 stack = waiting_stack(profile, part);

	if (!stack)
		return;
	kc_json_open(out, "waited_for", '{');
	kc_json_number(out, "pid", thread->pid);
	kc_json_number(out, "tid", thread->tid);
	kc_json_text(out, "thread", kc_string(profile, thread->name));
	kc_json_close(out, '}');
	kc_json_open(out, "waited_at", '{');
	kc_json_stack(out, profile, stack, lines);
	kc_json_close(out, '}');
}

void kc_breakdown_json(struct kc_buffer *out,
		       const struct kc_breakdown *breakdown, bool lines)
{
	const struct kc_profile *profile = breakdown->profile;

	json_cause(out, profile, breakdown->parts.items[0], lines);
	kc_json_open(out, "parts", '[');
	kc_vec_for_each(part, &breakdown->parts) {
		kc_json_open(out, NULL, '{');
		json_ms(out, breakdown, (*part)->weight);
		json_cause(out, profile, *part, lines);
		json_waiting(out, profile, *part, lines);
		if ((*part)->stacks.count > 1)
			json_stacks(out, breakdown, *part, lines);
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
}
