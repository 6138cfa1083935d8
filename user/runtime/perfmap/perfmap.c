// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handles JIT code in any process, unless support for a specific language, such
 * as HotSpot, claims it (see runtime/runtime.h). Such code is named from the
 * process's jitdump or else its perf map, and unwound by frame pointer or by
 * prologue analysis.
 */
#include <errno.h>

#include "base/text.h"
#include "runtime/host.h"
#include "runtime/perfmap/jitdump_file.h"
#include "runtime/perfmap/map_file.h"

/*
 * Code this short may be a trampoline that makes a call without setting up a
 * frame pointer, as CPython's perf trampolines do.
 */
#define MAX_TRAMPOLINE_BYTES 32
#define MAX_UNNAMED 65536
#define WRITE_MAP "have the process write one, as with node --perf-basic-prof"
#define BRING_MAP \
	"copy it beside the recording; jcmd PID Compiler.perfmap and node --perf-basic-prof write one"

/*
 * Code that was sampled before its jitdump record could be read, as happens
 * when a JIT buffers its dump. Its frame is renamed when the record arrives.
 */
struct unnamed {
	u64 address;
	u64 time; /* of its first sample */
	u32 frame;
};

struct jit {
	struct kc_runtime runtime;
	struct kc_runtime_env env;
	struct kc_dump_file file;
	struct kc_perf_map map;
	/*
	 * Each struct kc_jit_line caches its frame id (unwind/frames.h) along
	 * with a copy of this counter. The id is valid only while the copy
	 * matches, so forget_frames() invalidates all ids by incrementing the
	 * counter.
	 */
	u32 frame_generation;
	bool met_unnamed_code;
	struct kc_map unnamed; /* struct unnamed, by address */
	/*
	 * @file.offset when the jitdump was last searched for the names of the
	 * code in @unnamed.
	 */
	u64 unnamed_offset;

	/* The last trampoline whose layout could be inferred. */
	u64 trampoline_size, trampoline_call_end;
	struct kc_frame_layout trampoline_layout;
};

static struct kc_runtime *attach(const struct kc_runtime_env *env)
{
	struct jit *jit = kc_new(struct jit);

	jit->env = *env;
	jit->frame_generation = 1;
	jit->file.process = env->process;
	jit->map.process = env->process;
	jit->file.dump.table.spent = &env->process->host->jit_bytes;
	jit->map.table.spent = &env->process->host->jit_bytes;
	return &jit->runtime;
}

static u32 frame_at(struct jit *jit, struct kc_jit_symbol *symbol, u64 address)
{
	struct kc_jit_line *line = kc_jit_line_at(symbol, address);
	struct kc_frame_sink *frames = jit->env.frames;

	if (line->frame_generation != jit->frame_generation) {
		struct kc_named_frame frame = { KC_FRAME_JIT, symbol->name,
						line->file, line->line,
						KC_LANGUAGE_OTHER };

		line->frame = frames->named(frames, &frame);
		line->frame_generation = jit->frame_generation;
	}
	return line->frame;
}

/*
 * The frame layout (how to find the caller) of the trampoline @symbol while it
 * calls another function. NULL if @symbol is too long to be a trampoline, or is
 * not stopped at a call. If no layout can be inferred, as when the process is
 * gone, the layout of the last trampoline is used, provided that it has the
 * same size and call offset.
 */
static const struct kc_frame_layout *
trampoline_layout(struct jit *jit, struct kc_walk *walk,
		  struct kc_jit_symbol *symbol)
{
	u64 size = symbol->end - symbol->start,
	    call_end = walk->at.pc - symbol->start;

	if (size > MAX_TRAMPOLINE_BYTES || walk->at.interrupted)
		return NULL;
	if (symbol->call_end == call_end)
		return &symbol->call_layout;
	symbol->call_end = call_end;
	symbol->call_layout = kc_walk_generated_layout(walk);
	if (symbol->call_layout.kind) {
		jit->trampoline_size = size;
		jit->trampoline_call_end = call_end;
		jit->trampoline_layout = symbol->call_layout;
	} else if (size == jit->trampoline_size &&
		   call_end == jit->trampoline_call_end) {
		symbol->call_layout = jit->trampoline_layout;
	}
	return &symbol->call_layout;
}

