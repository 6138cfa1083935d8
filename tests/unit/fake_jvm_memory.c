// SPDX-License-Identifier: GPL-2.0-only
/* The contents of the fake JVM, laid out much as in its release. */
#include <stdio.h>

#include "fake_jvm.h"

#define AT FAKE_ADDRESS
#define IN_BLOB(member)                        \
	(offsetof(struct fake_block, member) - \
	 offsetof(struct fake_block, blob))

static const u8 x86_64_code[] = {
	0x89, 0x84, 0x24, 0x00, 0xc0, 0xfe, 0xff, /* mov %eax,-0x14000(%rsp) */
	0x55,					  /* push %rbp */
	0x48, 0x83, 0xec, 0x10,			  /* sub $16,%rsp */
	0xe8, 0x00, 0x10, 0x00, 0x00,		  /* call */
	0x48, 0x83, 0xc4, 0x10,			  /* add $16,%rsp */
	0x5d,					  /* pop %rbp */
	0x49, 0x3b, 0xa7, 0x40, 0x03, 0x00, 0x00, /* cmp 0x340(%r15),%rsp */
	0x77, 0x01,				  /* ja, over the ret */
	0xc3,					  /* ret */
	0xe9, 0x00, 0x10, 0x00, 0x00, /* jmp, to the safepoint handler */
};

static const struct fake_state x86_64_states[] = {
	{ 0, 8, false, false },	 { 7, 8, false, false },
	{ 8, 16, true, false },	 { 12, 32, true, true },
	{ 17, 32, true, true },	 { 21, 16, true, true },
	{ 22, 8, false, false }, { 29, 8, false, false },
	{ 31, 8, false, false }, { 32, 8, false, false },
};

static const u32 arm64_code[] = {
	0xd503201f, /* nop */
	0xd10083ff, /* sub sp, sp, #32 */
	0xa9017bfd, /* stp x29, x30, [sp, #16] */
	0x94000400, /* bl */
	0xa9417bfd, /* ldp x29, x30, [sp, #16] */
	0x910083ff, /* add sp, sp, #32 */
	0xf941a388, /* ldr x8, [x28, #832] */
	0xeb2863ff, /* cmp sp, x8 */
	0x54000048, /* b.hi, over the ret */
	0xd65f03c0, /* ret */
	0x14000400, /* b, to the safepoint handler */
};

static const struct fake_state arm64_states[] = {
	{ 0, 0, false, false },	 { 4, 0, false, false },
	{ 8, 32, false, false }, { 12, 32, true, true },
	{ 16, 32, true, true },	 { 20, 32, false, false },
	{ 24, 0, false, false }, { 28, 0, false, false },
	{ 32, 0, false, false }, { 36, 0, false, false },
	{ 40, 0, false, false },
};

/* A small number in a compressed stream. */
static u8 packed(const struct fake_jvm *jvm, u8 number)
{
	return number + !fake_is_old(jvm);
}

u64 fake_jvm_symbol(struct fake_jvm *jvm, size_t index, const char *text)
{
	struct fake_symbol *symbol = &jvm->memory.symbols[index];

	symbol->length =
		snprintf(symbol->body, sizeof(symbol->body), "%s", text);
	return fake_address_of(jvm, symbol);
}

static void build_flags(struct fake_jvm *jvm)
{
	static const struct {
		const char *name;
		u32 trait;
	} flags[] = {
		{ "DebugNonSafepoints", 0 },
		{ "UseCompressedClassPointers", FAKE_NARROW_CLASSES },
		{ "UseCompressedOops", FAKE_NARROW_OOPS },
		{ "UseCompactObjectHeaders", FAKE_COMPACT_HEADERS },
		{ "UseZGC", FAKE_ZGC },
		{ "UseObjectMonitorTable", FAKE_COMPACT_HEADERS },
	};
	struct fake_memory *m = &jvm->memory;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		m->flags[i].name = fake_jvm_string(jvm, flags[i].name);
		m->flags[i].value = AT(flag_values) + i;
		m->flag_values[i] = !!(jvm->traits & flags[i].trait);
	}
}

