// SPDX-License-Identifier: MIT
// What a zoom covers, and how it carries over to other folds and groupings. A zoom is stored as a
// path of functions from the root. A total is a row of `totals`, the table that sums the samples by
// event, thread, stack and attributes.

/** @import { CostTable } from "./cost.js" */
/** @import { CallNode, CallTree } from "./tree.js" */

/**
 * The nodes that a path leads to. That is one node, unless the samples were grouped after the path
 * was made: the path then lacks a group's root, and leads to a node in each group that has it.
 * @param {CallTree} tree
 * @param {string} path
 */
export function findZoomed(tree, path) {
	const node = tree.follow(path), depth = path.split(".").length + 1;
	const inGroups = !path || node.parent || !tree.shape.isGrouped || tree.reversed || tree.root.func ? []
		: tree.children(node).map((group) => tree.follow(path, group)).filter((each) => each.depth === depth);

	return inGroups.length ? inGroups : [node];
}

/**
 * Flags the totals whose samples are in one of the nodes. Returns null if that is all of them.
 * @param {CallTree} tree
 * @param {CallNode[]} nodes
 */
export function totalsInZoom({ shape, reversed, root }, nodes) {
	if (!nodes[0].func)
		return null;
	const inside = new Uint8Array(shape.count);

	for (const node of nodes)
		for (const stack of node.payers)
			inside[stack] = 1;
	if (!reversed || root.func)
		for (let stack = 1; stack < shape.count; stack++)
			inside[stack] ||= inside[shape.parent[stack]];
	return Uint8Array.from(shape.stackOfTotal, (stack) => inside[stack]);
}

/**
 * The stacks that a total's samples pass through in a tree, one for each depth from 1.
 * @param {CallTree} tree
 * @param {number} total
 */
function routeOf({ shape, reversed, root }, total) {
	const stacks = [];
	for (let stack = shape.stackOfTotal[total]; stack; stack = shape.parent[stack])
		stacks.push(stack);
	if (!root.func)
		return reversed ? stacks : stacks.reverse();
	const merged = stacks.map((stack) => shape.func[stack]).lastIndexOf(root.func);
	return merged < 0 ? [] : reversed ? stacks.slice(merged + 1) : stacks.slice(0, merged).reverse();
}

/**
 * The path in the tree `to` of what is zoomed in the tree `from`. Unfolding can split a node, in
 * which case the path leads to its heaviest stack.
 * @param {CallTree} from
 * @param {CallNode[]} nodes
 * @param {CostTable} byTotal
 * @param {CallTree} to
 * @param {boolean} keepsGroup whether the path is to have the root of the zoom's group
 */
export function carryZoom(from, nodes, byTotal, to, keepsGroup) {
	if (!nodes[0].parent)
		return "";
	let heaviest = 0, most = -1;

	totalsInZoom(from, nodes)?.forEach((inside, total) => {
		const width = inside ? from.scale.width(byTotal.get(total)) : -1;
		if (width > most)
			[heaviest, most] = [total, width];
	});
	const { shape } = to, route = routeOf(to, heaviest);
	// In the profile's own table, a stack has a higher id than its callers have.
	const origin = from.shape.originOf(routeOf(from, heaviest)[nodes[0].depth - 1]);
	const within = route.filter((stack, i) => to.reversed
		? !i || shape.originOf(route[i - 1]) > origin : shape.originOf(stack) <= origin);

	return within.filter((stack) => keepsGroup || shape.originOf(stack))
		.map((stack) => to.model.functions[shape.func[stack]].key).join(".");
}
