// SPDX-License-Identifier: GPL-2.0-only
/*
 * A check of "kcollect doctor --pid": asks kcollect's support for each language
 * runtime (runtime/runtime.h) whether it can read that process.
 */
#include "runtime/runtime.h"

#include "doctor/checks.h"

static const struct {
	enum kc_check_verdict verdict;
	const char *id;
} results[] = {
	[KC_SUPPORT_FULL] = { KC_VERDICT_OK, "runtime-understood" },
	[KC_SUPPORT_PARTIAL] = { KC_VERDICT_WARNING,
				 "runtime-partly-understood" },
	[KC_SUPPORT_NONE] = { KC_VERDICT_PROBLEM, "runtime-not-understood" },
};

/*
 * Discards a warning that the code for a language runtime has raised. Such
 * warnings are for the summary that follows a profile, and "kcollect doctor"
 * records no profile.
 */
static void ignore_note(struct kc_runtime_host *host, const char *text,
			const char *remedy)
{
}

static bool refuse_thread(struct kc_runtime_host *host,
			  const struct kc_thread_spec *spec)
{
	return false;
}

static void ask(struct kc_doctor *ctx, struct kc_runtime *runtime)
{
	KC_BUFFER(text);
	enum kc_runtime_support support =
		runtime->ops->describe(runtime, &text);

	kc_find(ctx, results[support].verdict, results[support].id, NULL, "%s",
		kc_buffer_text(&text));
}

void kc_check_runtime(struct kc_doctor *ctx)
{
	struct kc_runtime_host host = { ignore_note, refuse_thread,
					.from_module = ctx->is_loaded };
	struct kc_runtimes runtimes = { .env = { &ctx->process,
						 .host = &host } };

	if (!ctx->is_readable)
		return;
	kc_runtimes_attach(&runtimes);
	kc_for_each_runtime(runtime, &runtimes)
		if (runtime->ops->describe)
			ask(ctx, runtime);
	kc_runtimes_detach(&runtimes);
}
