// SPDX-License-Identifier: GPL-2.0-only
/*
 * The first byte chooses a release of V8 and an architecture. The rest is a
 * list of changes to a heap that has one function in every tier. The code of
 * each tier is read before the changes and after them.
 */
#include "format/varint.h"
#include "fuzz.h"
#include "pages.h"
#include "runtime/v8/cache.h"
#include "runtime/v8/frameless.h"

#define BASE (4 * KC_V8_PAGE_BYTES)
#define HEAP (BASE + 128)
#define OBJECTS (BASE + 256)
#define TRACER (BASE + PAGE_BYTES)
#define FIRST_TYPE 128 /* after those of strings */
#define INSTRUCTIONS 96
#define CODE_BYTES 16
#define EXITS 10
#define SAMPLED_OFFSET 4
/* The SourcePosition of the script's second line. */
#define SECOND_LINE 6ULL
#define SMI(value) ((u64)(value) << 32)
#define BYTES(...)                             \
	add_bytes((const u8[]){ __VA_ARGS__ }, \
		  sizeof((const u8[]){ __VA_ARGS__ }))

enum {
	CONS = 1,
	EXTERNAL,
	SLICED,
	THIN = 5,
	ONE_BYTE = 8
};
enum {
	IGNITION,
	SPARKPLUG,
	MAGLEV,
	TURBOFAN,
	TIERS
};

static u8 memory[2 * PAGE_BYTES];
static const struct kc_v8_release *release;
static u64 next_object, meta_map;

static void set_bytes(u64 address, const void *bytes, size_t size)
{
	memcpy(memory + (address - BASE), bytes, size);
}

static void set(u64 object, u64 offset, u64 word)
{
	set_bytes((object & ~(u64)KC_V8_TAG) + offset, &word, sizeof(word));
}

static void set_u32(u64 object, u64 offset, u32 value)
{
	set_bytes(object - KC_V8_TAG + offset, &value, sizeof(value));
}

static u64 allocate(size_t size)
{
	u64 object = next_object + KC_V8_TAG;

	next_object += (size + 15) / 16 * 16;
	require(next_object <= TRACER);
	return object;
}

static u64 add_object(u32 type, size_t size)
{
	u64 map = allocate(16), object = allocate(size);

	set(map, 0, meta_map);
	set_u32(map, 12, type);
	set(object, 0, map);
	return object;
}

static u64 add_bytes(const void *bytes, size_t size)
{
	u64 array = allocate(KC_V8_ARRAY_DATA + size);

	set(array, KC_V8_ARRAY_LENGTH, SMI(size));
	set_bytes(array - KC_V8_TAG + KC_V8_ARRAY_DATA, bytes, size);
	return array;
}

static u64 add_list(u64 object)
{
	u64 list = add_bytes(&object, sizeof(object));

	set(list, KC_V8_ARRAY_LENGTH, SMI(1));
	return list;
}

static u64 add_string(u32 type, u32 length, u64 first, u64 second)
{
	u64 string = add_object(type, 32);

	set_u32(string, 12, length);
	set(string, 16, first);
	set(string, 24, second);
	return string;
}

/* "work", from a string of each representation. */
static u64 add_name(void)
{
	u64 wide = add_string(0, 3, 'x' | 'w' << 16 | (u64)'o' << 32, 0);
	u64 outside = BYTES('r', 'k') - KC_V8_TAG + KC_V8_ARRAY_DATA;
	u64 external = add_string(EXTERNAL | ONE_BYTE, 2, 0, outside);

	return add_string(CONS, 4, add_string(SLICED, 2, wide, SMI(1)),
			  add_string(THIN, 2, external, 0));
}

static u64 add_positions(u64 position)
{
	KC_BUFFER(table);

	kc_add_varint(&table, 2);
	kc_add_varint(&table, position << 1);
	return add_bytes(table.bytes, table.size);
}

static u64 add_shared(u64 bytecode)
{
	u64 shared = add_object(FIRST_TYPE + KC_V8_SHARED_FUNCTION_INFO, 48);
	u64 script = add_object(FIRST_TYPE + KC_V8_SCRIPT, 96);
	u64 scope = add_object(FIRST_TYPE + KC_V8_SCOPE_INFO, 80);

	set(script, 8, add_string(ONE_BYTE, 3, 'a' | '\n' << 8 | 'b' << 16, 0));
	set(script, 16, add_string(ONE_BYTE, 1, 's', 0));
	set(script, 88, add_list(shared | KC_V8_WEAK_TAG));
	set_u32(scope, release->scope_flags, BIT(12));
	set(scope, release->scope_locals, add_name());
	set(shared, 8, bytecode);
	set(shared, release->scope_info, scope);
	set(shared, release->script, script);
	return shared;
}

