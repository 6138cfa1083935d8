// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the function, the inlined calls and the source line at an address.
 * libdw's own searches need .debug_aranges, which clang leaves out, and walk an
 * entire unit for each address. So units and functions are indexed here.
 */
#include "elf/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <string.h>

#include "base/map.h"
#include "base/vec.h"
#include "elf/dwarf_split.h"
#include "elf/lines.h"

#define MAX_NESTING 64
/*
 * The address ranges of DIEs (struct span) can nest. A search checks at most
 * this many of the ranges that start at or before the address.
 */
#define MAX_OVERLAPS 8

struct span {
	u64 start, end;
	Dwarf_Die die;
};

KC_NAMED_VEC(spans, struct span);

struct unit {
	/*
	 * The unit's top DIE. With split DWARF, the binary has only a skeleton
	 * unit, and the rest (the split unit) is in a .dwo or .dwp file. @root
	 * becomes the top DIE of the split unit once that is found.
	 */
	Dwarf_Die root;
	/*
	 * For a split unit, the base address that all addresses under @root are
	 * relative to. 0 for any other unit.
	 */
	u64 base;
	bool is_skeleton;
	struct spans functions;
	bool searched_deeply;
};

struct kc_dwarf {
	Elf *elf, *package;
	struct spans units;
	/* The offset of each unit's table in .debug_addr, sorted. */
	KC_VEC(u64) address_tables;
	/* Each struct unit, by the address in memory of its top DIE. */
	struct kc_map indexed;
	/* Qualified C++ names, by the address in memory of their DIE. */
	struct kc_map names;
};

struct location {
	const char *file;
	u32 line;
};

static void add_spans(struct spans *spans, Dwarf_Die *die, u64 shift)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	/* Skip discarded code, to which linkers give the address 0 or 1. */
	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		if (start + shift > 1 && start < end)
			*kc_vec_add(spans) = (struct span){ start + shift,
							    end + shift, *die };
}

static Dwarf_Die *find_span(const struct spans *spans, u64 address)
{
	size_t begun = kc_vec_count_up_to(spans, address);

	for (int tries = 0; begun && tries < MAX_OVERLAPS; tries++)
		if (address < spans->items[--begun].end)
			return &spans->items[begun].die;
	return NULL;
}

static Dwarf *begin(Elf *elf)
{
	kc_dwarf_prepare(elf);
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

/*
 * Finds the attribute @name of @die, or else @gnu_name: in DWARF 4, the
 * attributes for split DWARF are GNU extensions.
 */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned int name,
			       unsigned int gnu_name,
			       Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, name, attribute) ?:
		       dwarf_attr(die, gnu_name, attribute);
}

static u64 address_table_of(Dwarf_Die *root)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;

	dwarf_formudata(either(root, DW_AT_addr_base, DW_AT_GNU_addr_base,
			       &attribute),
			&offset);
	return offset;
}

struct kc_dwarf *kc_dwarf_open(Elf *elf, Elf *alt, Elf *package)
{
	Dwarf *handle = elf ? begin(elf) : NULL;
	struct kc_dwarf *dwarf;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int end;

	if (!handle)
		return NULL;
	if (alt)
		dwarf_setalt(handle, begin(alt));
	if (package)
		kc_dwarf_prepare(package);
	dwarf = kc_new(struct kc_dwarf);
	*dwarf = (struct kc_dwarf){ .elf = elf, .package = package };
	while (!(end = dwarf_get_units(handle, unit, &unit, NULL, NULL, &die,
				       NULL))) {
		add_spans(&dwarf->units, &die, 0);
		*kc_vec_add(&dwarf->address_tables) = address_table_of(&die);
	}
	kc_vec_sort(&dwarf->address_tables, kc_compare_keys);
	kc_vec_sort(&dwarf->units, kc_compare_keys);
	return end > 0 && unit ? dwarf : NULL;
}

