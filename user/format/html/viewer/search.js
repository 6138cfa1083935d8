// SPDX-License-Identifier: MIT
// Which functions, stacks and samples a search matches. A stack is a row of a Shape (shape.js):
// one frame, and a link to the stack of its caller.
import { Cost } from "./cost.js";

/** @import { Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */
/** @import { CallNode, CallTree } from "./tree.js" */

/** The most matches that the user can step through. */
export const MAX_STOPS = 200;

export class Search {
	/**
	 * Why the text is not a valid regular expression, in which case it is matched literally.
	 */
	problem = "";
	/** The cost of all samples that contain a match. */
	cost = new Cost();

	/**
	 * @param {Model} model
	 * @param {Shape} shape
	 * @param {Costs} costs
	 * @param {string} text
	 */
	constructor(model, shape, costs, text) {
		const test = this.#compile(text);
		const { count, parent, func } = shape;

		this.matches = model.functions.map(({ name }, id) => id > 0 && test(name));
		/** For each stack, whether any of its frames matches. */
		this.inCallers = new Uint8Array(count);
		/** For each stack, whether its innermost frame or any callee, at any depth, matches. */
		this.inCallees = new Uint8Array(count);
		for (let stack = 1; stack < count; stack++) {
			const matches = this.matches[func[stack]];
			if (matches && !this.inCallers[parent[stack]])
				this.cost.add(costs.total, stack);
			this.inCallers[stack] = matches ? 1 : this.inCallers[parent[stack]];
			this.inCallees[stack] = Number(matches && costs.total.has(stack));
		}
		for (let stack = count - 1; stack > 0; stack--)
			this.inCallees[parent[stack]] |= this.inCallees[stack];
	}

	/**
	 * @param {string} text
	 * @returns {(name: string) => boolean}
	 */
	#compile(text) {
		const flags = /\p{Lu}/u.test(text.replace(/\\./g, "")) ? "" : "i";
		try {
			const pattern = new RegExp(text, flags);
			// A pasted name, such as Outer$Inner.run, should find itself.
			return (name) => pattern.test(name) || name.includes(text);
		} catch (error) {
			this.problem = String(error).replace(/.*: /, "");
			return (name) => (flags ? name.toLowerCase() : name).includes(text);
		}
	}

	/**
	 * Whether a node or any of its descendants matches the search.
	 * @param {CallTree} tree
	 * @param {CallNode} node
	 */
	leadsToMatch(tree, node) {
		const flags = tree.reversed ? this.inCallers : this.inCallees;
		return node.stacks.some((stack) => flags[stack]);
	}

	/**
	 * The widest matching nodes that are not inside another match.
	 * @param {CallTree} tree
	 */
	stops(tree) {
		const stops = [];
		const pending = [tree.root];
		for (let node; stops.length < MAX_STOPS && (node = pending.pop());) {
			if (node.parent && this.matches[node.func]) {
				stops.push(node);
				continue;
			}
			for (const child of tree.children(node).slice().reverse())
				if (this.leadsToMatch(tree, child))
					insertByWidth(pending, child);
		}
		return stops;
	}
}

/**
 * @param {CallNode[]} nodes narrowest first
 * @param {CallNode} node
 */
function insertByWidth(nodes, node) {
	let low = 0;
	for (let high = nodes.length; low < high;) {
		const middle = (low + high) >> 1;
		if (nodes[middle].width <= node.width)
			low = middle + 1;
		else
			high = middle;
	}
	nodes.splice(low, 0, node);
}