static void build_counters(struct fake_counters *counters)
{
	const struct fake_counter unloads = {
		sizeof(unloads), offsetof(struct fake_counter, text),
		offsetof(struct fake_counter, value),
		"java.cls.unloadedClasses", 0
	};

	*counters = (struct fake_counters){
		sizeof(*counters),
		offsetof(struct fake_counters, entries),
		{ { .length = sizeof(unloads) }, unloads }
	};
}

static void build_class(struct fake_jvm *jvm, size_t index, const char *name,
			const char *first, const char *second)
{
	struct fake_class *class = &jvm->memory.classes[index];
	struct fake_pool *pool = &jvm->memory.pools[index];

	class->name = fake_jvm_symbol(jvm, 3 * index, name);
	class->pool = fake_address_of(jvm, pool);
	class->fields = AT(fields);
	class->field_count = 3;
	*pool = (struct fake_pool){
		fake_address_of(jvm, class),
		3,
		{ 0, fake_jvm_symbol(jvm, 3 * index + 1, first),
		  fake_jvm_symbol(jvm, 3 * index + 2, second) }
	};
}

/* Bytecode 0 is in @line, and those from 4 on in the next. */
static void build_method(struct fake_jvm *jvm, struct fake_method *method,
			 u64 pool, u16 name, u8 line)
{
	*method = (struct fake_method){
		.constant = fake_address_of(jvm, &method->header),
		.header = { pool, sizeof(*method) / 8 - 1, 1, 8, name, {} },
		.lines = { 0xff, packed(jvm, 0), packed(jvm, 2 * line),
			   4 << 3 | 1 },
	};
}

static void build_block(struct fake_jvm *jvm, struct fake_block *block,
			const char *name)
{
	block->used = true;
	block->blob = (struct fake_blob){
		.name = fake_jvm_string(jvm, name),
		.side_data = fake_address_of(jvm, &block->blob),
		.code = IN_BLOB(code),
		.data = IN_BLOB(metadata),
		.stubs = IN_BLOB(metadata),
		.metadata = IN_BLOB(metadata),
		.scopes = IN_BLOB(scopes),
		.pcs = IN_BLOB(pcs),
		.pcs_end = IN_BLOB(pcs[2]),
	};
}

static void build_code(struct fake_jvm *jvm)
{
	/* Caller, method and bytecode + 1; at 1 and at 4. */
	static const u8 scopes[] = { 0, 1, 5, 1, 2, 1 };
	struct fake_memory *m = &jvm->memory;
	struct fake_block *block = &m->compiled;
	bool arm64 = jvm->abi == KC_REGS_ARM64;

	_Static_assert(sizeof(*block) == 4 << 6, "a block is four segments");
	m->heaps = (struct fake_list){ AT(heaps.items), { AT(heap) }, 1 };
	m->heap = (struct fake_heap){ AT(call_stub), AT(segment_map),
				      AT(segment_map), 0, 6 };
	for (size_t i = 0; i < sizeof(m->segment_map); i++)
		m->segment_map[i] = i % 4;
	build_block(jvm, &m->call_stub, "StubRoutines");
	build_block(jvm, &m->interpreter, "Interpreter");
	build_block(jvm, block, "nmethod");

	jvm->states = arm64 ? arm64_states : x86_64_states;
	jvm->state_count = arm64 ? ARRAY_SIZE(arm64_states) :
				   ARRAY_SIZE(x86_64_states);
	if (arm64)
		memcpy(block->code, arm64_code, sizeof(arm64_code));
	else
		memcpy(block->code, x86_64_code, sizeof(x86_64_code));
	block->blob.method = AT(outer);
	block->blob.tier = 4;
	block->blob.frame_words = 4;
	block->blob.frame_complete = jvm->states[FAKE_AT_CALL].offset;
	block->metadata[0] = AT(outer);
	block->metadata[1] = AT(lambda);
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++)
		block->scopes[i + 1] = packed(jvm, scopes[i]);
	block->pcs[0].offset = -1;
	block->pcs[1] =
		(struct fake_pc){ jvm->states[FAKE_AT_CALL + 1].offset, 4 };
}

