// SPDX-License-Identifier: GPL-2.0-only
/*
 * The views of 'kcollect report' that show what functions cost: top, tree,
 * callers and lines. They work on a call tree (profile/tree.h), in which the
 * nodes that have the same name and kind of frame share a label.
 */
#include <errno.h>

#include "base/quantity.h"
#include "base/text.h"
#include "profile/filter.h"
#include "profile/sprint.h"
#include "report/json.h"
#include "report/report.h"

#define TREE_ROWS 200
#define CANDIDATES_NAMED 5

struct graph {
	struct kc_tree tree;
	struct kc_shares by_node;
};

struct row {
	const char *name;
	enum kc_frame_kind kind;
	struct kc_share share;
};

enum columns {
	SELF_FIRST,
	TOTAL_FIRST,
	TOTAL_ONLY
};

static struct graph graph_of(const struct kc_query *query, unsigned int flags)
{
	struct graph graph = { .tree.flags = flags };

	kc_tree_add(&graph.tree, query->profile, query->event, &graph.by_node);
	return graph;
}

static void graph_free(struct graph *graph)
{
	kc_tree_free(&graph->tree);
	kc_shares_free(&graph->by_node);
}

static int by_total(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return kc_compare(right->share.total.weight, left->share.total.weight) ?:
		       strcmp(left->name, right->name) ?:
		       kc_compare(left->kind, right->kind);
}

static int by_self(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return kc_compare(right->share.self.weight, left->share.self.weight) ?:
		       by_total(a, b);
}

static void add_cells(struct kc_printer *printer, const struct row *row,
		      enum columns columns, size_t depth)
{
	if (columns == SELF_FIRST) {
		kc_cell_share(printer, "self", row->share.self);
		kc_cell_weight(printer, row->share.self);
	}
	kc_cell_share(printer, "total", row->share.total);
	if (columns != SELF_FIRST)
		kc_cell_weight(printer, row->share.total);
	if (columns == TOTAL_FIRST)
		kc_cell_share(printer, "self", row->share.self);
	kc_cell_function(printer, row->name, row->kind, depth);
}

/*
 * Prints a table row for each label. The cost of each node counts for the label
 * @labels[node], or for none if that is 0.
 */
static void list_labels(struct kc_printer *printer, const struct graph *graph,
			const u32 *labels, enum columns columns)
{
	struct kc_shares sums __cleanup(kc_shares_free) = {};
	KC_VEC(struct row) rows = {};

	kc_tree_sum_by(&graph->tree, &graph->by_node, labels, &sums);
	for (u32 id = 1; id < sums.count; id++) {
		const struct kc_label *label = &graph->tree.labels.items[id];

		if (sums.items[id].total.weight &&
		    !kc_label_is_lost(&graph->tree, label))
			*kc_vec_add(&rows) = (struct row){
				kc_label_name(&graph->tree, label), label->kind,
				sums.items[id]
			};
	}
	kc_vec_sort(&rows, columns == SELF_FIRST ? by_self : by_total);
	kc_vec_for_each(row, &rows)
		if (kc_printer_row(printer))
			add_cells(printer, row, columns, 0);
	kc_vec_free(&rows);
}

enum relation {
	ITSELF = 0,
	CALLER = 1,
	CALLEE = 2,
	/* With CALLER or CALLEE: leave out calls among the chosen functions. */
	OUTSIDE = 4,
};

/*
 * Lists the chosen functions, their callers or their callees, as @relation
 * says. @chosen is indexed by label, and NULL chooses all functions.
 */
static void list_related(struct kc_printer *printer, const struct graph *graph,
			 const bool *chosen, unsigned int relation,
			 enum columns columns)
{
	const struct kc_node *nodes = graph->tree.nodes.items;
	u32 *labels __autofree =
		kc_calloc(graph->tree.nodes.count, sizeof(u32));

	for (u32 node = 1; node < graph->tree.nodes.count; node++) {
		u32 own = nodes[node].label,
		    above = nodes[nodes[node].parent].label;

		if ((relation & OUTSIDE) && chosen[above] && chosen[own])
			continue;
		if (!chosen || chosen[relation & CALLEE ? above : own])
			labels[node] = relation & CALLER ? above : own;
	}
	list_labels(printer, graph, labels, columns);
}

