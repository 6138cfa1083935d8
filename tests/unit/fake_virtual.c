// SPDX-License-Identifier: GPL-2.0-only
/*
 * The virtual threads of the fake JVM. One is mounted on its first thread, and
 * one is parked. Both have the same frozen frames, in two chunks.
 */
#include "fake_jvm.h"

#define AT FAKE_ADDRESS
#define IN(member) AT(virtual.member)
#define VM "jdk/internal/vm/"
#define MAP "java/util/concurrent/ConcurrentHashMap"

/* Field n of a class is word n of struct fake_instance. */
static const char *const classes[FAKE_JDK_CLASSES][FAKE_FIELDS + 1] = {
	{ "java/lang/Thread", "name", "eetop", "tid", "cont" },
	{ "jdk/internal/misc/CarrierThread" },
	{ "java/lang/VirtualThread", "", "", "", "", "cont", "state",
	  "PARKED" },
	{ "jdk/internal/vm/Continuation", "parent", "tail", "run", "enter",
	  "yield0" },
	{ VM "StackChunk", "parent", "sp", "bottom" },
	{ VM "ThreadContainers$RootContainer$TrackingRootContainer",
	  "VTHREADS" },
	{ MAP "$CollectionView", "map" },
	{ MAP, "table" },
	{ MAP "$Node", "key", "next" },
	{ "[Ljava/lang/Object;" },
};

enum {
	THREAD,
	CARRIER,
	VIRTUAL,
	CONTINUATION,
	CHUNK,
	ROOT,
	ARRAY = FAKE_JDK_CLASSES - 1
};

static u64 add_symbol(struct fake_jvm *jvm, const char *text)
{
	size_t at = (jvm->strings_used + 1) / 2 * 2; /* bit 0 is a flag */
	u16 length = strlen(text);

	memcpy(jvm->memory.strings + at, &length, sizeof(length));
	jvm->strings_used = at + sizeof(length);
	return fake_jvm_string(jvm, text) - sizeof(length);
}

static void build_class(struct fake_jvm *jvm, size_t index)
{
	struct fake_jdk_class *class = &jvm->memory.virtual.classes[index];
	u8 *next = class->stream;

	class->class = (struct fake_class){
		.name = add_symbol(jvm, classes[index][0]),
		.pool = fake_address_of(jvm, &class->holder),
		.fields = fake_address_of(jvm, &class->stream_length),
		.shape = index == ARRAY ? 0x80180003 :
					  offsetof(struct fake_chunk, stack),
		.next = index == ARRAY ? AT(classes[FAKE_STRING]) :
					 fake_address_of(jvm, class + 1),
		.mirror = IN(mirror_handle),
	};
	class->holder = fake_address_of(jvm, class);
	class->length = ARRAY_SIZE(class->slots);
	class->stream_length = sizeof(class->stream);
	memset(next, 1, sizeof(class->stream)); /* each number is one more */
	for (u8 i = 1; i <= FAKE_FIELDS && classes[index][i]; i++) {
		class->slots[i] = add_symbol(jvm, classes[index][i]);
		next[0]++;
		next[5 * i - 3] += i;
		next[5 * i - 1] += 8 + 8 * i;
	}
}

static struct fake_instance instance(size_t class)
{
	return (struct fake_instance){
		.class = IN(classes) + class * sizeof(struct fake_jdk_class)
	};
}

static void build_method(struct fake_jvm *jvm, struct fake_method *method,
			 u16 name)
{
	*method = jvm->memory.main;
	method->constant = fake_address_of(jvm, &method->header);
	method->header.pool = IN(classes[CONTINUATION].holder);
	method->header.name = name;
}