static bool is_named_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void add_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_spans(&unit->functions, &die, unit->base);
		if (tag == DW_TAG_namespace || unit->searched_deeply)
			add_functions(unit, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void index_unit(struct unit *unit)
{
	unit->functions.count = 0;
	add_functions(unit, &unit->root, 0);
	kc_vec_sort(&unit->functions, kc_compare_keys);
}

static const char *dwo_name_of(Dwarf_Die *root)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		either(root, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
}

static struct kc_skeleton read_skeleton(struct kc_dwarf *dwarf, Dwarf_Die *root)
{
	struct kc_skeleton skeleton = {
		.addresses = kc_section_bytes(
			kc_section_named(dwarf->elf, NULL, ".debug_addr")),
		.ranges = kc_section_bytes(
			kc_section_named(dwarf->elf, NULL, ".debug_ranges")),
	};
	u64 table = address_table_of(root);
	size_t next = kc_vec_count_up_to(&dwarf->address_tables, table);
	Dwarf_Attribute attribute;
	uint64_t id = 0, base = 0, ranges = 0;

	dwarf_cu_info(root->cu, NULL, NULL, NULL, NULL, &id,
		      &skeleton.address_size, NULL);
	dwarf_formaddr(dwarf_attr(root, DW_AT_low_pc, &attribute), &base);
	dwarf_formudata(dwarf_attr(root, DW_AT_GNU_ranges_base, &attribute),
			&ranges);
	skeleton.id = id;
	skeleton.base = base;
	if (next < dwarf->address_tables.count)
		skeleton.addresses.left =
			min((u64)skeleton.addresses.left,
			    dwarf->address_tables.items[next]);
	kc_read_bytes(&skeleton.addresses, table);
	kc_read_bytes(&skeleton.ranges, ranges);
	return skeleton;
}

static bool join_split_unit(struct kc_dwarf *dwarf, struct unit *unit,
			    Elf *file)
{
	struct kc_skeleton skeleton = read_skeleton(dwarf, &unit->root);
	Dwarf_Die root;

	if (!kc_find_split_unit(file, &skeleton, &root))
		return false;
	*unit = (struct unit){ root, skeleton.base,
			       .functions = unit->functions };
	index_unit(unit);
	return true;
}

static struct unit *unit_of(struct kc_dwarf *dwarf, Dwarf_Die *root)
{
	struct unit *unit = kc_map_get(&dwarf->indexed, (uintptr_t)root->addr);

	if (unit)
		return unit;
	unit = kc_new(struct unit);
	*unit = (struct unit){ *root, .is_skeleton = dwo_name_of(root) };
	kc_map_put(&dwarf->indexed, (uintptr_t)root->addr, unit);
	if (!unit->is_skeleton || !dwarf->package ||
	    !join_split_unit(dwarf, unit, dwarf->package))
		index_unit(unit);
	return unit;
}

bool kc_dwarf_add_dwo(struct kc_dwarf *dwarf, u64 address, Elf *dwo)
{
	Dwarf_Die *root = find_span(&dwarf->units, address);
	struct unit *unit = root ? unit_of(dwarf, root) : NULL;

	if (!dwo || !unit || !unit->is_skeleton)
		return false;
	kc_dwarf_prepare(dwo);
	return join_split_unit(dwarf, unit, dwo);
}

/*
 * At first, a unit is indexed without the DIEs inside types and functions,
 * which are most of its DIEs and rarely define a function. If @address is not
 * found, the unit is indexed again with those DIEs included.
 */
static Dwarf_Die *find_function(struct unit *unit, u64 address)
{
	if (!unit->searched_deeply && !find_span(&unit->functions, address)) {
		unit->searched_deeply = true;
		index_unit(unit);
	}
	return find_span(&unit->functions, address);
}

/*
 * In DWARF 4, gcc can start the range list of an inlined call with an empty
 * range at the unit's first byte, which reads as the end of the list. The call
 * then seems to have no ranges, so find_inlined() locates it by the calls that
 * are inlined into it.
 */
static bool has_no_ranges(Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	return !dwarf_ranges(die, 0, &base, &start, &end);
}

/*
 * Finds the outermost inlined call in @scope that covers @address, and stores
 * its DIE in @found.
 */
static bool find_inlined(Dwarf_Die *scope, u64 address, int depth,
			 Dwarf_Die *found)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(scope, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine &&
		    (dwarf_haspc(&die, address) > 0 ||
		     (has_no_ranges(&die) &&
		      find_inlined(&die, address, depth + 1, found)))) {
			*found = die;
			return true;
		}
		/*
		 * Search every lexical block, whatever its ranges, since they
		 * may be absent or too narrow.
		 */
		if (tag == DW_TAG_lexical_block &&
		    find_inlined(&die, address, depth + 1, found))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_NESTING; i++)
		if (!(dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
		      dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &die))
			break;
	return die;
}

/* Moves @scope to the child of @scope that is @die or contains @die. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *die)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope))
		return false;
	while (!dwarf_siblingof(scope, &next) && next.addr <= die->addr)
		*scope = next;
	return true;
}

/*
 * Prefixes @name, the plain name of the C++ function @die, with its namespaces
 * and classes. Those normally come from the mangled name, but gcc emits no
 * mangled name for a function that is local to its file.
 */
