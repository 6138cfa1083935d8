// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recognizes the functions of native allocators and of HotSpot's AllocTracer by
 * their symbols, and describes a uprobe for each.
 */
#include "analysis/memory/allocators.h"

#include "base/text.h"
#include "elf/entry.h"

#define UNWINDER "_Unwind_RaiseException"
#define ALLOC_TRACER "_ZN11AllocTracer"
#define PACIASP 0xd503233f
#define PACIBSP 0xd503237f
#define NEARBY_INSTRUCTIONS 1024

#define NO_PROBE ((struct kc_probe_spec){})
#define TAKES(...)                                     \
	{                                              \
		.kind = KC_PROBE_ALLOCATE, __VA_ARGS__ \
	}
#define FREES                                         \
	{                                             \
		.kind = KC_PROBE_FREE, .block_arg = 1 \
	}
#define LEAVES                         \
	{                              \
		.kind = KC_PROBE_LEAVE \
	}

#define FORWARDS(...) TAKES(.flags = KC_PROBE_FORWARDS, __VA_ARGS__)

/*
 * The functions to probe, by symbol name. Each name has a space on both sides,
 * for is_among(). The *_arg members give the position of an argument, counting
 * from 1. A block is the memory that a function frees or resizes.
 *
 * reallocarray() needs no row, since it calls realloc(), which is probed.
 * Likewise, @mimalloc_functions omits the functions that do not take the size
 * or the block's address directly as an argument, since they call a probed
 * function.
 */
static const struct function {
	const char *names;
	struct kc_probe_spec spec;
} functions[] = {
	{ " malloc valloc pvalloc mallocx malloc_skip_new_handler ",
	  TAKES(.size_arg = 1) },
	{ " calloc ", TAKES(.count_arg = 1, .size_arg = 2) },
	{ " realloc reallocf rallocx ", TAKES(.block_arg = 1, .size_arg = 2) },
	{ " memalign aligned_alloc ", TAKES(.size_arg = 2) },
	{ " posix_memalign ", TAKES(.result_arg = 1, .size_arg = 3) },
	{ " free cfree free_sized free_aligned_sized dallocx sdallocx ",
	  FREES },
	{ " mmap mmap64 ", { .kind = KC_PROBE_MMAP } },
	{ " mremap ", { .kind = KC_PROBE_MREMAP } },
	{ " munmap ", { .kind = KC_PROBE_MUNMAP } },
	{ " _Unwind_RaiseException _Unwind_ForcedUnwind ", LEAVES },
	{ " swapcontext setcontext ", LEAVES },
	{ " jump_fcontext ontop_fcontext bthread_jump_fcontext ", LEAVES },
};

/*
 * The functions of mimalloc.h, without their prefix "mi_". Each name may also
 * end in one of @mimalloc_endings, and may have "heap_" in front, in which case
 * the function takes a heap as an extra first argument.
 */
static const struct function mimalloc_functions[] = {
	{ " malloc zalloc umalloc uzalloc valloc new alloc_new ",
	  TAKES(.size_arg = 1) },
	{ " pvalloc ", FORWARDS(.size_arg = 1) },
	{ " calloc ucalloc mallocn new_n alloc_new_n ",
	  FORWARDS(.count_arg = 1, .size_arg = 2) },
	{ " realloc urealloc reallocf rezalloc new_realloc ",
	  TAKES(.block_arg = 1, .size_arg = 2) },
	{ " reallocn reallocarray recalloc aligned_recalloc aligned_offset_recalloc new_reallocn ",
	  FORWARDS(.block_arg = 1, .count_arg = 2, .size_arg = 3) },
	{ " memalign aligned_alloc ", TAKES(.size_arg = 2) },
	{ " posix_memalign ", TAKES(.result_arg = 1, .size_arg = 3) },
	{ " strdup ", TAKES(.string_arg = 1) },
	{ " strndup ", TAKES(.string_arg = 1, .size_arg = 2) },
	{ " free cfree ufree free_size ", FREES },
};

