// SPDX-License-Identifier: MIT
// Picks the samples that the filters let through, and adds them up by stack.
//
// The table `totals` sums the samples by event, thread, stack and attributes, and `chosen` flags
// its rows that pass the filters. `range` is the span of time that the user has selected, and
// `baseline` is a span to compare it with. The old side of a comparison is the baseline, or the
// first of two profiles.
//
// Lost samples are those that the profiler had to drop while recording. Their weight is known, but
// not their stacks. It is in the rows that `totals.lost` flags, or else in the event's `unmarked`.
import { CostTable } from "./cost.js";
import { itemsOf } from "./state.js";

/** @import { Accuracy } from "./cost.js" */
/** @import { Data } from "./data.js" */
/** @import { Model } from "./model.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Span } from "./state.js" */

/**
 * @typedef {object} Costs
 * @property {CostTable} byTotal a row for each row of `totals`
 * @property {Uint8Array | null} only if set, flags the rows of `byTotal` that the rest counts
 * @property {CostTable} self a row for each stack
 * @property {CostTable} total a row for each stack, which includes the cost of
 *     the stack's callees
 * @property {Float64Array} frameWeights for each frame, the weight of the samples that end in it
 */

/**
 * For each row of the table of totals, whether it has this event and a thread
 * that passes the filter.
 * @param {Model} model
 * @param {number} event
 * @param {string} threadFilter
 */
export function chooseTotals(model, event, threadFilter) {
	const { totals, threads } = model.data;
	const wanted = Array.from(threads.tid, (_, thread) => model.threadPasses(thread, threadFilter));
	const chosen = new Uint8Array(totals.count);

	for (let total = 0; total < totals.count; total++)
		chosen[total] = Number(totals.event[total] === event && wanted[totals.thread[total]]);
	return chosen;
}

/**
 * Returns `chosen` without the rows whose stacks have a dropped function.
 * @param {Shape} shape
 * @param {Uint8Array} chosen
 * @param {string} drop as in the State
 */
export function dropFunctions(shape, chosen, drop) {
	const { model } = shape, funcs = itemsOf(drop).map((key) => model.functionWithKey(key));
	if (!funcs.some(Boolean))
		return chosen;
	const dropped = shape.totalsWith(Uint8Array.from(model.frameFunction, (func) => Number(funcs.includes(func))));
	return chosen.map((passes, total) => passes & ~dropped[total]);
}

/**
 * @param {number} time
 * @param {Span} span
 */
export function within(time, span) {
	return time >= span[0] && time < span[1];
}

/**
 * How much of sample `i` is in a span, from 0 to 1. A sample is an instant if its `length` is 0,
 * and otherwise lasts that long.
 * @param {Data["timeline"]} timeline
 * @param {number} i
 * @param {Span} span
 */
function partWithin({ time, length }, i, span) {
	if (!length[i])
		return Number(within(time[i], span));
	return Math.max(Math.min(time[i] + length[i], span[1]) - Math.max(time[i], span[0]), 0) / length[i];
}

/**
 * Shares a sample's weight out among the cells of time that it covers.
 * @param {Data["timeline"]} timeline
 * @param {number} i
 * @param {number} start the time at which the first cell starts
 * @param {number} cellTime
 * @param {number} cells
 * @param {(cell: number, weight: number) => void} add
 */
export function spread(timeline, i, start, cellTime, cells, add) {
	const from = (timeline.time[i] - start) / cellTime, to = from + timeline.length[i] / cellTime;

	if (from === to && from >= 0 && from < cells)
		return add(Math.floor(from), timeline.weight[i]);
	for (let cell = Math.max(Math.floor(from), 0); cell < Math.min(to, cells); cell++)
		add(cell, timeline.weight[i] * (Math.min(to, cell + 1) - Math.max(from, cell)) / (to - from));
}

/**
 * Visits the part of each sample that lies in the range, with `old` false, and
 * the part that lies in the baseline, with `old` true. A baseline without a
 * range is compared with the rest of the timeline.
 * @param {Model} model
 * @param {Uint8Array} chosen
 * @param {Span | null} range
 * @param {Span | null} baseline
 * @param {(total: number, old: boolean, weight: number) => void} visit
 */
