// SPDX-License-Identifier: MIT
// The table of stacks that all views work on. It starts as the profile's
// stacks. If the user folds a kind of frame, those frames are dropped or
// merged. If the user groups the samples, as by thread, each group gets a root.
import { makeNumbers } from "./data.js";
import { USUAL_FOLDS } from "./folds.js";
import { groupNamer } from "./groups.js";
import { KINDS } from "./model.js";
import { itemsOf } from "./state.js";

/** @import { Numbers } from "./data.js" */
/** @import { Folds } from "./folds.js" */
/** @import { Model } from "./model.js" */

/** Stack 0 is the root, and parents come before their children. */
export class Shape {
	/** Whether the root's children are the roots of groups. */
	isGrouped = false;
	/**
	 * For each stack, the first of the profile's own stacks that it stands for, or 0 for the root
	 * of a group. Null if this is the profile's own table.
	 * @type {number[] | null}
	 */
	origin = null;
	/**
	 * The frames that are not shown: `frame[i]` is folded into the stack `into[i]`.
	 * @type {{frame: number[], into: number[]}}
	 */
	folded = { frame: [], into: [] };

	/**
	 * @param {Model} model
	 * @param {Numbers} parent
	 * @param {Numbers} frame
	 * @param {ArrayLike<number>} stackOfTotal
	 */
	constructor(model, parent, frame, stackOfTotal) {
		const count = parent.length, { frameFunction } = model;
		const func = makeNumbers(count, model.functions.length);
		const firstChild = new Int32Array(count), nextSibling = new Int32Array(count);

		for (let stack = 1; stack < count; stack++) {
			func[stack] = frameFunction[frame[stack]];
			nextSibling[stack] = firstChild[parent[stack]];
			firstChild[parent[stack]] = stack;
		}
		this.model = model;
		this.count = count;
		this.parent = parent;
		this.frame = frame;
		this.stackOfTotal = stackOfTotal;
		this.func = func;
		this.firstChild = firstChild;
		this.nextSibling = nextSibling;
	}

	/** @param {number} stack */
	originOf(stack) {
		return this.origin?.[stack] ?? stack;
	}

	/**
	 * Flags the rows of `totals` whose stacks have one of the flagged frames, shown or folded.
	 * @param {Uint8Array} frames
	 */
	totalsWith(frames) {
		const { stacks, totals } = this.model.data, { stackOfTotal } = this;
		/** @param {{count: number, parent: Numbers, frame: Numbers}} table */
		const flag = ({ count, parent, frame }) => {
			const flags = new Uint8Array(count);
			for (let stack = 1; stack < count; stack++)
				flags[stack] = frames[frame[stack]] | flags[parent[stack]];
			return flags;
		};
		const shown = flag(this), own = this.origin ? flag(stacks) : shown;

		return new Uint8Array(totals.count).map((_, total) =>
			shown[stackOfTotal[total]] | own[totals.stack[total]]);
	}

	/**
	 * Visits each stack, unless one of its ancestors has the same key. So a
	 * recursive function is counted only once.
	 * @param {number} keyCount
	 * @param {(stack: number) => number} keyOf gives a stack's key, or a
	 *     negative number to skip that stack
	 * @param {(stack: number, key: number) => void} visit
	 */
	forEachOutermost(keyCount, keyOf, visit) {
		const onPath = new Int32Array(keyCount);
		for (let stack = this.firstChild[0]; stack;) {
			const key = keyOf(stack);
			if (key >= 0 && !onPath[key]++)
				visit(stack, key);
			let next = this.firstChild[stack];
			for (; !next && stack; stack = this.parent[stack]) {
				const left = keyOf(stack);
				if (left >= 0)
					onPath[left]--;
				next = this.nextSibling[stack];
			}
			stack = next;
		}
	}
}

/** @param {Model} model */
export function plainShape(model) {
	const { stacks, totals } = model.data;
	return new Shape(model, stacks.parent, stacks.frame, totals.stack);
}

/**
 * Returns a map from each group's name to the numbers of its rows in `totals`.
 * @param {number} count
 * @param {((total: number) => string) | null} nameOf
 */
function groupTotals(count, nameOf) {
	/** @type {Map<string, number[]>} */
	const groups = new Map();
	for (let total = 0; total < count; total++) {
		const name = nameOf?.(total) ?? "";
		if (!groups.get(name)?.push(total))
			groups.set(name, [total]);
	}
	return groups;
}

/**
 * @param {Shape} plain
 * @param {Folds} offer
 * @param {string} grouping
 * @param {string} fold this and `keep` are as in the State
 * @param {string} keep
 */
export function reshape(plain, offer, grouping, fold, keep) {
	const { model } = plain, nameOf = groupNamer(model, grouping);
	const folds = [...itemsOf(fold),
		...USUAL_FOLDS.filter((name) => offer.offered.has(name) && !itemsOf(keep).includes(name))];
	if (!nameOf && !folds.length)
		return plain;

	const fateOf = offer.apply(folds);
	const parents = [0], frames = [0], origin = [0];
	/** @type {Shape["folded"]} */
	const folded = { frame: [], into: [] };
	const stackOfTotal = new Int32Array(model.data.totals.count);
	// For each stack of `plain`: the id of its latest copy in the new
	// table, and the root of the group that has that copy.
	const copies = new Int32Array(plain.count), copiedUnder = new Int32Array(plain.count).fill(-1);
	/** @type {(parent: number, frame: number, stack: number) => number} */
	const add = (parent, frame, stack) => {
		if (!frame || frames[parent] === -frame)
			return parent;
		parents.push(parent);
		origin.push(stack);
		return frames.push(Math.abs(frame)) - 1;
	};

	for (const [name, totals] of groupTotals(stackOfTotal.length, nameOf)) {
		const root = name ? add(0, model.makeFrame(name, KINDS.marker), 0) : 0;
		for (const total of totals) {
			const path = [];
			let stack = plain.stackOfTotal[total];
			for (; stack && copiedUnder[stack] !== root; stack = plain.parent[stack])
				path.push(stack);
			let copy = stack ? copies[stack] : root;
			for (stack of path.reverse()) {
				// Keep a frame that has no caller to be folded into.
				const own = plain.frame[stack], frame = fateOf(stack) || (copy === root ? own : 0);
				copies[stack] = copy = add(copy, frame, stack);
				copiedUnder[stack] = root;
				if (frame !== own) {
					folded.frame.push(own);
					folded.into.push(copy);
				}
			}
			stackOfTotal[total] = copy;
		}
	}
	return Object.assign(new Shape(model, new Int32Array(parents), new Int32Array(frames), stackOfTotal),
		{ origin, folded, isGrouped: Boolean(nameOf) });
}
