// SPDX-License-Identifier: GPL-2.0-only
/* Looks up the functions of a binary, by address and by name. */
#include <string.h>

#include "base/sort.h"
#include "base/text.h"
#include "elf/image.h"

/*
 * Functions can nest. A lookup by address checks at most this many of the
 * functions that start at or before the address.
 */
#define MAX_NESTED 8
/*
 * To choose among kernel functions of the same name, kc_binary_locate()
 * compares each one's size with @room, the distance to the next function. The
 * padding between two functions is assumed to be under this many bytes.
 */
#define MAX_PADDING 64

const char *kc_symbol_at(const struct kc_symbol_table *table, int index,
			 GElf_Sym *symbol)
{
	if (!table->symbols || !gelf_getsym(table->symbols, index, symbol))
		return NULL;
	if (symbol->st_name >= table->names->d_size)
		return "";
	return (const char *)table->names->d_buf + symbol->st_name;
}

/* The name of symbol @index; "" if it is undefined, and NULL past the end. */
static const char *read_symbol(const struct kc_symbol_table *table, int index,
			       GElf_Sym *symbol)
{
	const char *name = kc_symbol_at(table, index, symbol);

	return name && symbol->st_shndx == SHN_UNDEF ? "" : name;
}

static bool lookup_in(const struct kc_symbol_table *table, const char *wanted,
		      u64 *address)
{
	const char *name;
	GElf_Sym symbol;

	for (int i = 0; (name = read_symbol(table, i, &symbol)); i++) {
		if (!strcmp(name, wanted)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}

bool kc_binary_lookup(const struct kc_binary *binary, const char *name,
		      u64 *address)
{
	return lookup_in(&binary->dynamic, name, address) ||
	       lookup_in(&binary->full, name, address);
}

bool kc_binary_exports(const struct kc_binary *binary, const char *name)
{
	u64 address;

	return lookup_in(&binary->dynamic, name, &address);
}

static bool is_function(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && symbol->st_size);
}

/* The end of the code segment that contains @address, or 0. */
static u64 end_of_code(const struct kc_binary *binary, u64 address)
{
	kc_vec_for_each(segment, &binary->code)
		if (address - segment->address < segment->size)
			return segment->address + segment->size;
	return 0;
}

/*
 * Whether a symbol that is no function names code. Mapping symbols such as
 * arm64's "$x" do not, nor do the linker's bounds of sections.
 */
static bool is_label(const struct kc_binary *binary, const GElf_Sym *symbol,
		     const char *name)
{
	static const char *const markers[] = { "$",	   ".",
					       "__start_", "__stop_",
					       "__ehdr_",  "__executable_",
					       NULL };

	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
	       symbol->st_shndx != SHN_ABS &&
	       end_of_code(binary, symbol->st_value) &&
	       !kc_after_prefix(name, markers);
}

/* On 32-bit arm, the lowest bit of a function's value marks Thumb code. */
static struct kc_symbol function_of(const struct kc_binary *binary,
				    const GElf_Sym *symbol, const char *name)
{
	bool thumb = binary->machine == EM_ARM && symbol->st_value & 1;
	u64 start = symbol->st_value - thumb;

	return (struct kc_symbol){ start, start + symbol->st_size, name,
				   thumb };
}

/*
 * Labels count only in a table that has its local functions. In another, a
 * label that ends one function could be at the start of a stripped one.
 */
static void add_functions(struct kc_binary *binary,
			  const struct kc_symbol_table *table)
{
	struct kc_symbols *labels = &binary->unsized[KC_UNSIZED_LABEL];
	size_t known_labels = labels->count;
	bool has_locals = false;
	const char *name;
	GElf_Sym symbol;

	for (int i = 0; (name = read_symbol(table, i, &symbol)); i++) {
		has_locals |= symbol.st_info ==
			      GELF_ST_INFO(STB_LOCAL, STT_FUNC);
		if (name[0] && is_function(&symbol))
			*kc_vec_add(&binary->functions) =
				function_of(binary, &symbol, name);
		else if (name[0] && is_label(binary, &symbol, name))
			*kc_vec_add(labels) =
				function_of(binary, &symbol, name);
	}
	if (!has_locals)
		labels->count = known_labels;
}

static void add_go_function(void *context, const struct kc_symbol *function)
{
	struct kc_binary *binary = context;

	*kc_vec_add(&binary->functions) = *function;
}

int kc_compare_aliases(const char *a, const char *b)
{
	return kc_compare(strspn(a, "_"), strspn(b, "_"))	    ?:
		       kc_compare(strcspn(a, "@"), strcspn(b, "@")) ?:
		       strcmp(a, b);
}

static int compare_names(const void *left, const void *right)
{
	const struct kc_symbol *a = left, *b = right;

	return kc_compare_aliases(a->name, b->name);
}

/*
 * Keeps one name for each address. A function without a size is set aside,
 * since its end is unknown, unless one of its aliases has a size.
 */
static void fold_aliases(struct kc_binary *binary)
{
	struct kc_symbol *all = binary->functions.items;
	size_t kept = 0;

	for (size_t i = 0; i < binary->functions.count;) {
		struct kc_symbol best = all[i];

		for (;
		     i < binary->functions.count && all[i].start == best.start;
		     i++)
			best.end = max(best.end, all[i].end);
		if (best.end > best.start)
			all[kept++] = best;
		else
			*kc_vec_add(&binary->unsized[KC_UNSIZED_FUNCTION]) =
				best;
	}
	binary->functions.count = kept;
}

/* A search finds the last of the labels at one address, so the best is last. */
static int compare_labels(const void *one, const void *other)
{
	return compare_names(other, one);
}

static void prepare_functions(struct kc_binary *binary)
{
	pthread_mutex_lock(&binary->lock);
	if (!binary->functions_ready) {
		add_functions(binary, &binary->dynamic);
		add_functions(binary, &binary->full);
		kc_binary_go_functions(binary, add_go_function, binary);
		kc_vec_sort_by_key(&binary->functions, compare_names);
		fold_aliases(binary);
		kc_vec_sort_by_key(&binary->unsized[KC_UNSIZED_LABEL],
				   compare_labels);
		binary->functions_ready = true;
	}
	pthread_mutex_unlock(&binary->lock);
}

const struct kc_symbol *kc_binary_function(struct kc_binary *binary,
					   u64 address)
{
	const struct kc_symbol *all;
	size_t low;

	prepare_functions(binary);
	all = binary->functions.items;
	low = kc_vec_count_up_to(&binary->functions, address);
	for (int tries = 0; low && tries < MAX_NESTED; tries++)
		if (address < all[--low].end)
			return &all[low];
	return NULL;
}

/* The start of the first of @symbols after @address, or else UINT64_MAX. */
static u64 next_start(const struct kc_symbols *symbols, u64 address)
{
	size_t next = kc_vec_count_up_to(symbols, address);

	return next < symbols->count ? symbols->items[next].start : UINT64_MAX;
}

bool kc_binary_unsized(struct kc_binary *binary, enum kc_unsized_kind kind,
		       u64 address, struct kc_symbol *symbol)
{
	size_t count;
	u64 next;

	prepare_functions(binary);
	count = kc_vec_count_up_to(&binary->unsized[kind], address);
	if (!count)
		return false;
	*symbol = binary->unsized[kind].items[count - 1];
	next = min(next_start(&binary->functions, symbol->start),
		   next_start(&binary->unsized[KC_UNSIZED_FUNCTION],
			      symbol->start));
	symbol->end = min(next, end_of_code(binary, symbol->start));
	return address < symbol->end &&
	       !kc_binary_function(binary, symbol->start);
}

static void index_by_name(struct kc_binary *binary)
{
	const char *name;
	GElf_Sym symbol;

	for (int i = 0; (name = read_symbol(&binary->full, i, &symbol)); i++)
		if (name[0] && is_function(&symbol))
			kc_index_add(&binary->by_name, kc_hash_text(name), i);
}

bool kc_binary_locate(struct kc_binary *binary, const char *name, u64 room,
		      u64 *address)
{
	unsigned int same_name = 0, fitting = 0;
	GElf_Sym symbol, best = {};

	if (!binary->by_name.count)
		index_by_name(binary);
	kc_index_for_each(match, &binary->by_name, kc_hash_text(name)) {
		const char *other =
			read_symbol(&binary->full, match.id, &symbol);
		bool fits;

		if (!other || strcmp(other, name) != 0)
			continue;
		fits = room - symbol.st_size < MAX_PADDING;
		if (!same_name++ || fits)
			best = symbol;
		fitting += fits;
	}
	*address = binary->type == ET_REL ? kc_object_address(&best) :
					    best.st_value;
	return same_name == 1 || fitting == 1;
}