function forEachInTime({ data: { timeline } }, chosen, range, baseline, visit) {
	for (let i = 0; (range || baseline) && i < timeline.count; i++) {
		const total = timeline.total[i];
		if (!chosen[total])
			continue;
		const old = baseline ? partWithin(timeline, i, baseline) : 0;
		const part = range ? partWithin(timeline, i, range) : 1 - old;
		if (old)
			visit(total, true, timeline.weight[i] * old);
		if (part)
			visit(total, false, timeline.weight[i] * part);
	}
}

/**
 * For each row of totals, its cost in the selected time, or nothing if the row
 * is not in `chosen`.
 * @param {Model} model
 * @param {Uint8Array} chosen
 * @param {Span | null} range
 * @param {Span | null} baseline
 */
export function sumByTotal(model, chosen, range, baseline) {
	const { totals } = model.data;
	const sums = new CostTable(totals.count, model.isDiff || Boolean(baseline));

	for (let total = 0; !range && !baseline && total < totals.count; total++)
		if (chosen[total])
			sums.count(total, model.isDiff && !totals.source[total],
				totals.weight[total], totals.counted[total] * totals.samples[total]);
	forEachInTime(model, chosen, range, baseline,
		(total, old, weight) => sums.count(total, old, weight, totals.counted[total]));
	return sums;
}

/**
 * @param {Shape} shape
 * @param {CostTable} byTotal
 * @param {Uint8Array | null} only
 */
function sumByStack({ count, stackOfTotal }, byTotal, only) {
	const self = new CostTable(count, byTotal.stride > 2);

	for (let total = 0; total < stackOfTotal.length; total++)
		if (!only || only[total])
			self.add(stackOfTotal[total], byTotal, total);
	return self;
}

/**
 * The filters cannot be applied to lost samples that have no known thread or no row in `totals`.
 * Returns their share of the event's weight, for a comparison's old side and then its new side.
 * @param {Model} model
 * @param {number} event
 * @param {Uint8Array} chosen
 */
function unplacedLosses({ data: { totals, threads, sources } }, event, chosen) {
	const weights = sources.map(({ events }) => events[event]?.unmarked ?? 0);

	for (let total = 0; total < totals.count; total++)
		if (totals.lost[total] && !chosen[total] && totals.event[total] === event &&
			!threads.tid[totals.thread[total]])
			weights[totals.source[total]] += totals.weight[total];
	const shares = sources.map(({ events: { [event]: type } }, side) =>
		weights[side] && weights[side] / (type.weight + type.unmarked));
	return [shares[0], shares[shares.length - 1]];
}

/**
 * Finds the share of the chosen samples' weight that was lost, and whether the
 * event has only weights and no sample counts, as in some imported files.
 * Returns the result for a comparison's old side, then for its new side.
 * @param {Model} model
 * @param {number} event
 * @param {Uint8Array} chosen
 * @param {Span | null} range
 * @param {Span | null} baseline
 * @param {import("./cost.js").Cost} whole
 * @returns {Accuracy[]}
 */
export function findAccuracy(model, event, chosen, range, baseline, whole) {
	const { totals, sources } = model.data;
	const marked = [0, 0], weights = [whole.oldWeight, whole.weight];

	if (totals.lost.includes(1)) {
		const lost = chosen.map((passes, total) => passes & totals.lost[total]);
		for (let total = 0; !range && !baseline && total < totals.count; total++)
			marked[model.isDiff ? totals.source[total] : 1] += lost[total] * totals.weight[total];
		forEachInTime(model, lost, range, baseline, (_, old, weight) => marked[old ? 0 : 1] += weight);
	}
	return unplacedLosses(model, event, chosen).map((unplaced, side) => ({
		lost: unplaced + (marked[side] && (1 - unplaced) * marked[side] / weights[side]),
		uncounted: sources[model.isDiff ? side : 0].events[event]?.uncounted ?? false,
	}));
}

/**
 * Sums the chosen samples by stack. Drawing the flame graph normally needs no
 * self costs, so those are summed again on first use instead of being kept.
 * @param {Parameters<typeof sumByStack>} given
 * @returns {Costs}
 */
export function sumSamples(...given) {
	const [{ model, count, frame, parent }, byTotal, only] = given;
	const total = sumByStack(...given), { values, stride } = total;
	const frameWeights = new Float64Array(model.frameKind.length);
	/** @type {CostTable | undefined} */
	let self;

	for (let stack = 1; stack < count; stack++)
		frameWeights[frame[stack]] += values[stack * stride];
	total.accumulate(parent);
	return { byTotal, only, total, frameWeights, get self() { return self ??= sumByStack(...given); } };
}
