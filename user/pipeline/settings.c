// SPDX-License-Identifier: GPL-2.0-only
/*
 * Repeats the search for the processes to profile, and frees struct
 * kc_settings, which says what to sample and how.
 */
#include "pipeline/settings.h"

bool kc_settings_find_again(struct kc_settings *settings)
{
	struct kc_request *request = &settings->request;
	struct kc_error error;

	kc_request_free(request);
	request->cgroup = NULL;
	request->polled_cgroup = NULL;
	settings->target.size = 0;
	if (kc_targets_resolve(&settings->targets, request, &settings->target,
			       true, &error))
		return false;
	request->target = kc_buffer_text(&settings->target);
	return request->pids.count || request->cgroup;
}

u32 kc_settings_pid(const struct kc_settings *settings)
{
	const struct kc_request *request = &settings->request;

	return !kc_request_is_wide(request) && request->processes.count == 1 ?
		       request->processes.items[0] :
		       0;
}

void kc_settings_free(struct kc_settings *settings)
{
	kc_request_free(&settings->request);
	kc_targets_free(&settings->targets);
	kc_filter_free(&settings->filter);
	kc_idle_hints_free(&settings->hints);
	kc_vec_free(&settings->event_names);
	kc_buffer_free(&settings->target);
	kc_buffer_free(&settings->command_line);
}