/*
 * Gives an anonymous mapping a path that includes the pid. Native frames are
 * interned by path, so when give_late_names() renames a frame, it would
 * otherwise rename other processes' frames too. Outputs show only the base
 * name, which stays the same.
 */
static void make_path_unique(const struct kc_process *process,
			     struct kc_mapping *mapping)
{
	char *path = kc_asprintf("/proc/%u/%s", process->pid,
				 kc_base_name(mapping->path));

	free(mapping->path);
	mapping->path = path;
}

static void await_name(struct jit *jit, struct kc_mapping *mapping, u64 address)
{
	struct kc_frame_sink *frames = jit->env.frames;
	struct unnamed *code;

	if (jit->unnamed.count == MAX_UNNAMED ||
	    kc_map_get(&jit->unnamed, address))
		return;
	make_path_unique(jit->env.process, mapping);
	code = kc_new(struct unnamed);
	*code = (struct unnamed){ address, jit->env.process->time,
				  frames->native(frames, mapping, address) };
	kc_map_put(&jit->unnamed, address, code);
}

static void give_late_names(struct jit *jit)
{
	struct kc_frame_sink *frames = jit->env.frames;
	struct kc_map waiting = {};
	struct unnamed *code;

	jit->unnamed_offset = jit->file.offset;
	kc_map_for_each(code, &jit->unnamed) {
		struct kc_jit_symbol *symbol =
			kc_dump_file_find(&jit->file, code->address);

		if (!symbol) {
			kc_map_put(&waiting, code->address, code);
			continue;
		}
		if (symbol->since <= code->time)
			frames->rename(frames, code->frame,
				       frame_at(jit, symbol, code->address));
		free(code);
	}
	kc_map_free(&jit->unnamed, NULL);
	jit->unnamed = waiting;
}

/* The kernel's pages, [vdso] and [uprobes], have no file either. */
static bool is_generated(const struct kc_mapping *mapping)
{
	return mapping && !mapping->inode &&
	       !strcmp(kc_base_name(mapping->path), "[anon]");
}

static enum kc_step step_unnamed(struct jit *jit, struct kc_walk *walk,
				 u64 address)
{
	struct kc_mapping *mapping =
		kc_process_mapping(jit->env.process, address);

	if (is_generated(mapping)) {
		/*
		 * Report a missing perf map only if no other runtime, such as
		 * HotSpot, is attached to the process. In a JVM, unnamed code
		 * may be just a small trampoline that a library has generated,
		 * which is no reason to ask the user for a perf map.
		 */
		jit->met_unnamed_code |= walk->unwinders ==
					 &jit->runtime.unwinder;
		if (jit->file.mapping.path)
			await_name(jit, mapping, address);
	}
	return kc_walk_unnamed(walk);
}

static bool claims(struct kc_unwinder *self, u64 address, bool leftover)
{
	return leftover;
}

static struct kc_jit_symbol *symbol_at(struct jit *jit, u64 address)
{
	return kc_dump_file_find(&jit->file, address) ?:
		       kc_perf_map_find(&jit->map, address);
}

static bool has_jit_file(struct kc_runtime *runtime, u64 address)
{
	struct jit *jit = container_of(runtime, struct jit, runtime);

	return symbol_at(jit, address) || jit->map.offset || jit->file.offset;
}

static u32 name_code(struct kc_runtime *runtime, u64 address)
{
	struct jit *jit = container_of(runtime, struct jit, runtime);
	struct kc_mapping *mapping =
		kc_process_mapping(jit->env.process, address);
	struct kc_jit_symbol *symbol = symbol_at(jit, address);

	jit->met_unnamed_code |= !symbol && is_generated(mapping);
	return symbol ? frame_at(jit, symbol, address) : 0;
}

static enum kc_step step(struct kc_unwinder *self, struct kc_walk *walk)
{
	struct jit *jit = container_of(self, struct jit, runtime.unwinder);
	u64 address = kc_walk_address(walk);
	struct kc_jit_symbol *symbol = symbol_at(jit, address);

	if (!symbol)
		return step_unnamed(jit, walk, address);
	if (!kc_walk_push(walk, frame_at(jit, symbol, address)))
		return KC_STEP_TRUNCATED;
	return kc_walk_generated(walk, trampoline_layout(jit, walk, symbol));
}

static enum kc_step end(struct kc_unwinder *self, struct kc_walk *walk,
			enum kc_step result)
{
	struct jit *jit = container_of(self, struct jit, runtime.unwinder);