static const char *const mimalloc_endings[] = {
	"", "_small", "_aligned", "_aligned_at", "_nothrow", "_aligned_nothrow",
};

static const struct kc_probe_spec operator_new = TAKES(.size_arg = 1);
static const struct kc_probe_spec operator_delete = FREES;

/* Ignores the version of the symbol @name, as in "malloc@GLIBC_2.2.5". */
static bool is_among(const char *names, const char *name)
{
	return kc_is_among(name, strcspn(name, "@"), names);
}

/*
 * The probe for @name if it is a mangled operator new or delete; else NULL. The
 * placement forms get no probe, since they allocate nothing.
 */
static const struct kc_probe_spec *as_operator(const char *name)
{
	bool is_new = kc_starts_with(name, "_Znwm") ||
		      kc_starts_with(name, "_Znam");

	if (!is_new && !kc_starts_with(name, "_ZdlPv") &&
	    !kc_starts_with(name, "_ZdaPv"))
		return NULL;

	name += is_new ? strlen("_Znwm") : strlen("_ZdlPv");
	name += !is_new && *name == 'm';
	if (*name && *name != '@' &&
	    !is_among(
		    " RKSt9nothrow_t St11align_val_t St11align_val_tRKSt9nothrow_t ",
		    name))
		return NULL;
	return is_new ? &operator_new : &operator_delete;
}

static const struct kc_probe_spec *look_up(const struct function *table,
					   size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (is_among(table[i].names, name))
			return &table[i].spec;
	return NULL;
}

static struct kc_probe_spec after_heap(struct kc_probe_spec spec)
{
	spec.size_arg += !!spec.size_arg;
	spec.count_arg += !!spec.count_arg;
	spec.block_arg += !!spec.block_arg;
	spec.result_arg += !!spec.result_arg;
	spec.string_arg += !!spec.string_arg;
	return spec;
}

static struct kc_probe_spec as_mimalloc(const char *name)
{
	bool has_heap = kc_starts_with(name, "heap_");
	const struct kc_probe_spec *spec = NULL;
	size_t length;

	name += has_heap ? strlen("heap_") : 0;
	length = strcspn(name, "@");
	/* mi_heap_new() makes a heap, and is no form of operator new. */
	if (has_heap && kc_starts_with(name, "new"))
		return NO_PROBE;
	for (size_t i = 0; !spec && i < ARRAY_SIZE(mimalloc_endings); i++) {
		size_t ending = strlen(mimalloc_endings[i]);
		char *stem __autofree = NULL;

		if (length <= ending ||
		    strncmp(name + length - ending, mimalloc_endings[i],
			    ending) != 0)
			continue;
		stem = kc_strndup(name, length - ending);
		spec = look_up(mimalloc_functions,
			       ARRAY_SIZE(mimalloc_functions), stem);
	}
	if (!spec)
		return NO_PROBE;
	return has_heap ? after_heap(*spec) : *spec;
}

static struct kc_probe_spec probe_for(const char *name)
{
	static const char *const prefixes[] = { "je_", "_rjem_", "tc_" };
	const struct kc_probe_spec *spec;

	if (kc_starts_with(name, "mi_"))
		return as_mimalloc(name + strlen("mi_"));

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (kc_starts_with(name, prefixes[i]))
			name += strlen(prefixes[i]);
	spec = kc_starts_with(name, "_Z") ?
		       as_operator(name) :
		       look_up(functions, ARRAY_SIZE(functions), name);
	return spec ? *spec : NO_PROBE;
}

/*
 * Whether the allocator function @name may throw: it is C++'s operator new, or
 * one of mimalloc's equivalents.
 */
static bool may_throw(const char *name)
{
	return kc_starts_with(name, "_Zn") ||
	       (kc_starts_with(name, "mi_") && strstr(name, "_new"));
}

bool kc_is_inside_allocator(const char *symbol)
{
	return kc_starts_with(symbol, "mi_") || kc_starts_with(symbol, "_mi_");
}

