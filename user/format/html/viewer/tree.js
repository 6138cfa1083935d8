// SPDX-License-Identifier: MIT
// The call tree of the flame graph. A node merges all stacks that have the same
// sequence of functions from the root to that node. Children are computed on
// first use, so the work is proportional to what is wide enough to see.
import { Cost } from "./cost.js";

/** @import { Scale } from "./cost.js" */
/** @import { Kind, Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */

export class CallNode {
	/**
	 * The stacks whose innermost frames are merged into this node. A stack is an index into
	 * the table in shape.js, where each row holds a frame and the stack of its caller.
	 * @type {number[]}
	 */
	stacks = [];
	/**
	 * `stacks[i]` adds the cost of the stack `payers[i]` to this node. In a normal tree the
	 * two are the same. A reversed tree grows from callees to callers, and a caller counts
	 * only the cost of the callee's stack from which it was reached: that stack is its payer.
	 */
	payers = this.stacks;
	cost = new Cost();
	/** The left edge and the width, as fractions of the entire profile. */
	left = 0;
	width = 0;
	/** @type {CallNode[] | null} */
	children = null;
	/** @type {Kind | null} */
	kind = null;

	/**
	 * @param {CallNode | null} parent
	 * @param {number} func
	 */
	constructor(parent, func) {
		this.parent = parent;
		this.func = func;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
	}
}

export class CallTree {
	/**
	 * @param {Model} model
	 * @param {Shape} shape
	 * @param {Costs} costs
	 * @param {Scale} scale
	 * @param {boolean} reversed
	 * @param {number} func the function whose calls are merged into the
	 *     root, or 0
	 */
	constructor(model, shape, costs, scale, reversed, func) {
		const root = new CallNode(null, func);

		this.model = model;
		this.shape = shape;
		this.scale = scale;
		this.reversed = reversed;
		this.root = root;
		/** The table in which the costs of a node's `payers` are looked up. */
		this.paid = reversed && !func ? costs.self : costs.total;
		if (func)
			shape.forEachOutermost(1, (stack) => shape.func[stack] === func ? 0 : -1,
				(stack) => root.stacks.push(stack));
		else
			root.stacks.push(0);
		root.cost = costs.total.sum(root.stacks);
		root.width = scale.width(root.cost);
	}

	/**
	 * @param {CallNode} node
	 * @param {(stack: number, payer: number) => void} visit
	 */
	#forEachStep({ stacks, payers, func }, visit) {
		const { count, parent, firstChild, nextSibling } = this.shape;

		if (!this.reversed) {
			for (const stack of stacks)
				for (let child = firstChild[stack]; child; child = nextSibling[child])
					visit(child, child);
		} else if (func) {
			for (let i = 0; i < stacks.length; i++)
				if (parent[stacks[i]])
					visit(parent[stacks[i]], payers[i]);
		} else {
			for (let stack = 1; stack < count; stack++)
				visit(stack, stack);
		}
	}

	/**
	 * Returns a node's children, widest first.
	 * @param {CallNode} node
	 */
	children(node) {
		if (node.children)
			return node.children;
		/** @type {Map<number, CallNode>} */
		const byFunction = new Map();
		this.#forEachStep(node, (stack, payer) => {
			if (!this.paid.has(payer))
				return;
			const func = this.shape.func[stack];
			let child = byFunction.get(func);
			if (!child) {
				byFunction.set(func, child = new CallNode(node, func));
				child.payers = this.reversed ? [] : child.stacks;
			}
			child.stacks.push(stack);
			if (this.reversed)
				child.payers.push(payer);
			child.cost.add(this.paid, payer);
		});
		return node.children = this.#arrange([...byFunction.values()], node.left);
	}

	/**
	 * @param {CallNode[]} siblings
	 * @param {number} left
	 */
	#arrange(siblings, left) {
		const { functions } = this.model;

		for (const node of siblings)
			node.width = this.scale.width(node.cost);
		siblings.sort((a, b) => b.width - a.width ||
			(functions[a.func].name < functions[b.func].name ? -1 : 1));
		for (const node of siblings) {
			node.left = left;
			left += node.width;
		}
		return siblings.filter((node) => node.width > 0);
	}

	/**
	 * Groups a node's frames by `keyOf`. Returns each key with its fraction
	 * of the node's width, widest first.
	 * @template Key
	 * @param {CallNode} node
	 * @param {(frame: number) => Key} keyOf
	 * @returns {[Key, number][]}
	 */
	split(node, keyOf) {
		/** @type {Map<Key, Cost>} */
		const parts = new Map();
		node.stacks.forEach((stack, i) => {
			const key = keyOf(this.shape.frame[stack]);
			parts.set(key, (parts.get(key) ?? new Cost()).add(this.paid, node.payers[i]));
		});
		/** @type {[Key, number][]} */
		const shares = [...parts].map(([key, cost]) => [key, this.scale.width(cost) / node.width]);
		return shares.sort((a, b) => b[1] - a[1]);
	}

	/**
	 * The frame kind that has most of a node's weight.
	 * @param {CallNode} node
	 */
	kind(node) {
		const { frameKind } = this.model;
		return node.kind ??= node.stacks.length === 1 ? frameKind[this.shape.frame[node.stacks[0]]]
			: this.split(node, (frame) => frameKind[frame])[0][0];
	}

	/** @param {CallNode} node */
	pathTo(node) {
		const keys = [];
		for (; node.parent; node = node.parent)
			keys.push(this.model.functions[node.func].key);
		return keys.reverse().join(".");
	}

	/**
	 * The node that `path`, a result of pathTo(), names. If this tree lacks that node,
	 * returns the deepest node on the path that it does have.
	 * @param {string} path
	 * @param {CallNode} node where the path starts
	 */
	follow(path, node = this.root) {
		for (const key of path.split(".")) {
			const func = this.model.functionWithKey(key);
			const next = func && this.children(node).find((child) => child.func === func);
			if (!next)
				break;
			node = next;
		}
		return node;
	}
}