int kc_view_top(struct kc_printer *printer, const struct kc_query *query,
		struct kc_error *error)
{
	struct graph graph __cleanup(graph_free) =
		graph_of(query, query->tree_flags);

	kc_printer_table(printer, "functions", NULL);
	list_related(printer, &graph, NULL, ITSELF, SELF_FIRST);
	return 0;
}

static int by_weight(const struct kc_shares *shares, const u32 *a, const u32 *b)
{
	return kc_compare(shares->items[*b].total.weight,
			  shares->items[*a].total.weight);
}

static int heaviest_first(const void *a, const void *b, void *context)
{
	struct graph *graph = context;
	int order = by_weight(&graph->by_node, a, b);

	return order ?: kc_order_by_name(a, b, &graph->tree);
}

/*
 * Orders nodes by weight, then by id. A parent is at least as heavy as its
 * child and has a lower id, so it always sorts first.
 */
static int heaviest_then_oldest(const void *a, const void *b, void *shares)
{
	const u32 *left = a, *right = b;

	return by_weight(shares, left, right) ?: kc_compare(*left, *right);
}

/*
 * Returns an array, indexed by node, that is true for the @limit heaviest
 * nodes. The caller frees the array.
 */
static bool *choose_nodes(struct graph *graph, size_t limit)
{
	size_t count = graph->tree.nodes.count;
	u32 *nodes __autofree = kc_calloc(count, sizeof(u32));
	bool *chosen = kc_calloc(count, sizeof(bool));

	for (u32 node = 0; node < count; node++)
		nodes[node] = node;
	qsort_r(nodes, count, sizeof(u32), heaviest_then_oldest,
		&graph->by_node);
	for (size_t i = 1; i < count && i <= limit; i++)
		chosen[nodes[i]] = true;
	return chosen;
}

int kc_view_tree(struct kc_printer *printer, const struct kc_query *query,
		 struct kc_error *error)
{
	struct graph graph __cleanup(graph_free) =
		graph_of(query, query->tree_flags);
	u32 *order __autofree =
		kc_tree_walk(&graph.tree, heaviest_first, &graph);
	u32 *depths __autofree = kc_calloc(graph.tree.nodes.count, sizeof(u32));
	size_t count = graph.tree.nodes.count - 1;
	bool *chosen __autofree = NULL;

	kc_printer_sized_table(printer, "calls", NULL, TREE_ROWS);
	chosen = choose_nodes(&graph, printer->limit);
	for (size_t i = 0; i < count; i++) {
		u32 node = order[i];
		const struct kc_label *label = kc_node_label(&graph.tree, node);
		struct row row = { kc_label_name(&graph.tree, label),
				   label->kind, graph.by_node.items[node] };

		depths[node] = depths[graph.tree.nodes.items[node].parent] + 1;
		if (chosen[node] && kc_printer_row(printer))
			add_cells(printer, &row, TOTAL_FIRST, depths[node]);
	}
	kc_printer_omit_rows(printer, count - printer->rows);
	return 0;
}

/*
 * Whether @text is @name, with or without the suffix that frames of @kind have,
 * such as "_[k]".
 */
static bool is_name_of(const char *text, const char *name,
		       enum kc_frame_kind kind)
{
	return kc_starts_with(text, name) &&
	       (!text[strlen(name)] ||
		!strcmp(text + strlen(name), kc_kind_suffix(kind)));
}

static int refuse_ambiguous(const struct kc_tree *tree, const bool *chosen,
			    const char *wanted, struct kc_error *error)
{
	size_t count = 0;
	KC_BUFFER(names);

	for (u32 id = 1; id < tree->labels.count; id++) {
		const char *name = kc_label_name(tree, &tree->labels.items[id]);

		if (chosen[id] && count++ < CANDIDATES_NAMED)
			kc_buffer_printf(&names, "%s '%.*s'",
					 count > 1 ?
						 "," :
						 "give more of a name, such as",
					 kc_text_fit(name, 80), name);
	}
	return kc_fail(error, -EINVAL, kc_buffer_text(&names),
		       "%zu functions have '%s' in their names", count, wanted);
}

