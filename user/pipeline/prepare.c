// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches kcollect's support for language runtimes (runtime/runtime.h) to the
 * target processes for a moment, before sampling starts. The aim is to learn
 * what memory each runtime needs the kernel module to copy, so that even the
 * first samples include it. All other state is discarded.
 */
#include "pipeline/prepare.h"

#include "base/clock.h"
#include "runtime/runtime.h"

/*
 * The time limit. Processes that have not been reached by then are skipped, so
 * that sampling starts.
 */
#define BUDGET_NS NSEC_PER_SEC

struct preparation {
	struct kc_runtime_host runtime_host;
	struct kc_thread_specs specs;
	struct kc_host host;
};

/*
 * Drops a runtime's warning. The threads that unwind samples will meet the same
 * problem later, and report it.
 */
static void ignore_note(struct kc_runtime_host *host, const char *text,
			const char *remedy)
{
}

static bool keep_spec(struct kc_runtime_host *host,
		      const struct kc_thread_spec *spec)
{
	*kc_vec_add(
		&container_of(host, struct preparation, runtime_host)->specs) =
		*spec;
	return true;
}

static bool set_chain(struct kc_runtime_host *host,
		      const struct kc_chain_spec *spec)
{
	struct kc_source *source =
		container_of(host, struct preparation, runtime_host)
			->host.reader;

	return source->ops->set_chain && source->ops->set_chain(source, spec);
}

static bool is_wanted_program(struct kc_process *process)
{
	struct kc_proc_status status;

	return kc_process_program(process) &&
	       !kc_proc_status(process->pid, &status) &&
	       kc_runtimes_prepare_for_program(&status);
}

static void prepare(struct preparation *preparation,
		    const struct kc_map_record *map)
{
	struct kc_process process;
	struct kc_runtimes runtimes = {
		.env = { &process, .host = &preparation->runtime_host }
	};

	kc_process_init(&process, &preparation->host, map->pid);
	kc_process_map(&process, map);
	if (kc_runtimes_prepare_for(&preparation->runtime_host, map->path) ||
	    is_wanted_program(&process))
		kc_runtimes_prepare(&runtimes);
	kc_runtimes_detach(&runtimes);
	kc_process_free(&process);
}

struct kc_thread_specs kc_prepare_targets(struct kc_source *source,
					  const struct kc_buffer *records,
					  struct kc_debug_options debug,
					  bool records_waits)
{
	struct preparation preparation = {
		.runtime_host = { ignore_note, keep_spec,
				  .records_waits = records_waits,
				  .from_module = true, .set_chain = set_chain }
	};
	u64 deadline = kc_now() + BUDGET_NS;
	const struct kc_record *record;

	kc_host_init(&preparation.host, NULL, NULL);
	preparation.host.reader = source;
	preparation.host.debug = debug;
	for (size_t at = 0; at < records->size; at += record->size) {
		const struct kc_map_record *map;

		record = (const struct kc_record *)(records->bytes + at);
		if (record->type != KC_RECORD_MAP)
			continue;
		map = kc_record_as(record, struct kc_map_record);
		if (kc_now() < deadline)
			prepare(&preparation, map);
	}
	kc_host_free(&preparation.host);
	return preparation.specs;
}

void kc_prepare_finish(struct kc_source *source, struct kc_thread_specs *specs)
{
	kc_vec_for_each(spec, specs)
		source->ops->set_thread(source, spec);
	kc_vec_free(specs);
}
