// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds V8's frames by their frame records: the saved fp and return address
 * that fp points at. Below its record, a JavaScript frame has its context and
 * its closure (the JSFunction). An interpreted frame also has its BytecodeArray
 * and its offset in that array. Other frames have a frame type in the place of
 * the context.
 */
#include "runtime/v8/walker.h"

#include "base/markers.h"
#include "runtime/v8/frameless.h"

#define FRAME_CONTEXT_OR_TYPE 8
#define FRAME_CLOSURE 16
#define FRAME_BYTECODE 32
#define FRAME_BYTECODE_OFFSET 40
#define WASM_FRAME_TYPE 8
/*
 * On x86-64, baseline code calls a builtin to make its frame. The call is at
 * this offset in the code, so up to there the return address is at sp.
 */
#define BASELINE_PROLOGUE_CALL 15
#define MAX_POINTS BIT(17)
#define MAX_POINTS_IN_CODE 4096

/*
 * How to recognize an interpreted frame. The interpreter calls the handler of a
 * function's first bytecode, and each handler jumps to the next. So the frame's
 * pc is always just after that one call, where the interpreter reloads the
 * BytecodeArray and the bytecode offset from the frame. @reload has the
 * possible first bytes of that code, in hex, and the two registers are given by
 * their DWARF numbers.
 */
static const struct interpreter {
	const char *reload[2];
	u8 bytecode_register, offset_register;
} x86_64_interpreter = { { "4c8b65e0448b4ddc" }, 12, 9 },
  arm64_interpreter = { { "b4035ef8b3", "9f2403d5b4035ef8b3" }, 20, 19 };

/* A point is the cached result of analyzing the code at one instruction. */
struct point {
	struct kc_v8_return returns_to;
	bool interprets;
	/*
	 * If the instruction is in a builtin, its frame id (unwind/frames.h). 0
	 * until a walk needs the id.
	 */
	u32 frame;
};

static const struct interpreter *interpreter_of(const struct kc_walk *walk)
{
	return walk->arch->lr ? &arm64_interpreter : &x86_64_interpreter;
}

static u64 frame_slot(struct kc_walk *walk, u64 below_fp)
{
	u64 word = 0;

	kc_walk_read(walk, walk->at.fp - below_fp, &word);
	return word;
}

static struct point analyze(struct kc_walk *walk, bool is_builtin)
{
	const char *const *reload = interpreter_of(walk)->reload;
	u64 pc = walk->at.pc;
	struct kc_code code;

	kc_code_open(&code, walk->rules->process, walk->arch,
		     kc_walk_address(walk));
	if ((kc_code_matches(&code, pc, reload[0]) ||
	     (reload[1] && kc_code_matches(&code, pc, reload[1]))) &&
	    kc_code_matches(&code, pc - 2, walk->arch->lr ? "3fd6" : "ffd1"))
		return (struct point){ .interprets = true };
	if (!is_builtin && !walk->at.interrupted)
		return (struct point){};
	return (struct point){ .returns_to = kc_v8_find_return(&code, pc,
							       is_builtin) };
}

/*
 * Returns the point for the frame that @walk has reached, and analyzes the code
 * unless the point is cached in @points. @offset is the instruction's offset in
 * V8's binary if @is_builtin, and otherwise in the piece of JIT code that
 * @points belongs to.
 */
static struct point *point_at(struct kc_map *points, struct kc_walk *walk,
			      u64 offset, bool is_builtin)
{
	u64 key = offset << 1 | walk->at.interrupted;
	struct point *point = kc_map_get(points, key);

	if (likely(point))
		return point;
	if (points->count == (is_builtin ? MAX_POINTS : MAX_POINTS_IN_CODE))
		kc_map_free(points, free);
	point = kc_map_get_or_add(points, key, sizeof(*point));
	*point = analyze(walk, is_builtin);
	return point;
}

static enum kc_step leave_by_record(struct kc_walk *walk)
{
	u64 record = walk->at.fp, fp, pc;

	if (record < walk->at.sp || record % sizeof(u64))
		return KC_STEP_BROKEN;
	if (!kc_walk_read(walk, record, &fp) ||
	    !kc_walk_read(walk, record + sizeof(u64), &pc))
		return kc_walk_unreadable(walk, record);
	kc_walk_jump(walk, pc, record + 2 * sizeof(u64), fp);
	walk->at.sp_guessed = walk->arch->lr;
	return KC_STEP_MORE;
}

static enum kc_step leave(struct kc_walk *walk, struct kc_v8_return where)
{
	const struct kc_cursor *at = &walk->at;
	u64 pc = 0, sp = at->sp;

	if (where.place == KC_V8_ON_STACK) {
		kc_walk_read(walk, sp + where.at, &pc);
		sp += where.at + sizeof(u64);
	} else if (where.place == KC_V8_IN_REGISTER && at->interrupted) {
		kc_walk_register(walk, where.at, &pc);
	}
	if (!pc || !kc_is_return_address(walk, kc_walk_strip(walk, pc)))
		return leave_by_record(walk);
	kc_walk_jump(walk, pc, sp, at->fp);
	walk->at.sp_guessed = walk->arch->lr;
	return KC_STEP_MORE;
}

