// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the name and script of a JavaScript function, and finds the function
 * that a BytecodeArray belongs to. A variable named "shared" is the address of
 * a SharedFunctionInfo.
 */
#include "runtime/v8/function.h"

#include "base/clock.h"
#include "base/text.h"

#define SHARED_DATA 8
#define INTERPRETER_DATA_BYTECODE 8
#define DEBUG_INFO_SCRIPT 24

#define SCRIPT_SOURCE 8
#define SCRIPT_NAME 16
#define SCRIPT_LINE_OFFSET 24
#define SCRIPT_ID 64
#define SCRIPT_FUNCTIONS 88
#define SOURCE_LENGTH 12

#define SCOPE_LOCAL_COUNT 24
/*
 * With this many variables or more, a ScopeInfo keeps their names in a separate
 * hash table, and has only a pointer to that table.
 */
#define SCOPE_MANY_LOCALS 75
#define SCOPE_HAS_NAME (BIT(12) | BIT(13))
#define SCOPE_HAS_INFERRED_NAME BIT(14)

#define MAX_SOURCE_CHARACTERS BIT(25)
#define MAX_TRIES 4
#define MAX_LINES BIT(21)
#define MAX_SEARCHED BIT(16)
/*
 * Limits the cost of search(): the next search waits this long for each
 * function and script that the last one visited.
 */
#define SEARCH_PAUSE_NS (100 * 1000ULL)

static void find_lines(struct kc_v8_memory *memory, u64 source,
		       struct kc_v8_script *script)
{
	struct kc_v8_characters text = {};

	script->has_lines =
		kc_v8_u32(memory, source, SOURCE_LENGTH) <=
			MAX_SOURCE_CHARACTERS &&
		kc_v8_characters(memory, source, MAX_SOURCE_CHARACTERS, &text);
	for (size_t i = 0; script->has_lines && i < text.count; i++) {
		u16 unit = text.items[i];
		bool is_crlf = unit == '\r' && i + 1 < text.count &&
			       text.items[i + 1] == '\n';

		/* Unicode's separators of lines and paragraphs count too. */
		if (unit == '\n' || (unit == '\r' && !is_crlf) ||
		    unit == 0x2028 || unit == 0x2029)
			*kc_vec_add(&script->line_starts) = i + 1;
		script->has_lines = script->line_starts.count < MAX_LINES;
	}
	if (!script->has_lines)
		kc_vec_free(&script->line_starts);
	kc_vec_free(&text);
}

u32 kc_v8_line_at(const struct kc_v8_script *script, u32 position)
{
	s64 line = (s64)kc_count_up_to(script->line_starts.items,
				       script->line_starts.count, sizeof(u64),
				       position) +
		   1 + script->line_offset;

	return script->has_lines && line > 0 ? line : 0;
}

/*
 * Returns the cache entry for the Script at @address, and adds one if needed.
 * The garbage collector moves Scripts, so the key is the Script's heap and its
 * id, which is unique in that heap. A new heap may get the address of an old
 * one, so the key includes the script's name and length too.
 */
static struct kc_v8_script *script_at(const struct kc_v8_reader *reader,
				      u64 address)
{
	struct kc_v8_memory *memory = reader->memory;
	u64 source = kc_v8_field(memory, address, SCRIPT_SOURCE);
	u64 string = kc_v8_field(memory, address, SCRIPT_NAME), key;
	u32 id = kc_v8_smi(memory, address, SCRIPT_ID);
	struct kc_v8_script *script;
	KC_BUFFER(name);

	kc_v8_text(memory, string, &name);
	key = kc_hash_bytes(kc_buffer_text(&name), name.size);
	key = kc_hash_mix(kc_hash_mix(key, reader->heap->address), id);
	key = kc_hash_mix(key, kc_v8_u32(memory, source, SOURCE_LENGTH));
	script = kc_map_get_or_add(&reader->scripts->by_identity, key,
				   sizeof(*script));
	if (!script->name) {
		const char *path = kc_buffer_text(&name);

		if (kc_starts_with(path, "file:///"))
			path += strlen("file://");
		script->name = kc_strdup(path);
		script->id = id;
		script->line_offset =
			kc_v8_smi(memory, address, SCRIPT_LINE_OFFSET);
		reader->scripts->bytes += sizeof(*script) + name.size;
	}
	/* Retry, since a read can fail while the GC moves the source text. */
	if (!script->has_lines && script->tries < MAX_TRIES) {
		script->tries++;
		find_lines(memory, source, script);
		reader->scripts->bytes +=
			script->line_starts.count * sizeof(u64);
	}
	if (memory->process->time >= reader->heap->collected) {
		script->heap = reader->heap;
		script->address = address;
		script->epoch = reader->heap->epoch;
	}
	return script;
}