/* Sets @chosen for the labels that are called @wanted, or else contain it. */
static void choose_by_text(const struct kc_tree *tree, const char *wanted,
			   bool *chosen)
{
	bool any = false;

	for (int by_part = 0; by_part < 2 && !any; by_part++) {
		for (u32 id = 1; id < tree->labels.count; id++) {
			const struct kc_label *label = &tree->labels.items[id];
			const char *name = kc_label_name(tree, label);

			chosen[id] =
				by_part ? !!strstr(name, wanted) :
					  is_name_of(wanted, name, label->kind);
			any |= chosen[id];
		}
	}
}

/*
 * Sets @chosen for the labels that match @pattern, with or without their
 * suffixes, as for --include. Returns false if @pattern is no valid expression.
 */
static bool choose_by_regex(const struct kc_tree *tree, const char *pattern,
			    bool *chosen)
{
	struct kc_filter filter __cleanup(kc_filter_free) = {};
	struct kc_error ignored;

	if (kc_filter_add(&filter, KC_RULE_INCLUDE, pattern, &ignored))
		return false;
	for (u32 id = 1; id < tree->labels.count; id++) {
		const struct kc_label *label = &tree->labels.items[id];
		const regex_t *regex = filter.rules.items[0].regex;
		const char *name = kc_label_name(tree, label);
		char *suffixed __autofree =
			kc_asprintf("%s%s", name, kc_kind_suffix(label->kind));

		chosen[id] = !kc_label_is_lost(tree, label) &&
			     (!regexec(regex, name, 0, NULL, 0) ||
			      !regexec(regex, suffixed, 0, NULL, 0));
	}
	return true;
}

/*
 * Counts the distinct names of the chosen labels. If there is any, stores the
 * id of one in @name, which may be NULL.
 */
static size_t count_names(const struct kc_tree *tree, const bool *chosen,
			  u32 *name)
{
	bool *seen __autofree =
		kc_calloc(kc_strings_count(&tree->names), sizeof(bool));
	size_t count = 0;

	for (u32 id = 1; id < tree->labels.count; id++) {
		u32 own = tree->labels.items[id].name;

		if (!chosen[id] || seen[own])
			continue;
		seen[own] = true;
		count++;
		if (name)
			*name = own;
	}
	return count;
}

static int refuse_unknown(const char *wanted, const char *more,
			  struct kc_error *error)
{
	return kc_fail(error, -ENOENT, "see the names in --view top",
		       "no sample is in a function called '%s'%s", wanted,
		       more);
}

/*
 * Finds the function whose name is @wanted or, failing that, contains @wanted,
 * and sets @chosen for its labels. Returns the name's id in @tree->names, or a
 * negative errno if no function or several functions match.
 */
static int choose_function(const struct kc_tree *tree, const char *wanted,
			   bool *chosen, struct kc_error *error)
{
	u32 name = 0;
	size_t count;

	choose_by_text(tree, wanted, chosen);
	count = count_names(tree, chosen, &name);
	if (count > 1)
		return refuse_ambiguous(tree, chosen, wanted, error);
	return count ? (int)name : refuse_unknown(wanted, "", error);
}

/*
 * Like choose_function(), but several functions may match, and their number is
 * returned. @wanted is a regular expression only if no name contains it, so
 * that a name such as "operator()" needs no backslashes.
 */
static int choose_family(const struct kc_tree *tree, const char *wanted,
			 bool *chosen, struct kc_error *error)
{
	choose_by_text(tree, wanted, chosen);
	if (!count_names(tree, chosen, NULL) &&
	    !choose_by_regex(tree, wanted, chosen))
		return refuse_unknown(wanted,
				      ", and that is not a regular expression",
				      error);
	return (int)count_names(tree, chosen, NULL) ?:
		       refuse_unknown(wanted, ", or in one that matches it",
				      error);
}