	if (jit->unnamed.count && jit->unnamed_offset != jit->file.offset)
		give_late_names(jit);
	return result;
}

static const char *refusal(int error)
{
	switch (error) {
	case -ENOENT:
		return "does not exist";
	case -EINVAL:
		return "is not a regular file";
	case -EPERM:
		return "belongs to another user";
	case -ESTALE:
		return "is older than the process";
	case -EFBIG:
		return "is over the limit of 1 GiB";
	default:
		return "cannot be read";
	}
}

static void report_map(const struct jit *jit)
{
	const struct kc_perf_map *map = &jit->map;
	const char *name = map->process->name;

	if (map->error && jit->met_unnamed_code && !jit->file.mapping.path)
		kc_runtime_note(
			&jit->runtime,
			map->process->host->origin ? BRING_MAP : WRITE_MAP,
			"generated code in %s has no names: its /tmp/perf-PID.map %s",
			name, refusal(map->error));
	else if (map->table.bad_lines)
		kc_runtime_note(
			&jit->runtime,
			"a line is START SIZE NAME, in hex, of at most 64 KiB",
			"malformed lines in the perf map of %s were skipped: %llu, first line %llu",
			name, map->table.bad_lines, map->table.first_bad_line);
	if (map->was_paused)
		kc_runtime_note(
			&jit->runtime,
			"have the process append to it, or write a jitdump",
			"generated code in %s had no names at times, as its perf map was rewritten at over 4 MB a second",
			name);
}

static void report_dump(const struct jit *jit)
{
	static const char use_map[] = "have the process write a perf map too";
	const struct kc_dump_file *file = &jit->file;
	const struct kc_jitdump *dump = &file->dump;
	const char *name = file->process->name;

	if (file->error == -ETIME)
		kc_runtime_note(
			&jit->runtime, "give perf record -k 1",
			"the jitdump of %s is not read, as the samples are stamped with another clock",
			name);
	else if (file->error)
		kc_runtime_note(&jit->runtime, use_map, "the jitdump of %s %s",
				name,
				file->error == -ESTALE ? "was replaced" :
							 refusal(file->error));
	else if (dump->unreadable)
		kc_runtime_note(
			&jit->runtime, use_map,
			"the jitdump of %s is malformed, and the rest of it was not read",
			name);
	else if (file->lacks_bytes && jit->unnamed.count)
		kc_runtime_note(
			&jit->runtime, use_map,
			"the jitdump of %s ends %s, so its newest code has no names",
			name,
			kc_jitdump_is_truncated(dump) ? "within a record" :
							"early");
	if (dump->bad_records)
		kc_runtime_note(
			&jit->runtime,
			"a name may have 64 KiB, and a function's lines 16 MiB",
			"malformed records in the jitdump of %s were skipped: %llu",
			name, dump->bad_records);
	if (dump->other_clock)
		kc_runtime_note(
			&jit->runtime,
			"have the JIT use CLOCK_MONOTONIC, outside any time namespace",
			"the jitdump of %s is stamped with another clock, so code at a reused address may have its successor's name",
			name);
}

static void forget_frames(struct kc_runtime *runtime)
{
	struct jit *jit = container_of(runtime, struct jit, runtime);

	jit->frame_generation++;
	kc_map_free(&jit->unnamed, free);
}

static void detach(struct kc_runtime *runtime)
{
	struct jit *jit = container_of(runtime, struct jit, runtime);

	/*
	 * A JIT flushes its buffered records at exit, so read the dump once
	 * more.
	 */
	jit->file.read_at = 0;
	give_late_names(jit);
	report_dump(jit);
	report_map(jit);
	if (jit->map.table.was_full || jit->file.dump.table.was_full)
		kc_runtime_note(
			&jit->runtime,
			"profile fewer processes at once, or with fewer --workers",
			"some generated code in %s has no names, as those of all processes are over the limit of 1 GiB",
			jit->env.process->name);
	kc_map_free(&jit->unnamed, free);
	kc_dump_file_free(&jit->file);
	kc_jit_table_free(&jit->map.table);
	free(jit);
}

const struct kc_runtime_ops kc_perfmap_runtime = {
	.unwinder = { .claims = claims, .step = step, .end = end },
	.attach = attach,
	.has_jit_file = has_jit_file,
	.name_code = name_code,
	.forget_frames = forget_frames,
	.detach = detach,
};
