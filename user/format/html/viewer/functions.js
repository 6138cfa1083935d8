// SPDX-License-Identifier: MIT
// What each function costs, summed over all stacks. A function that recurs in a
// stack is counted once for that stack.
import { CostTable } from "./cost.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Cost, Scale } from "./cost.js" */
/** @import { Kind, Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */

/** @typedef {{func: number, name: string, self: Cost, total: Cost}} FunctionRow */
/**
 * A caller, callee or source line of a function. `func` is 0 for a source line.
 * @typedef {{func: number, name: string, cost: Cost}} Part
 */

/**
 * @param {Model} model
 * @param {Shape} shape
 * @param {Costs} costs
 * @param {Scale} scale
 * @returns {FunctionRow[]}
 */
export function listFunctions({ functions }, shape, costs, { comparing }) {
	const self = new CostTable(functions.length, comparing);
	const total = new CostTable(functions.length, comparing);

	for (let stack = 1; stack < shape.count; stack++)
		self.add(shape.func[stack], costs.self, stack);
	shape.forEachOutermost(functions.length, (stack) => shape.func[stack],
		(stack, func) => total.add(func, costs.total, stack));
	return functions.flatMap(({ name, kind }, func) =>
		total.has(func) && (name !== "[lost]" || kind.family !== "marker")
			? [{ func, name, self: self.get(func), total: total.get(func) }] : []);
}

/**
 * For each function, the frame kind (interpreted, compiled and so on) with the most weight.
 * @param {Model} model
 * @param {Shape} shape
 * @param {Costs} costs
 * @param {Scale} scale
 */
export function usualKinds({ frameKind, frameFunction }, shape, costs, scale) {
	const byFrame = new CostTable(frameKind.length, scale.comparing);
	/** @type {Map<number, Map<Kind, number>>} */
	const widths = new Map();

	for (let stack = 1; stack < shape.count; stack++)
		byFrame.add(shape.frame[stack], costs.total, stack);
	frameKind.forEach((kind, frame) => {
		const byKind = widths.get(frameFunction[frame]) ?? new Map();
		byKind.set(kind, (byKind.get(kind) ?? 0) + scale.width(byFrame.get(frame)));
		widths.set(frameFunction[frame], byKind);
	});
	return new Map([...widths].map(([func, byKind]) =>
		[func, [...byKind].reduce((a, b) => b[1] > a[1] ? b : a)[0]]));
}

/**
 * Groups the stacks by `keyOf`, and returns the total cost of each group,
 * largest first.
 * @param {Analysis} analysis
 * @param {string[]} names one for each key
 * @param {(stack: number) => number} keyOf
 */
function sumParts({ shape, zoomCosts, scale }, names, keyOf) {
	const sums = new CostTable(names.length, scale.comparing), costs = zoomCosts();

	shape.forEachOutermost(names.length, keyOf, (stack, key) => sums.add(key, costs.total, stack));
	return names.flatMap((name, key) => sums.has(key) ? [{ key, name, cost: sums.get(key) }] : [])
		.sort((a, b) => scale.width(b.cost) - scale.width(a.cost));
}

/**
 * @param {Analysis} analysis
 * @param {number} func
 * @returns {Record<"callers" | "callees" | "lines", Part[]>}
 */
export function relatives(analysis, func) {
	const { model, shape } = analysis;
	const names = model.functions.map(({ name }) => name);
	const own = (/** @type {number} */ stack) => shape.func[stack];
	const caller = (/** @type {number} */ stack) => shape.func[shape.parent[stack]];
	/** @param {(stack: number) => number} keyOf */
	const byFunction = (keyOf) =>
		sumParts(analysis, names, keyOf).map(({ key, name, cost }) => ({ func: key, name, cost }));
	/** @type {Map<string, number>} */
	const lines = new Map();
	const lineOfFrame = model.frameFunction.map((owner, frame) => {
		const line = owner === func && model.sourceLine(frame);
		if (line && !lines.has(line))
			lines.set(line, lines.size);
		return line ? lines.get(line) ?? -1 : -1;
	});

	return {
		callers: byFunction((stack) => own(stack) === func ? caller(stack) || -1 : -1),
		callees: byFunction((stack) => caller(stack) === func ? own(stack) : -1),
		lines: sumParts(analysis, [...lines.keys()], (stack) => lineOfFrame[shape.frame[stack]])
			.map(({ name, cost }) => ({ func: 0, name, cost })),
	};
}
