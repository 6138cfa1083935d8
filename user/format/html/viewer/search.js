// SPDX-License-Identifier: MIT
// Which frames, stacks and samples a search matches. A stack is a row of a Shape (shape.js): one
// frame, and a link to the stack of its caller. A frame that is folded away matches too.
import { Cost } from "./cost.js";
import { compileRegex } from "./regex.js";

/** @import { Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */
/** @import { CallNode, CallTree } from "./tree.js" */

/** The most matches that the user can step through. */
export const MAX_STOPS = 200;
/** A search for the line or the kind that reports append to a name, as in "run:12_[j]". */
const HAS_SUFFIX = /_\\?\[|:\d+$/;

export class Pattern {
	/** Why the text is not a valid regular expression, in which case it is matched literally. */
	problem = "";
	/** @type {boolean[]} */
	#byFunction = [];

	/**
	 * @param {Model} model
	 * @param {string} text
	 */
	constructor(model, text) {
		const flags = /\p{Lu}/u.test(text.replace(/\\./g, "")) ? "" : "i";
		let matches = (/** @type {string} */ name) => (flags ? name.toLowerCase() : name).includes(text);

		try {
			matches = compileRegex(text, flags);
		} catch (error) {
			this.problem = String(error).replace(/.*: /, "");
		}
		this.model = model;
		this.hasSuffix = HAS_SUFFIX.test(text);
		// A pasted name, such as Outer$Inner.run, should find itself.
		this.test = (/** @type {string} */ name) => name.includes(text) || matches(name);
	}

	/** Flags the frames that match. */
	frames() {
		const { frameFunction, functions, data: { frames, suffixes } } = this.model;

		return Uint8Array.from(frameFunction, (func, frame) => {
			const { name } = functions[func];
			if (!func || (this.#byFunction[func] ??= this.test(name)) || !this.hasSuffix)
				return Number(func > 0 && this.#byFunction[func]);
			const suffix = suffixes[frames.kind[frame]] ?? "", line = frames.line[frame];
			return Number(this.test(name + suffix) || line > 0 && this.test(`${name}:${line}${suffix}`));
		});
	}
}

export class Search {
	/**
	 * @param {Model} model
	 * @param {Shape} shape
	 * @param {Costs} costs
	 * @param {Pattern} pattern
	 */
	constructor(model, shape, costs, pattern) {
		const { count, parent, func, frame, folded } = shape, frames = pattern.frames();

		this.pattern = pattern;
		this.byTotal = costs.byTotal;
		/** For each row of the table `totals`, whether a frame of its stack matches. */
		this.inTotals = shape.totalsWith(frames);
		/** For each stack, whether its innermost frame matches, or one that is folded into it. */
		this.own = new Uint8Array(count);
		/** Whether a match is folded into another frame. */
		this.isFolded = false;
		folded.into.forEach((stack, i) => {
			if (frames[folded.frame[i]] && costs.total.has(stack)) {
				this.own[stack] = 1;
				this.isFolded = true;
			}
		});
		/** For each function, whether one of its stacks matches. */
		this.matches = new Uint8Array(model.functions.length);
		/** For each stack, whether any of its frames matches. */
		this.inCallers = new Uint8Array(count);
		/** For each stack, whether its innermost frame or any callee, at any depth, matches. */
		this.inCallees = new Uint8Array(count);
		for (let stack = 1; stack < count; stack++) {
			const matches = this.own[stack] |= frames[frame[stack]];
			this.matches[func[stack]] |= matches;
			this.inCallers[stack] = matches | this.inCallers[parent[stack]];
			this.inCallees[stack] = Number(matches && costs.total.has(stack));
		}
		for (let stack = count - 1; stack > 0; stack--)
			this.inCallees[parent[stack]] |= this.inCallees[stack];
	}

	/**
	 * The cost of the samples that contain a match.
	 * @param {Uint8Array | null} only flags the rows of `totals` that count
	 */
	cost(only) {
		return this.inTotals.reduce((cost, matches, total) =>
			matches && (!only || only[total]) ? cost.add(this.byTotal, total) : cost, new Cost());
	}

	/** @param {CallNode} node */
	isMatch(node) {
		return node.stacks.some((stack) => this.own[stack]);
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
			if (node.parent && this.isMatch(node)) {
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