static void add(struct kc_allocators *found, struct kc_probe_spec spec,
		u64 offset)
{
	kc_vec_for_each(known, &found->probes)
		if (known->offset == offset)
			return;

	/*
	 * The list stops growing at one probe over the limit, which is enough
	 * for the kernel module to refuse the file.
	 */
	spec.offset = offset;
	if (found->probes.count <= KC_MAX_PROBES)
		*kc_vec_add(&found->probes) = spec;
}

/*
 * Whether the arm64 code at the file offset @offset signs return addresses. A
 * compiler uses pointer authentication throughout a file or not at all, so a
 * signing instruction in any nearby function is evidence enough.
 */
static bool signs_returns_near(const struct kc_binary *binary, u64 offset)
{
	u32 code[NEARBY_INSTRUCTIONS] = {};

	kc_binary_read(binary, offset, code, sizeof(code));
	for (size_t i = 0; i < ARRAY_SIZE(code); i++)
		if (code[i] == PACIASP || code[i] == PACIBSP)
			return true;
	return false;
}

/*
 * Only a file that defines malloc() is probed as an allocator. In any other,
 * operator new just calls malloc(), a function called free() may be anything,
 * and mmap() may be the dynamic loader's, which only maps libraries.
 */
static bool has_allocator(const struct kc_binary *binary)
{
	struct kc_entry_cursor entry = {};

	while (kc_binary_next_entry(binary, &entry))
		if (is_among(
			    " malloc je_malloc _rjem_malloc tc_malloc mi_malloc ",
			    entry.name))
			return true;
	return false;
}

static bool only_frees(const struct kc_probe_spec *spec)
{
	return spec->kind == KC_PROBE_FREE || spec->kind == KC_PROBE_MUNMAP;
}

void kc_find_native_allocators(struct kc_allocators *found,
			       const struct kc_binary *binary, bool frees)
{
	struct kc_entry_cursor entry = {};

	found->allocates = has_allocator(binary);
	while ((found->allocates || frees) &&
	       kc_binary_next_entry(binary, &entry)) {
		struct kc_probe_spec spec = probe_for(entry.name);

		if (!spec.kind ||
		    (spec.kind == KC_PROBE_LEAVE ? !frees :
						   !found->allocates) ||
		    (only_frees(&spec) && !frees))
			continue;

		add(found, spec, entry.offset);
		found->unwinds |= kc_starts_with(entry.name, UNWINDER);
		if (found->throws || !may_throw(entry.name))
			continue;
		found->signs_returns = signs_returns_near(binary, entry.offset);
		found->throws = true;
	}
	/*
	 * Exception tables suggest that the file contains a C++ runtime, unless
	 * the file is an allocator without operator new. Such a file is assumed
	 * to be a C library, which has those tables only for pthread_cancel().
	 */
	found->has_exceptions = (found->throws || !found->allocates) &&
				kc_binary_may_throw(binary);
}

/*
 * The arguments of AllocTracer's functions are the class, the object, the size
 * of a new TLAB if there is one, and the object's size. Older builds of JDK 8
 * do not pass the object.
 */
void kc_find_java_allocators(struct kc_allocators *found,
			     const struct kc_binary *libjvm)
{
	struct kc_entry_cursor entry = {};
	bool has_inside = false, has_outside = false;

	while (kc_binary_next_entry(libjvm, &entry)) {
		struct kc_probe_spec spec = TAKES();
		bool inside, outside;

		if (!kc_starts_with(entry.name, ALLOC_TRACER) ||
		    strchr(entry.name, '.'))
			continue;

		inside = strstr(entry.name, "send_allocation_in_new_tlab");
		outside = strstr(entry.name, "send_allocation_outside_tlab");
		spec.size_arg = strstr(entry.name, "HeapWord") ? 3 : 2;
		spec.tag = inside ? KC_TAG_NEW_TLAB | (spec.size_arg + 1) :
				    spec.size_arg;
		if (inside || outside)
			add(found, spec, entry.offset);
		has_inside |= inside;
		has_outside |= outside;
	}
	found->allocates = has_inside && has_outside;
}