static u32 stub_frame(struct kc_v8_walker *walker, const char *name)
{
	struct kc_named_frame frame = { .kind = KC_FRAME_STUB,
					.name = name,
					.language = KC_LANGUAGE_JAVASCRIPT };

	return walker->sink->named(walker->sink, &frame);
}

static u32 intern(struct kc_v8_walker *walker, const struct kc_v8_code *code,
		  const struct kc_v8_site *site)
{
	static const enum kc_frame_kind kinds[] = {
		[KC_V8_INTERPRETED] = KC_FRAME_INTERPRETED,
		[KC_V8_BASELINE] = KC_FRAME_C1,
		[KC_V8_OPTIMIZED] = KC_FRAME_JIT,
	};
	const struct kc_v8_function *function;
	struct kc_named_frame frame;

	if (!code->functions.count)
		return stub_frame(walker, code->tier == KC_V8_REGEXP ?
						  "(regular expression)" :
						  "(stub)");
	function = &code->functions.items[site->function].function;
	frame = (struct kc_named_frame){ site->function ? KC_FRAME_INLINED :
							  kinds[code->tier],
					 function->name, function->script->name,
					 site->line, KC_LANGUAGE_JAVASCRIPT };
	return walker->sink->named(walker->sink, &frame);
}

static bool push_site(struct kc_v8_walker *walker, struct kc_walk *walk,
		      const struct kc_v8_code *code, struct kc_v8_site *site)
{
	if (unlikely(!site->frame))
		site->frame = intern(walker, code, site);
	walker->frames += !!code->functions.count;
	return kc_walk_push_virtual(walk, site->frame);
}

/*
 * Pushes a frame for each function that is inlined at @address, the innermost
 * first. Returns the site (a source line; see code.h) in the outermost
 * function, which is @code's own, or NULL if the walk has no room for more
 * frames.
 */
static struct kc_v8_site *push_inlined(struct kc_v8_walker *walker,
				       struct kc_walk *walk,
				       const struct kc_v8_code *code,
				       u64 address)
{
	struct kc_v8_site *site = kc_v8_site_at(code, address - code->start);

	for (; site->function;
	     site = &code->functions.items[site->function].call)
		if (!push_site(walker, walk, code, site))
			return NULL;
	return site;
}

static bool push_code(struct kc_v8_walker *walker, struct kc_walk *walk,
		      const struct kc_v8_entry *entry, u64 address)
{
	struct kc_v8_site *site;

	if (!entry) {
		walker->frames++;
		walker->unnamed++;
		return kc_walk_push_marker(walk, KC_UNKNOWN_METHOD);
	}
	site = push_inlined(walker, walk, &entry->code, address);
	return site && push_site(walker, walk, &entry->code, site);
}

static struct kc_v8_entry *find_code(struct kc_v8_walker *walker,
				     struct kc_walk *walk, u64 address,
				     u64 bytecode)
{
	struct kc_v8_query query = { walk->sample->head->tid, address, bytecode,
				     0 };
	struct kc_v8_entry *entry = kc_v8_cache_find(&walker->cache, &query);

	if (likely(entry) || !kc_walk_spend(walk))
		return entry;
	query.closure = frame_slot(walk, FRAME_CLOSURE);
	return kc_v8_cache_load(&walker->cache, &query);
}

/*
 * Returns the address of the bytecode that an interpreted frame is running.
 * @saved is that address according to the frame, but bytecode handlers update
 * the frame only before a call. So if the sample interrupted this frame's
 * handler, use the offset register, provided that the bytecode register still
 * points at @bytecode, the frame's BytecodeArray.
 */
static u64 latest_bytecode(struct kc_walk *walk, const struct kc_v8_code *code,
			   u64 bytecode, u64 saved)
{
	const struct interpreter *interpreter = interpreter_of(walk);
	const u64 *regs = walk->sample->regs->reg;
	u64 address = bytecode + regs[interpreter->offset_register];

	return walk->at.depth == 1 &&
			       regs[interpreter->bytecode_register] ==
				       bytecode &&
			       address - code->start < code->size ?
		       address :
		       saved;
}

static enum kc_step step_interpreted(struct kc_v8_walker *walker,
				     struct kc_walk *walk)
{
	u64 bytecode = frame_slot(walk, FRAME_BYTECODE);
	u64 first = walker->cache.memory.layout.release->bytecodes - KC_V8_TAG;
	u64 address = bytecode +
		      max(first, frame_slot(walk, FRAME_BYTECODE_OFFSET) >> 32);
	struct kc_v8_entry *entry = NULL;

	if (kc_v8_is_pointer(bytecode))
		entry = find_code(walker, walk, address, bytecode);
	if (entry)
		address =
			latest_bytecode(walk, &entry->code, bytecode, address);
	if (!push_code(walker, walk, entry, address))
		return KC_STEP_TRUNCATED;
	return leave_by_record(walk);
}