/*
 * Appends to @name the function's name in the ScopeInfo @scope, or else the
 * name that V8 has inferred from an assignment. Sets @start to the function's
 * offset in its script. Returns false if a name cannot be read. In a ScopeInfo,
 * these two names come after the scope's variables, each of which has a name
 * and a word of flags.
 */
static bool read_scope(struct kc_v8_memory *memory, u64 scope,
		       struct kc_buffer *name, u32 *start)
{
	const struct kc_v8_release *release = memory->layout.release;
	u32 flags = kc_v8_u32(memory, scope, release->scope_flags);
	u64 locals = (u32)kc_v8_smi(memory, scope, SCOPE_LOCAL_COUNT);
	u64 at = release->scope_locals +
		 (locals + (locals < SCOPE_MANY_LOCALS ? locals : 1)) *
			 sizeof(u64);
	u64 names[2] = {};

	if (flags & SCOPE_HAS_NAME) {
		names[0] = kc_v8_field(memory, scope, at);
		at += 2 * sizeof(u64);
	}
	if (flags & SCOPE_HAS_INFERRED_NAME) {
		names[1] = kc_v8_field(memory, scope, at);
		at += sizeof(u64);
	}
	*start = kc_v8_smi(memory, scope, release->scope_start ?: at);
	for (size_t i = 0; i < ARRAY_SIZE(names) && !name->size; i++)
		if (kc_v8_is_string(memory, names[i]) &&
		    !kc_v8_text(memory, names[i], name))
			return false;
	return true;
}

bool kc_v8_function_read(const struct kc_v8_reader *reader, u64 shared,
			 struct kc_v8_function *function)
{
	struct kc_v8_memory *memory = reader->memory;
	const struct kc_v8_release *release = memory->layout.release;
	u64 scope = kc_v8_field(memory, shared, release->scope_info);
	u64 script = kc_v8_field(memory, shared, release->script);
	const char *file;
	KC_BUFFER(name);
	u32 start;

	/*
	 * Under a debugger, older releases have a DebugInfo in the Script's
	 * place, which points to the Script.
	 */
	if (!kc_v8_is(memory, script, KC_V8_SCRIPT))
		script = kc_v8_field(memory, script, DEBUG_INFO_SCRIPT);
	if (!kc_v8_is(memory, shared, KC_V8_SHARED_FUNCTION_INFO) ||
	    !kc_v8_is(memory, script, KC_V8_SCRIPT) ||
	    !kc_v8_is(memory, scope, KC_V8_SCOPE_INFO) ||
	    !read_scope(memory, scope, &name, &start))
		return false;
	function->script = script_at(reader, script);
	function->line = kc_v8_line_at(function->script, start);
	file = kc_base_name(function->script->name);
	if (!name.size && *file)
		kc_buffer_printf(&name, "(anonymous %s:%u)", file,
				 function->line);
	function->name =
		kc_strdup(name.size ? kc_buffer_text(&name) : "(anonymous)");
	return true;
}