/* Two interpreted frames of the first literal, for Maglev. */
static u64 add_translation(void)
{
	const char *counts = release->operand_counts ?: "00";
	u8 bytes[16] = { 2, 0, 4, 4, 1 };

	bytes[5 + counts[1] - '0'] = 1;
	return add_bytes(bytes, sizeof(bytes));
}

/* The function is inlined into itself. */
static u64 add_deoptimization_data(u64 shared)
{
	u64 data = allocate(release->deopt_shared + 64), wrapper = allocate(16);
	const u64 inlining[] = { SECOND_LINE, 0 };

	set(wrapper, 8, shared);
	set(data, 16, add_translation());
	set(data, release->deopt_literals, add_list(shared));
	set(data, release->deopt_shared,
	    release->wraps_shared ? wrapper : shared);
	set(data, release->deopt_shared + 8,
	    add_bytes(inlining, sizeof(inlining)));
	set(data, release->deopt_shared + 16, SMI(EXITS));
	set(data, release->deopt_shared + 56, SMI(EXITS));
	return data;
}

/*
 * Returns the address of the instructions: on x86-64, a loop with a branch to
 * the deoptimizer. A table with one safepoint follows them.
 */
static u64 add_code(int tier, u64 data, u64 positions)
{
	static const u8 loop[] = "\x90\x90\x90\x90\x90\x74\x03\xeb\xf7\xc3";
	bool has_stream = release->has_instruction_stream;
	u64 header =
		add_object(FIRST_TYPE + (has_stream ? KC_V8_INSTRUCTION_STREAM :
						      KC_V8_CODE),
			   INSTRUCTIONS + CODE_BYTES + 32);
	u64 code = has_stream ? add_object(FIRST_TYPE + KC_V8_CODE, 64) :
				header;
	u64 start = header - KC_V8_TAG + INSTRUCTIONS;
	u32 table[5] = { [4] = (SAMPLED_OFFSET + 1) | 1 << 8 };

	set(header, 8, code);
	set(code, 32, header);
	set(code, 40, start);
	set(code, release->code_data, data);
	set(code, release->code_positions, positions);
	set_u32(code, release->code_flags,
		release->baseline_kind + tier - SPARKPLUG);
	set_u32(code, release->code_size, CODE_BYTES);
	table[release->safepoint_count] = 1;
	table[release->safepoint_count + 1] = BIT(0) | BIT(4) | BIT(7);
	set_bytes(start, loop, sizeof(loop));
	set_bytes(start + CODE_BYTES, table, sizeof(table));
	return start;
}

static void build_heap(void)
{
	const double utilization = 1;

	memset(memory, 0, sizeof(memory));
	next_object = OBJECTS;
	meta_map = allocate(16);
	set(meta_map, 0, meta_map);
	if (release->page_metadata)
		set(BASE, release->page_metadata, BASE);
	set(BASE, release->page_heap, HEAP);
	set(HEAP, 8, TRACER);
	set(TRACER, 0, HEAP);
	set_bytes(TRACER + release->tracer_time - sizeof(double), &utilization,
		  sizeof(double));
}

static void build_function(struct kc_v8_query queries[TIERS])
{
	u64 bytecode = add_object(FIRST_TYPE + KC_V8_BYTECODE_ARRAY, 80);
	u64 shared = add_shared(bytecode), closure = allocate(48);
	u64 data = add_deoptimization_data(shared);
	u64 inlined = add_positions(SECOND_LINE | BIT(31));
	u64 first = bytecode - KC_V8_TAG + release->bytecodes;

	set(bytecode, KC_V8_ARRAY_LENGTH, SMI(2));
	set(bytecode, release->bytecode_positions, add_positions(SECOND_LINE));
	set_bytes(first, "\2\2", 2);
	set(closure, release->shared, shared);
	queries[IGNITION] = (struct kc_v8_query){ 0, first, bytecode, closure };
	/* Without a closure, the script's functions are searched. */
	queries[SPARKPLUG].address =
		add_code(SPARKPLUG, bytecode, BYTES(2, 4, 4)) + SAMPLED_OFFSET;
	for (int tier = MAGLEV; tier < TIERS; tier++)
		queries[tier].address =
			add_code(tier, data, inlined) + SAMPLED_OFFSET;
}