static enum kc_step step_builtin(struct kc_v8_walker *walker,
				 struct kc_walk *walk, u64 offset)
{
	struct point *point = point_at(&walker->points, walk, offset, true);

	if (point->interprets && walker->knows_layout)
		return step_interpreted(walker, walk);
	if (unlikely(!point->frame)) {
		const struct kc_mapping *text = kc_process_mapping(
			walk->rules->process, walker->builtins.text);

		if (!text)
			return KC_STEP_BROKEN;
		point->frame = walker->sink->native(walker->sink, text,
						    text->start + offset -
							    text->offset);
	}
	if (!kc_walk_push_virtual(walk, point->frame))
		return KC_STEP_TRUNCATED;
	return leave(walk, point->returns_to);
}

/*
 * Unwinds a frame of JIT code that could not be read: code outside V8's heap,
 * such as WebAssembly, or code that a garbage collection may have replaced
 * since the sample.
 */
static enum kc_step step_unknown(struct kc_v8_walker *walker,
				 struct kc_walk *walk, bool is_mapped)
{
	u64 type = frame_slot(walk, FRAME_CONTEXT_OR_TYPE);
	bool pushed;

	if (!is_mapped)
		return KC_STEP_BROKEN;
	if (type == WASM_FRAME_TYPE)
		pushed =
			kc_walk_push(walk, stub_frame(walker, "(WebAssembly)"));
	else if (kc_v8_is_pointer(type))
		pushed = push_code(walker, walk, NULL, 0);
	else
		return kc_walk_unnamed(walk);
	if (!pushed)
		return KC_STEP_TRUNCATED;
	return walk->at.interrupted ?
		       leave(walk, analyze(walk, false).returns_to) :
		       leave_by_record(walk);
}

static struct point point_in_code(struct kc_v8_entry *entry,
				  struct kc_walk *walk)
{
	u64 offset = walk->at.pc - entry->code.start;

	if (!walk->at.interrupted && entry->code.tier != KC_V8_STUB)
		return (struct point){};
	if (entry->code.tier == KC_V8_BASELINE && !walk->arch->lr &&
	    offset <= BASELINE_PROLOGUE_CALL)
		return (struct point){ .returns_to.place = KC_V8_ON_STACK };
	return *point_at(&entry->points, walk, offset, false);
}

static enum kc_step step_generated(struct kc_v8_walker *walker,
				   struct kc_walk *walk, bool is_mapped)
{
	u64 address = kc_walk_address(walk);
	struct kc_unwinder *jit_file =
		kc_runtimes_with_jit_file(walker->runtime.set, address);
	struct kc_v8_entry *entry = NULL;
	struct point point;

	if (walk->at.interrupted ||
	    frame_slot(walk, FRAME_CONTEXT_OR_TYPE) != WASM_FRAME_TYPE)
		entry = find_code(walker, walk, address, 0);
	/*
	 * If the process writes a perf map or a jitdump, that file names the
	 * frame, and only the inlined functions are added here.
	 */
	if (jit_file) {
		if (entry && !push_inlined(walker, walk, &entry->code, address))
			return KC_STEP_TRUNCATED;
		return jit_file->ops->step(jit_file, walk);
	}
	if (!entry)
		return step_unknown(walker, walk, is_mapped);
	point = point_in_code(entry, walk);
	/*
	 * With V8's option --interpreted-frames-native-stack, each interpreted
	 * function runs in a stub that is a copy of the interpreter's entry
	 * code.
	 */
	if (point.interprets && entry->code.tier == KC_V8_STUB)
		return step_interpreted(walker, walk);
	if (!push_code(walker, walk, entry, address))
		return KC_STEP_TRUNCATED;
	return leave(walk, point.returns_to);
}

enum kc_step kc_v8_walk(struct kc_v8_walker *walker, struct kc_walk *walk)
{
	enum kc_step step = KC_STEP_MORE;

	for (bool is_first = true; step == KC_STEP_MORE; is_first = false) {
		u64 address = kc_walk_address(walk), offset = 0;
		const struct kc_mapping *mapping =
			kc_process_mapping(walk->rules->process, address);

		if (mapping)
			offset = kc_v8_builtin_offset(&walker->builtins,
						      mapping, address);
		if (offset)
			step = step_builtin(walker, walk, offset);
		else if (is_first || (walker->knows_layout && mapping &&
				      !mapping->inode && !mapping->original))
			step = step_generated(walker, walk, mapping);
		else
			break;
	}
	return step;
}

void kc_v8_walker_forget_frames(struct kc_v8_walker *walker)
{
	struct point *point;

	kc_map_for_each(point, &walker->points)
		point->frame = 0;
	kc_v8_cache_forget_frames(&walker->cache);
}

void kc_v8_walker_free(struct kc_v8_walker *walker)
{
	kc_map_free(&walker->points, free);
	kc_v8_cache_clear(&walker->cache);
	kc_v8_builtins_free(&walker->builtins);
}
