// SPDX-License-Identifier: MIT
// Counts the blocks of memory that samples of allocations stand for, and finds the ages of those
// that leaked. The figures are those of report/memory.c.
import { formatCount, formatDuration } from "./format.js";
import { within } from "./samples.js";

/** @import { Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Span } from "./state.js" */
/** @import { CallNode, CallTree } from "./tree.js" */

export class Blocks {
	count = 0;
	/** The bytes whose time of allocation is known, and the sum of their ages in microseconds. */
	timedBytes = 0;
	ages = 0;
	oldest = 0;

	/** @param {Blocks | undefined} other */
	add(other) {
		if (other) {
			this.count += other.count;
			this.timedBytes += other.timedBytes;
			this.ages += other.ages;
			this.oldest = Math.max(this.oldest, other.oldest);
		}
		return this;
	}
}

/**
 * @typedef {object} BlockFigure
 * @property {string} id
 * @property {string} title
 * @property {(blocks: Blocks) => number} value
 * @property {(value: number) => string} format
 */

/** @type {BlockFigure[]} */
const BLOCK_FIGURES = [
	{ id: "count", title: "Count", value: ({ count }) => count, format: formatCount },
	{ id: "age", title: "Mean age", value: (all) => all.ages / (all.timedBytes || 1), format: formatDuration },
	{ id: "oldest", title: "Oldest", value: ({ oldest }) => oldest, format: formatDuration },
];

/**
 * The figures that an event has: none unless its samples are allocations, and ages only for leaks.
 * @param {Model} model
 * @param {number} event
 */
export function blockFigures(model, event) {
	const { totals, events, timeline } = model.data;
	const hasSizes = events[event]?.unit === "bytes" && totals.attributes.some((set, total) =>
		totals.event[total] === event && model.attribute(set, "size"));

	return BLOCK_FIGURES.slice(0, !hasSizes ? 0 : events[event].leaks && timeline.count ? undefined : 1);
}

/** The blocks of each stack and function. */
export class BlockSums {
	/** By stack, without its callees. @type {Blocks[]} */
	self = [];
	/** By stack, with its callees. @type {Blocks[]} */
	total = [];
	/** With callees. @type {Blocks[]} */
	byFunction = [];

	/**
	 * @param {Model} model
	 * @param {Shape} shape
	 * @param {Costs} costs
	 * @param {Span | null} range
	 */
	constructor(model, shape, { byTotal, only }, range) {
		const { totals, timeline } = model.data, end = model.source.duration;
		const counts = (/** @type {number} */ total) => byTotal.has(total) && (!only || only[total]);
		const own = (/** @type {number} */ total) => this.self[shape.stackOfTotal[total]] ??= new Blocks();

		for (let total = 0; total < totals.count; total++) {
			const size = counts(total) && Number(model.attribute(totals.attributes[total], "size"));
			if (size)
				own(total).count += byTotal.get(total).weight / size;
		}
		for (let i = 0; i < timeline.count; i++) {
			if (!counts(timeline.total[i]) || range && !within(timeline.time[i], range))
				continue;
			const blocks = own(timeline.total[i]), age = Math.max(end - timeline.time[i], 0);
			blocks.timedBytes += timeline.weight[i];
			blocks.ages += age * timeline.weight[i];
			blocks.oldest = Math.max(blocks.oldest, age);
		}
		for (let stack = shape.count - 1; stack >= 0; stack--) {
			const blocks = (this.total[stack] ??= new Blocks()).add(this.self[stack]);
			if (stack)
				(this.total[shape.parent[stack]] ??= new Blocks()).add(blocks);
		}
		shape.forEachOutermost(model.functions.length, (stack) => shape.func[stack],
			(stack, func) => (this.byFunction[func] ??= new Blocks()).add(this.total[stack]));
	}

	/**
	 * @param {CallTree} tree
	 * @param {CallNode} node
	 */
	ofNode({ reversed, root }, node) {
		const table = reversed && !root.func && node.parent ? this.self : this.total;
		return node.payers.reduce((sum, stack) => sum.add(table[stack]), new Blocks());
	}
}