u64 kc_v8_bytecode_in(struct kc_v8_memory *memory, u64 data)
{
	if (kc_v8_is(memory, data, KC_V8_CODE))
		data = kc_v8_field(memory, data,
				   memory->layout.release->code_data);
	if (kc_v8_is(memory, data, KC_V8_INTERPRETER_DATA))
		data = kc_v8_field(memory, data, INTERPRETER_DATA_BYTECODE);
	return kc_v8_is(memory, data, KC_V8_BYTECODE_ARRAY) ? data : 0;
}

u64 kc_v8_bytecode_of(struct kc_v8_memory *memory, u64 shared)
{
	if (!kc_v8_is(memory, shared, KC_V8_SHARED_FUNCTION_INFO))
		return 0;
	return kc_v8_bytecode_in(memory,
				 kc_v8_field(memory, shared, SHARED_DATA));
}

/*
 * Adds up to @limit functions of the Script @script to the map from bytecode to
 * function, @reader->scripts->owners. Returns how many it has examined.
 */
static u32 list_functions(const struct kc_v8_reader *reader, u64 script,
			  u32 limit)
{
	struct kc_v8_memory *memory = reader->memory;
	u64 list = kc_v8_field(memory, script, SCRIPT_FUNCTIONS);
	u32 count = kc_v8_smi(memory, list, KC_V8_ARRAY_LENGTH);

	count = min(count, limit);
	for (u64 i = 0; i < count; i++) {
		u64 shared = kc_v8_field(memory, list,
					 KC_V8_ARRAY_DATA + i * sizeof(u64)) &
			     ~(u64)KC_V8_WEAK_TAG;
		u64 bytecode = kc_v8_bytecode_of(memory, shared);

		if (bytecode)
			free(kc_map_put(&reader->scripts->owners, bytecode,
					kc_memdup(&shared, sizeof(shared))));
	}
	return count;
}

/*
 * Rebuilds the map from bytecode to function, from the scripts that are known
 * to have survived the last full collection. Other scripts are left out: a dead
 * Script may look intact, while the memory that it points to has been reused.
 */
static void search(const struct kc_v8_reader *reader)
{
	struct kc_v8_scripts *scripts = reader->scripts;
	const struct kc_v8_script *script;
	u32 count = 0;

	kc_map_free(&scripts->owners, free);
	kc_map_for_each(script, &scripts->by_identity)
		if (script->heap == reader->heap &&
		    script->epoch == reader->heap->epoch)
			count += list_functions(reader, script->address,
						MAX_SEARCHED - count);
	scripts->searched_heap = reader->heap;
	scripts->searched_epoch = reader->heap->epoch;
	scripts->next_search =
		reader->memory->process->time +
		(count + scripts->by_identity.count) * SEARCH_PAUSE_NS;
}

static u64 listed_owner(const struct kc_v8_reader *reader, u64 bytecode)
{
	const struct kc_v8_scripts *scripts = reader->scripts;
	const u64 *shared = kc_map_get(&scripts->owners, bytecode);

	if (!shared || scripts->searched_heap != reader->heap ||
	    scripts->searched_epoch != reader->heap->epoch)
		return 0;
	return *shared;
}

u64 kc_v8_owner_of(const struct kc_v8_reader *reader, u64 bytecode, u64 closure)
{
	struct kc_v8_memory *memory = reader->memory;
	u64 shared =
		kc_v8_field(memory, closure, memory->layout.release->shared);

	if (!kc_v8_is(memory, bytecode, KC_V8_BYTECODE_ARRAY))
		return 0;
	if (kc_v8_bytecode_of(memory, shared) == bytecode)
		return shared;
	if (!listed_owner(reader, bytecode) &&
	    memory->process->time >= reader->scripts->next_search)
		search(reader);
	return listed_owner(reader, bytecode);
}

static void free_script(void *value)
{
	struct kc_v8_script *script = value;

	kc_vec_free(&script->line_starts);
	free(script->name);
	free(script);
}

void kc_v8_scripts_free(struct kc_v8_scripts *scripts)
{
	kc_map_free(&scripts->by_identity, free_script);
	kc_map_free(&scripts->owners, free);
	*scripts = (struct kc_v8_scripts){};
}