/* Writes an interpreter frame of 14 words, whose sp is @sp. */
static void add_interpreted(const struct fake_jvm *jvm, u64 *sp,
			    const struct fake_method *method)
{
	int bytecode = jvm->abi == KC_REGS_ARM64 ? -9 : -8;
	u64 *fp = sp + 10;

	sp[-2] = fp - (sp - 2);
	sp[-1] = AT(interpreter.code[16]);
	fp[bytecode] = fake_address_of(jvm, &method->bytecodes[5]);
	fp[bytecode + 1] = 3; /* the first of two locals */
	fp[-3] = fake_address_of(jvm, method);
	fp[-1] = 4;
}

static void build_chunks(struct fake_jvm *jvm)
{
	struct fake_virtual *v = &jvm->memory.virtual;
	u64 *stack = v->chunks[0].stack;
	u64 call = AT(compiled.code) + jvm->states[FAKE_AT_CALL + 1].offset;

	/* App.outer(), App.main(), and App.outer() with its sp extended. */
	v->chunks[0] = (struct fake_chunk){ .parent = IN(chunks[1]),
					    .sp = 2,
					    .bottom = 24 };
	stack[1] = call;
	add_interpreted(jvm, stack + 6, &jvm->memory.main);
	stack[17] = call;
	v->chunks[1] = (struct fake_chunk){ .sp = 4, .bottom = 17 };
	add_interpreted(jvm, v->chunks[1].stack + 4, &v->enter);
	v->continuation.fields[1] = IN(chunks[0]);
}

static void build_threads(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;
	struct fake_virtual *v = &m->virtual;

	v->carrier = instance(CARRIER);
	v->carrier.fields[1] = AT(thread);
	v->carrier.fields[3] = IN(continuation);
	v->mounted = instance(VIRTUAL);
	v->mounted.fields[0] = AT(string);
	v->mounted.fields[2] = 41;
	v->mounted.fields[4] = IN(continuation);
	v->parked = v->mounted;
	v->parked.fields[2] = 42;
	v->parked.fields[5] = 4;
	m->thread.handle = IN(carrier);
	m->thread.current = IN(current_handle);
	v->current_handle = IN(mounted);
}

/* One mirror serves all classes. */
static void build_set(struct fake_virtual *v)
{
	v->mirror_handle = IN(mirror);
	v->mirror.fields[0] = IN(set);
	v->mirror.fields[6] = 4;
	v->set.fields[0] = IN(map);
	v->map.fields[0] = IN(table);
	v->table.length = 4;
	v->table.slots[1] = IN(nodes[0]);
	v->nodes[0].fields[0] = IN(mounted);
	v->nodes[0].fields[1] = IN(nodes[1]);
	v->nodes[1].fields[0] = IN(parked);
}

void fake_virtual_build(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;
	struct fake_virtual *v = &m->virtual;
	u64 *caller = &m->stack[FAKE_MAIN_FP];

	for (size_t i = 0; i < FAKE_JDK_CLASSES; i++)
		build_class(jvm, i);
	v->classes[CARRIER].class.super = IN(classes[THREAD]);
	v->classes[THREAD].class.loader_data = IN(boot_classes);
	v->boot_classes = IN(classes[THREAD]);
	m->statics.object_class = IN(classes[THREAD]);
	m->classes[FAKE_STRING].next = AT(classes[FAKE_BYTES]);
	build_method(jvm, &v->run, 3);
	build_method(jvm, &v->enter, 4);
	build_method(jvm, &v->yield, 5);
	build_chunks(jvm);
	build_threads(jvm);
	build_set(v);

	/* On the carrier's stack, Continuation.run() replaces App.main(). */
	m->barrier = m->call_stub;
	m->barrier.blob.name =
		fake_jvm_string(jvm, "StubRoutines (continuation stubs)");
	m->stack[FAKE_CALLER_SP] = AT(stack[FAKE_MAIN_FP]);
	m->stack[FAKE_CALLER_SP + 1] = AT(interpreter.code[16]);
	caller[jvm->abi == KC_REGS_ARM64 ? -9 : -8] = IN(run.bytecodes[5]);
	caller[-3] = IN(run);
}