/* The walker relies on these properties. */
static void check_code(const struct kc_v8_code *code)
{
	require(code->sites.count && !code->sites.items[0].offset);
	kc_vec_for_each(site, &code->sites) {
		require(!site->function ||
			site->function < code->functions.count);
		require(site == code->sites.items ||
			site->offset >= site[-1].offset);
	}
	for (size_t i = 1; i < code->functions.count; i++)
		require(code->functions.items[i].call.function < i);
}

/* Returns in how many tiers the name, the line and the inlining are right. */
static int read_tiers(struct kc_v8_cache *cache,
		      const struct kc_v8_query queries[TIERS])
{
	int right = 0;

	cache->memory.process->time += 1000000000;
	for (int tier = 0; tier < TIERS; tier++) {
		const struct kc_v8_query *query = &queries[tier];
		const struct kc_v8_entry *entry;
		const struct kc_v8_site *site;
		const struct kc_v8_code *code;

		kc_v8_cache_find(cache, query);
		entry = kc_v8_cache_load(cache, query);
		if (!entry)
			continue;
		code = &entry->code;
		check_code(code);
		site = kc_v8_site_at(code, query->address - code->start);
		right +=
			site->line == 2 && site->function == (tier >= MAGLEV) &&
			!strcmp(code->functions.items[0].function.name, "work");
	}
	return right;
}

static void mutate(struct kc_reader *input)
{
	while (input->left) {
		u8 choice = kc_read_u8(input);
		u64 at = kc_read_u16(input) % (next_object - BASE);

		if (choice % 4 == 0)
			set(BASE, at / 8 * 8,
			    BASE + KC_V8_TAG + kc_read_u8(input) * 16ULL);
		else
			memory[at] = kc_read_u8(input);
		/* This stands for a full collection. */
		if (choice >= 192)
			set(TRACER, release->tracer_time, choice);
	}
}

/* Takes the input for the instructions of a frameless builtin. */
static void find_return(struct kc_replay_log *log, struct kc_process *process,
			const struct kc_arch *arch, const u8 *data, size_t size)
{
	struct kc_v8_return found;
	struct kc_code code;

	set_bytes(TRACER, data, min(size, (size_t)PAGE_BYTES));
	serve_pages(log, BASE, memory, sizeof(memory));
	kc_code_open(&code, process, arch, TRACER);
	found = kc_v8_find_return(&code, TRACER, true);
	require(found.at >= 0 && (found.place != KC_V8_IN_REGISTER ||
				  found.at < arch->reg_count));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const u8 versions[][2] = {
		{ 10, 2 }, { 11, 3 }, { 12, 4 }, { 13, 6 }
	};
	struct kc_reader input = kc_reader_over(data, size);
	u8 kind = kc_read_u8(&input);
	const struct kc_arch *arch =
		kc_arch_of(kind & 4 ? KC_REGS_ARM64 : KC_REGS_X86_64);
	struct kc_replay_log log __cleanup(free_pages) = {};
	struct kc_host host = { .replay_log = &log };
	struct kc_mapping mapping = { BASE, BASE + sizeof(memory),
				      .binary_sought = true };
	struct kc_process process = { .host = &host,
				      .mappings = { &mapping, 1, 1 } };
	struct kc_v8_cache cache = { .memory = { &process, .isa = arch->isa } };
	struct kc_v8_layout *layout = &cache.memory.layout;
	struct kc_v8_query queries[TIERS] = {};

	release =
		kc_v8_release_of(versions[kind % 4][0], versions[kind % 4][1]);
	layout->release = release;
	layout->instructions = INSTRUCTIONS;
	for (u32 i = 0; i < KC_V8_TYPES; i++)
		layout->types[i] = FIRST_TYPE + i;
	if (!release->has_instruction_stream)
		layout->types[KC_V8_INSTRUCTION_STREAM] =
			FIRST_TYPE + KC_V8_CODE;
	memset(layout->bytecode_sizes, 1, sizeof(layout->bytecode_sizes));

	build_heap();
	build_function(queries);
	serve_pages(&log, BASE, memory, sizeof(memory));
	if (kind & 8)
		require(read_tiers(&cache, queries) == TIERS);
	mutate(&input);
	serve_pages(&log, BASE, memory, sizeof(memory));
	read_tiers(&cache, queries);
	kc_v8_cache_clear(&cache);
	find_return(&log, &process, arch, data, size);
	return 0;
}
