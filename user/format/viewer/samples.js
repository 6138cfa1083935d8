// SPDX-License-Identifier: MIT
// Picks the samples that the filters let through, and adds them up by stack.
import { CostTable } from "./cost.js";

/** @import { Model } from "./model.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Span } from "./state.js" */

/**
 * @typedef {object} Costs
 * @property {CostTable} self a row for each stack
 * @property {CostTable} total the same with all that it calls
 * @property {Float64Array} frameWeights for each frame, the weight of the samples that end in it
 */

/**
 * For each row of totals, whether it passes.
 * @param {Model} model
 * @param {number} event
 * @param {string} threadFilter
 */
export function chooseTotals(model, event, threadFilter) {
	const { totals, threads } = model.data;
	const wanted = Array.from(threads.tid, (_, thread) => !threadFilter ||
		threadFilter === `pool:${model.poolName(thread)}` ||
		threadFilter === `thread:${model.threadName(thread)}`);
	const chosen = new Uint8Array(totals.count);

	for (let total = 0; total < totals.count; total++)
		chosen[total] = Number(totals.event[total] === event && wanted[totals.thread[total]]);
	return chosen;
}

/**
 * @param {number} time
 * @param {Span} span
 */
export function within(time, span) {
	return time >= span[0] && time < span[1];
}

/**
 * A baseline with no range is compared with the rest of the timeline.
 * @param {Model} model
 * @param {Shape} shape
 * @param {Uint8Array} chosen
 * @param {Span | null} range
 * @param {Span | null} baseline
 */
function sumByStack(model, shape, chosen, range, baseline) {
	const { totals, timeline } = model.data;
	const { stackOfTotal } = shape;
	const self = new CostTable(shape.count, model.isDiff || Boolean(baseline));

	for (let total = 0; !range && !baseline && total < totals.count; total++)
		if (chosen[total])
			self.count(stackOfTotal[total], model.isDiff && !totals.source[total],
				totals.weight[total], totals.samples[total]);
	for (let i = 0; (range || baseline) && i < timeline.count; i++) {
		const total = timeline.total[i], time = timeline.time[i];
		if (!chosen[total])
			continue;
		const old = baseline && within(time, baseline);
		if (old)
			self.count(stackOfTotal[total], true, timeline.weight[i], 1);
		if (range ? within(time, range) : !old)
			self.count(stackOfTotal[total], false, timeline.weight[i], 1);
	}
	return self;
}

/**
 * The first view needs no self costs by stack, so they are summed again if another does.
 * @param {Parameters<typeof sumByStack>} given
 * @returns {Costs}
 */
export function sumSamples(...given) {
	const [model, { count, frame, parent }] = given;
	const total = sumByStack(...given), { values, lanes } = total;
	const frameWeights = new Float64Array(model.frameKind.length);
	/** @type {CostTable | undefined} */
	let self;

	for (let stack = 1; stack < count; stack++)
		frameWeights[frame[stack]] += values[stack * lanes];
	total.accumulate(parent);
	return { total, frameWeights, get self() { return self ??= sumByStack(...given); } };
}