/* Prints one row for all @count chosen functions. A sample counts once. */
static void sum_family(struct kc_printer *printer, const struct graph *graph,
		       const bool *chosen, size_t count)
{
	struct kc_shares sums __cleanup(kc_shares_free) = {};
	u32 *labels __autofree =
		kc_calloc(graph->tree.nodes.count, sizeof(u32));

	/* All the chosen nodes count for label 1. */
	for (u32 node = 1; node < graph->tree.nodes.count; node++)
		labels[node] = chosen[graph->tree.nodes.items[node].label];
	kc_tree_sum_by(&graph->tree, &graph->by_node, labels, &sums);
	kc_printer_table(printer, "sum", "Together:");
	kc_printer_row(printer);
	kc_cell_share(printer, "total", sums.items[1].total);
	kc_cell_weight(printer, sums.items[1].total);
	kc_cell_share(printer, "self", sums.items[1].self);
	kc_cell_number(printer, "functions", count, -1);
}

int kc_view_callers(struct kc_printer *printer, const struct kc_query *query,
		    struct kc_error *error)
{
	struct graph graph __cleanup(graph_free) =
		graph_of(query, query->tree_flags & ~KC_TREE_LINES);
	bool *chosen __autofree =
		kc_calloc(graph.tree.labels.count, sizeof(bool));
	int count = choose_family(&graph.tree, query->function, chosen, error);
	unsigned int outside = count > 1 ? OUTSIDE : 0;

	if (count < 0)
		return count;
	if (count > 1 || printer->style.json)
		sum_family(printer, &graph, chosen, count);
	kc_printer_table(printer, "functions", NULL);
	list_related(printer, &graph, chosen, ITSELF, TOTAL_FIRST);
	kc_printer_table(printer, "callers", "Called by:");
	list_related(printer, &graph, chosen, CALLER | outside, TOTAL_ONLY);
	kc_printer_table(printer, "callees", "Calls:");
	list_related(printer, &graph, chosen, CALLEE | outside, TOTAL_ONLY);
	return 0;
}

static void name_source_file(struct kc_printer *printer,
			     const struct kc_profile *profile, const char *name)
{
	const char *file = "";

	kc_vec_for_each(function, &profile->functions)
		if (function->file &&
		    !strcmp(kc_string(profile, function->name), name))
			file = kc_string(profile, function->file);
	if (printer->style.json)
		kc_json_text(printer->out, "file", file);
	else if (*file)
		kc_printer_line(printer, "%s is in %s", name, file);
}

/*
 * Sets @chosen for the labels "@name" and "@name:LINE" that have the same kind
 * as @function. Returns whether any of them has a line.
 */
static bool choose_lines(const struct kc_tree *tree,
			 const struct kc_label *function, const char *name,
			 bool *chosen)
{
	bool any = false;

	for (u32 id = 1; id < tree->labels.count; id++) {
		const char *text = kc_label_name(tree, &tree->labels.items[id]);
		u64 line;

		if (tree->labels.items[id].kind != function->kind ||
		    !kc_starts_with(text, name))
			continue;
		text += strlen(name);
		chosen[id] = !*text ||
			     (*text == ':' && kc_parse_number(text + 1, &line));
		any |= chosen[id] && *text;
	}
	return any;
}

int kc_view_lines(struct kc_printer *printer, const struct kc_query *query,
		  struct kc_error *error)
{
	struct graph plain __cleanup(graph_free) = graph_of(query, 0);
	struct graph graph __cleanup(graph_free) =
		graph_of(query, KC_TREE_LINES);
	bool *functions __autofree =
		kc_calloc(plain.tree.labels.count, sizeof(bool));
	bool *lines __autofree =
		kc_calloc(graph.tree.labels.count, sizeof(bool));
	int found =
		choose_function(&plain.tree, query->function, functions, error);
	bool any = false;
	const char *name;

	if (found < 0)
		return found;
	name = kc_strings_get(&plain.tree.names, found);
	for (u32 id = 1; id < plain.tree.labels.count; id++)
		if (functions[id])
			any |= choose_lines(&graph.tree,
					    &plain.tree.labels.items[id], name,
					    lines);
	if (!any)
		return kc_fail(
			error, -ENODATA,
			"record to a .kcr file or with --lines, where the program has line numbers",
			"the profile has no lines for %s", name);
	name_source_file(printer, query->profile, name);
	kc_printer_table(printer, "lines", NULL);
	list_related(printer, &graph, lines, ITSELF, TOTAL_FIRST);
	return 0;
}
