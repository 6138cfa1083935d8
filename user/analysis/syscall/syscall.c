// SPDX-License-Identifier: GPL-2.0-only
/*
 * The analysis of the event "syscall". A sample gets the system call as its
 * innermost frame. The kernel module also keeps exact totals for each system
 * call, which are stored beside the samples, in kc_profile.counts.
 */
#include "analysis/object.h"
#include "base/errno_name.h"
#include "profile/attributes.h"
#include "profile/syscalls.h"

#define MAX_ERRNO 4095
/* With an error in this range, the kernel restarts the call or gives EINTR. */
#define ERESTARTSYS 512
#define ERESTART_RESTARTBLOCK 516

struct syscalls {
	struct kc_analysis analysis;
	struct kc_objects objects;
};

static struct kc_objects *objects_of(struct kc_analysis *analysis)
{
	return &container_of(analysis, struct syscalls, analysis)->objects;
}

static const char *name_of(struct kc_analysis *analysis, u32 row)
{
	return kc_objects_syscall(objects_of(analysis), row);
}

static void add_totals(struct kc_profile *profile, u32 event, const char *name,
		       const struct kc_syscall_totals *totals)
{
	kc_profile_count(profile, event, name, KC_CALLS, totals->calls);
	kc_profile_count(profile, event, name, KC_ERRORS, totals->errors);
	kc_profile_count(profile, event, name, KC_TIMEOUTS, totals->timeouts);
	kc_profile_count(profile, event, name, KC_ZEROS, totals->zeros);
	kc_profile_count(profile, event, name, KC_RESULTS, totals->results);
	kc_profile_count(profile, event, name, KC_CALL_TIME, totals->ns);
	kc_profile_count(profile, event, name, KC_SLEPT, totals->slept);
	kc_profile_count(profile, event, name, KC_SLEPT_TIME, totals->slept_ns);
}

static void take_record(struct kc_analysis *analysis,
			const struct kc_record *record,
			struct kc_process *process)
{
	const struct kc_analysis_env *env = analysis->env;
	const struct kc_syscall_record *call;

	if (record->type != KC_RECORD_SYSCALL)
		return;
	call = kc_record_as(record, struct kc_syscall_record);
	kc_objects_take_record(objects_of(analysis), record);
	if (env->is_first_worker && call->event < env->setup->event_count)
		add_totals(env->profile, env->events[call->event],
			   name_of(analysis, call->row), &call->totals);
}

static u32 with_errno(struct kc_profile *profile, u32 set, int code)
{
	char *name __autofree = kc_errno_name(code);
	bool restarts = code >= ERESTARTSYS && code <= ERESTART_RESTARTBLOCK;

	return kc_with_text(profile, set, KC_ERRNO,
			    restarts ? "ERESTART" : name);
}

static void label_call(struct kc_analysis *analysis,
		       struct kc_unwound_sample *sample)
{
	const struct kc_call *call = sample->view.call;
	struct kc_sample_key *key = &sample->row.key;
	struct kc_profile *profile = analysis->env->profile;
	const char *name = name_of(analysis, call->row);
	char *function __autofree = kc_asprintf("sys_%s", name);
	struct kc_frame leaf = {
		.function = kc_intern_function(profile, function, NULL),
		.kind = KC_FRAME_KERNEL,
	};
	u32 set = kc_objects_label(objects_of(analysis), analysis->env, sample,
				   key->attributes);

	if (call->result < 0 && call->result >= -MAX_ERRNO)
		set = with_errno(profile, set, -call->result);
	else if (!call->result)
		set = kc_with_number(profile, set, KC_ZERO, 1);
	else if (sample->view.file && kc_syscall_transfers(name))
		set = kc_with_number(profile, set, KC_TRANSFERRED,
				     call->result);
	key->attributes = kc_with_number(profile, set, KC_CALLS, call->calls);
	key->stack = kc_intern_stack(profile, key->stack,
				     kc_intern_frame(profile, &leaf));
}

static void take_sample(struct kc_analysis *analysis,
			struct kc_unwound_sample *sample)
{
	if (sample->view.call)
		label_call(analysis, sample);
	kc_add_sample(analysis, sample);
}

static void free_objects(struct kc_analysis *analysis)
{
	kc_objects_free(objects_of(analysis));
}

const struct kc_analysis_ops kc_syscall_analysis = {
	.roles = BIT(KC_ROLE_SYSCALL),
	.size = sizeof(struct syscalls),
	.take_sample = take_sample,
	.take_record = take_record,
	.free = free_objects,
};
