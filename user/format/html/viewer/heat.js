// SPDX-License-Identifier: MIT
// The cells of the heatmap. Time runs up each column, then on to the next.
import { spread } from "./samples.js";

/** @import { Model } from "./model.js" */
/** @import { Search } from "./search.js" */
/** @import { Span } from "./state.js" */

export const HEAT_ROWS = 10;
const MIN_COLUMN_WIDTH = 6;
const WANTED_COLUMNS = 110;
const WANTED_COLUMN_SAMPLES = 40;

/**
 * The times that a column may span, in microseconds: 1, 2 and 5 times a power
 * of ten, then round numbers of seconds and minutes.
 */
const ROUND_TIMES = [
	...[1e2, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]),
	...[10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600].map((seconds) => seconds * 1e6),
];

/** @param {number} least */
export function roundTime(least) {
	return ROUND_TIMES.find((time) => time >= least) ?? Math.ceil(least / 3600e6) * 3600e6;
}

export class Heat {
	/**
	 * @param {Model} model
	 * @param {Uint8Array} chosen
	 * @param {Search | null} search if given, only the samples that match
	 *     it are counted
	 * @param {number} from
	 * @param {number} to
	 * @param {number} pixels
	 */
	constructor(model, chosen, search, from, to, pixels) {
		const { count } = model.data.timeline;
		const length = to - from;
		// Make columns wide enough for several samples in a cell; fewer would show only
		// noise.
		const filled = Math.min(WANTED_COLUMN_SAMPLES * model.end / count, length / WANTED_COLUMNS);

		this.columnTime = roundTime(Math.max(length * MIN_COLUMN_WIDTH / (pixels || 1), filled));
		this.cellTime = this.columnTime / HEAT_ROWS;
		this.start = from - from % this.columnTime;
		this.columns = Math.ceil((to - this.start) / this.columnTime);
		this.end = this.start + this.columns * this.columnTime;
		/**
		 * The time at the heatmap's right edge, which may be partway
		 * through the last column.
		 */
		this.edge = to;
		this.weights = new Float64Array(this.columns * HEAT_ROWS);
		this.samples = new Float64Array(this.weights.length);

		this.#count(model, chosen, search);
		const used = this.weights.filter(Boolean).sort();
		/**
		 * The weight that gets the full colour: the 99th percentile, so that a few outliers
		 * do not make all other cells pale.
		 */
		this.hottest = used[Math.floor(used.length * 0.99)] ?? 1;
	}

	/**
	 * @param {Model} model
	 * @param {Uint8Array} chosen
	 * @param {Search | null} search
	 */
	#count(model, chosen, search) {
		const { timeline, totals } = model.data, { count, total } = timeline;
		const { start, cellTime, weights, samples } = this;
		let i = 0;
		/** @type {(cell: number, weight: number) => void} */
		const add = (cell, weight) => {
			weights[cell] += weight;
			samples[cell] += totals.counted[total[i]];
		};

		for (; i < count; i++)
			if (chosen[total[i]] && (!search || search.inTotals[total[i]]))
				spread(timeline, i, start, cellTime, weights.length, add);
	}

	/**
	 * The time span from one cell to another. If they are in different columns, it is widened
	 * to entire columns.
	 *
	 * @param {number} a
	 *
	 * @param {number} b
	 *
	 * @returns {Span}
	 */
	spanOf(a, b) {
		let first = Math.min(a, b), end = Math.max(a, b) + 1;
		if (Math.floor(a / HEAT_ROWS) !== Math.floor(b / HEAT_ROWS)) {
			first -= first % HEAT_ROWS;
			end = Math.ceil(end / HEAT_ROWS) * HEAT_ROWS;
		}
		return [this.start + first * this.cellTime, this.start + end * this.cellTime];
	}
}