static const char *qualify(struct kc_dwarf *dwarf, Dwarf_Die die,
			   const char *name)
{
	char *known = kc_map_get(&dwarf->names, (uintptr_t)die.addr);
	struct kc_buffer text = {};
	Dwarf_Die scope;

	if (known || !dwarf_diecu(&die, &scope, NULL, NULL))
		return known ?: name;
	while (step_towards(&scope, &die) && scope.addr < die.addr) {
		int tag = dwarf_tag(&scope);
		const char *nameless = tag == DW_TAG_namespace ?
					       "(anonymous namespace)" :
					       "{unnamed}";

		if (is_named_scope(tag) || tag == DW_TAG_subprogram)
			kc_buffer_printf(&text, "%s::",
					 text_of(&scope, DW_AT_name) ?:
								       nameless);
	}
	kc_buffer_add_text(&text, name);
	known = kc_buffer_text(&text);
	kc_map_put(&dwarf->names, (uintptr_t)die.addr, known);
	return known;
}

static bool is_cxx(Dwarf_Die *root)
{
	int language = dwarf_srclang(root);

	return language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

static const char *name_of(struct kc_dwarf *dwarf, Dwarf_Die *root,
			   Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name) ?:
				   text_of(die, DW_AT_MIPS_linkage_name);

	if (name)
		return name;
	name = text_of(die, DW_AT_name);
	return name && is_cxx(root) ?
		       qualify(dwarf, declaration_of(*die), name) :
		       name;
}

/*
 * Whether the inlined call @die is of a thin wrapper, such as an intrinsic or a
 * _FORTIFY_SOURCE function. Those are marked DW_AT_artificial, to be shown as
 * part of their caller. Lambdas and implicit methods have that mark too, but
 * differ in having an object pointer.
 */
static bool is_wrapper(Dwarf_Die *die)
{
	return dwarf_hasattr_integrate(die, DW_AT_artificial) &&
	       !dwarf_hasattr_integrate(die, DW_AT_object_pointer);
}

static struct location call_location(Dwarf_Die *root, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	struct location location = {};
	Dwarf_Files *files;

	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	location.line = line;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute),
			     &file) &&
	    !dwarf_getsrcfiles(root, &files, NULL))
		location.file = dwarf_filesrc(files, file, NULL, NULL);
	return location;
}

static struct location code_location(Dwarf_Die *root, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(root, address);
	int line = 0;

	dwarf_lineno(row, &line);
	return (struct location){ dwarf_linesrc(row, NULL, NULL), line };
}

static void add_text(struct kc_buffer *out, const char *text)
{
	if (text)
		kc_buffer_add(out, text, strnlen(text, KC_MAX_SCOPE_TEXT));
	kc_buffer_add_byte(out, 0);
}

static void add_scope(struct kc_buffer *out, const char *name,
		      struct location location)
{
	kc_buffer_add(out, &location.line, sizeof(location.line));
	add_text(out, name);
	add_text(out, location.file);
}

static int ask_for_dwo(struct kc_dwarf *dwarf, Dwarf_Die *root,
		       struct kc_buffer *out)
{
	u64 id = read_skeleton(dwarf, root).id;
	Dwarf_Attribute folder;

	kc_buffer_add(out, &id, sizeof(id));
	add_text(out,
		 dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &folder)));
	add_text(out, dwo_name_of(root));
	return -ENODATA;
}

int kc_dwarf_describe(struct kc_dwarf *dwarf, u64 address,
		      struct kc_buffer *out)
{
	Dwarf_Die *root = find_span(&dwarf->units, address), *scope, call;
	bool in_wrapper = false;
	struct location location = {};
	struct unit *unit;
	const char *name;

	if (!root)
		return 0;
	unit = unit_of(dwarf, root);
	scope = find_function(unit, address);
	/*
	 * The skeleton has the line table, but only the .dwo file shows whether
	 * the line belongs to an inlined call.
	 */
	if (!scope && unit->is_skeleton)
		return ask_for_dwo(dwarf, root, out);
	name = scope ? name_of(dwarf, &unit->root, scope) : NULL;
	for (int count = 1;
	     scope && find_inlined(scope, address - unit->base, 0, &call);
	     scope = &call) {
		const char *callee = is_wrapper(&call) ?
					     NULL :
					     name_of(dwarf, &unit->root, &call);

		if (!in_wrapper)
			location = call_location(root, &call);
		in_wrapper = !callee || count == KC_MAX_SCOPES;
		if (in_wrapper)
			continue;
		add_scope(out, name, location);
		name = callee;
		count++;
	}
	add_scope(out, name,
		  in_wrapper ? location : code_location(root, address));
	return 0;
}