static void build_stub(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;
	u64 *span = m->stub.span + fake_is_old(jvm);

	m->compiled.blob.name = m->call_stub.blob.name;
	m->stub_list = AT(stub);
	m->stub.name = fake_jvm_string(jvm, "jbyte_arraycopy");
	span[0] = AT(compiled.code);
	span[1] = AT(compiled.metadata);
}

/* All classes share these: slots 1 to 3 of the pool name 16, 24 and 32. */
static void build_fields(struct fake_jvm *jvm)
{
	static const u16 old[][6] = { { 0, 1, 0, 0, 16 << 2 },
				      { 0, 2, 0, 0, 24 << 2 },
				      { 0, 3, 0, 0, 32 << 2 } };
	static const u8 stream[] = { 3,	 0, 1, 0, 16, 0,  0, 2, 0,
				     24, 0, 0, 3, 0,  32, 0, 0 };
	struct fake_fields *table = &jvm->memory.fields;

	table->length = fake_is_old(jvm) ? sizeof(old) / 2 : sizeof(stream);
	if (fake_is_old(jvm))
		memcpy(table->stream, old, sizeof(old));
	else
		for (size_t i = 0; i < sizeof(stream); i++)
			table->stream[i] = packed(jvm, stream[i]);
}

static void build_library(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;

	build_fields(jvm);
	build_class(jvm, FAKE_THREAD, "java/lang/Thread", "name", "eetop");
	build_class(jvm, FAKE_STRING, "java/lang/String", "value", "coder");
	build_class(jvm, FAKE_OWNABLE,
		    "java/util/concurrent/locks/AbstractOwnableSynchronizer",
		    "exclusiveOwnerThread", "");
	m->pools[FAKE_THREAD].slots[3] =
		fake_jvm_symbol(jvm, 15, "parkBlocker");
	m->classes[FAKE_BYTES].name = fake_jvm_symbol(jvm, 16, "[B");
	m->classes[FAKE_BYTES].shape = 0xc0180800; /* after a header of 24 */
}

/* ZGC's colour is one that both architectures shift out. */
static u64 root_to(const struct fake_jvm *jvm, u64 object)
{
	return jvm->traits & FAKE_ZGC ? object << 16 | BIT(15) : object;
}

static u64 reference_to(const struct fake_jvm *jvm, u64 object)
{
	return jvm->traits & FAKE_NARROW_OOPS ? object : root_to(jvm, object);
}

static struct fake_object new_object(const struct fake_jvm *jvm,
				     enum fake_class_id id, u64 first)
{
	struct fake_object object = { .first = reference_to(jvm, first) };
	u64 class = fake_address_of(jvm, &jvm->memory.classes[id]);

	if (jvm->traits & FAKE_COMPACT_HEADERS)
		object.mark = class << FAKE_CLASS_SHIFT;
	else
		object.class = class;
	return object;
}

static void build_name(struct fake_jvm *jvm)
{
	struct fake_object *array = &jvm->memory.characters;

	jvm->memory.string = new_object(jvm, FAKE_STRING, AT(characters));
	*array = new_object(jvm, FAKE_BYTES, 0);
	/* The length comes right after the class. */
	if (jvm->traits & FAKE_COMPACT_HEADERS)
		array->class = 4;
	else if (jvm->traits & FAKE_NARROW_CLASSES)
		array->class |= 4ULL << 32;
	else
		array->first = 4;
	memcpy(&array->second, "caf\xe9", 4);
}

/* The stack of thread 2 is above that of thread 1. */
static void build_thread(struct fake_jvm *jvm, struct fake_thread *thread,
			 struct fake_object *object, u32 id)
{
	const size_t length = sizeof(jvm->memory.stack);

	*thread = (struct fake_thread){
		.os = fake_address_of(jvm, thread),
		.object = fake_is_old(jvm) ?
				  fake_address_of(jvm, object) :
				  fake_address_of(jvm, &thread->handle),
		.stack_top = AT(stack) + id * length,
		.stack_length = length,
		.handle = root_to(jvm, fake_address_of(jvm, object)),
		.owner_id = 100 + id,
		.id = id,
	};
	*object = new_object(jvm, FAKE_THREAD, AT(string));
	object->second = fake_address_of(jvm, thread);
}

static void build_threads(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;

	build_name(jvm);
	build_thread(jvm, &m->thread, &m->thread_object, 1);
	build_thread(jvm, &m->holder, &m->holder_object, 2);
	m->thread.next = AT(holder);
	m->threads = (struct fake_list){ AT(threads.items),
					 { AT(thread), AT(holder) },
					 2 };
}

/* Each of these releases records a monitor's owner differently. */
static void build_lock(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;

	m->lock = new_object(jvm, FAKE_OWNABLE, AT(holder_object));
	m->monitor = (struct fake_monitor){ AT(monitor.handle), 1,
					    root_to(jvm, AT(lock)) };
	m->holder.locks = (struct fake_lock_stack){ offsetof(struct fake_thread,
							     locks.base[2]),
						    { AT(string), AT(lock) } };
	if (fake_is_old(jvm))
		m->monitor = (struct fake_monitor){ AT(lock),
						    m->holder.stack_top - 8,
						    0 };
	if (jvm->traits & FAKE_JDK_25)
		m->monitor.owner = m->holder.owner_id;
	if (jvm->traits & FAKE_PARKED)
		m->thread_object.third = reference_to(jvm, AT(lock));
	else
		m->thread.monitor = AT(monitor);
	m->lock.mark |= jvm->traits & FAKE_COMPACT_HEADERS ? 2 :
							     AT(monitor) | 2;
}

static void build_loader(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;

	fake_jvm_make_permanent(jvm);
	m->classes[FAKE_APP].loader_data = AT(loader_data);
	m->classes[FAKE_LOADER].name = fake_jvm_symbol(
		jvm, 18, "jdk/internal/loader/ClassLoaders$AppClassLoader");
	m->loader_data = AT(loader);
	m->loader = new_object(jvm, FAKE_LOADER, 0);
	m->loader.second = AT(loader_data);
}

static void build_stack(struct fake_jvm *jvm)
{
	bool arm64 = jvm->abi == KC_REGS_ARM64;
	u64 *main = &jvm->memory.stack[FAKE_MAIN_FP];
	u64 *entry = &jvm->memory.stack[FAKE_ENTRY_FP];

	main[fake_is_old(jvm) ? -7 : -8 - arm64] = AT(main.bytecodes[5]);
	main[-3] = AT(main);
	main[-1] = fake_address_of(jvm, main + 4);
	main[0] = fake_address_of(jvm, entry);
	main[1] = jvm->memory.statics.call_stub_return;
	entry[arm64 ? -8 : -6] = fake_address_of(jvm, entry + 4);
	entry[1] = FAKE_LIBJVM + FAKE_ENTRY + 4;
}

void fake_jvm_build(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;

	fake_libjvm_build_tables(jvm);
	build_flags(jvm);
	build_counters(&m->counters);
	build_class(jvm, FAKE_APP, "pkg/App", "main", "outer");
	build_class(jvm, FAKE_LAMBDA, "pkg/App$$Lambda$7+0x0000000800c01234",
		    "run", "");
	build_method(jvm, &m->main, AT(pools[0]), 1, 10);
	build_method(jvm, &m->outer, AT(pools[0]), 2, 20);
	build_method(jvm, &m->lambda, AT(pools[1]), 1, 30);
	build_code(jvm);
	build_library(jvm);
	build_threads(jvm);
	build_lock(jvm);
	build_stack(jvm);
	if (jvm->traits & FAKE_IN_STUB)
		build_stub(jvm);
	if (jvm->traits & FAKE_LOADERS)
		build_loader(jvm);
	if (jvm->traits & FAKE_VIRTUAL)
		fake_virtual_build(jvm);
}

void fake_jvm_make_permanent(struct fake_jvm *jvm)
{
	struct fake_class *classes = jvm->memory.classes;

	classes[FAKE_OBJECT].name =
		fake_jvm_symbol(jvm, 17, "java/lang/Object");
	classes[FAKE_OBJECT].loader_data = FAKE_BASE;
	classes[FAKE_APP].loader_data = FAKE_BASE;
	classes[FAKE_APP].super = AT(classes[FAKE_OBJECT]);
}
