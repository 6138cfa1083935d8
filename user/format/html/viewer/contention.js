// SPDX-License-Identifier: MIT
// The panel below the flame graph of a lock event. It shows a waiter's stack
// beside the stacks of the lock's holder.
import { memoize } from "./analysis.js";
import { byId, fill, linkButton, make, muted, swatch } from "./dom.js";
import { weighTotals } from "./samples.js";
import { formatPlural, formatShare, formatWeight } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Model } from "./model.js" */
/** @import { Store } from "./state.js" */
/** @import { CallNode } from "./tree.js" */

/** @type {Record<string, string | undefined>} */
const HOLDER_SOURCES = {
	read: "read from the lock",
	inferred: "inferred: it ended the wait",
};

/**
 * A group of waits that agree in the lock and in three stacks: the waiter's, the holder's during
 * the wait, and the holder's when it released the lock. `total` is the group's first row in
 * `model.data.totals`, the table that sums the samples by event, thread, stack and attributes.
 * @typedef {{total: number, weight: number, waiters: Set<string>,
 *     holders: Set<string>}} Case
 */

/**
 * The frames of a stack, innermost first.
 * @param {Model} model
 * @param {number} stack
 */
function framesOf({ data: { stacks } }, stack) {
	const frames = [];
	for (; stack; stack = stacks.parent[stack])
		frames.push(stacks.frame[stack]);
	return frames;
}

/**
 * Returns a flag for each stack in the table `shape` (shape.js). It is set if the stack's samples
 * are part of the frame that the flame graph is zoomed to.
 * @param {Analysis} analysis
 */
function stacksInZoom({ shape, tree, costs, zoom }) {
	const inside = new Uint8Array(shape.count);

	for (const stack of zoom.payers)
		inside[stack] = 1;
	if (tree.paid === costs.total || !zoom.parent)
		for (let stack = 1; stack < shape.count; stack++)
			inside[stack] ||= inside[shape.parent[stack]];
	return inside;
}

/**
 * Groups the waits in the zoomed frame into cases, and sorts the cases by their
 * total wait, longest first.
 * @param {Analysis} analysis
 */
function listCases(analysis) {
	const { model, shape, chosen, range, baseline, facets } = analysis, { totals } = model.data;
	const inside = stacksInZoom(analysis);
	const stackKey = (/** @type {number} */ stack) => framesOf(model, stack)
		.map((frame) => `${model.frameFunction[frame]}:${model.data.frames.line[frame]}`).join();
	/** @type {Map<string, Case>} */
	const cases = new Map();

	weighTotals(model, chosen, range, baseline).forEach((weight, total) => {
		if (!weight || !inside[shape.stackOfTotal[total]])
			return;
		const set = totals.attributes[total];
		const key = [facets.locks.of(total), stackKey(totals.stack[total]),
			...["holder_source", "holder_state"].map((name) => model.attribute(set, name)),
			...["holder_stack", "release_stack"].map((name) => stackKey(model.attributeStack(set, name))),
		].join("\n");
		const found = cases.get(key) ?? { total, weight: 0, waiters: new Set(), holders: new Set() };

		found.weight += weight;
		found.waiters.add(model.threadName(totals.thread[total]));
		found.holders.add(model.attribute(set, "holder").replace(/^\[|\]$/g, ""));
		cases.set(key, found);
	});
	return [...cases.values()].sort((a, b) => b.weight - a.weight);
}

/** @param {Set<string>} names */
function formatThreads(names) {
	const [first] = names;
	return names.size > 1 ? `${first} and ${names.size - 1} more` : first;
}

/**
 * Shows a stack in the element `id`. The kernel frames at its inner end are
 * collapsed into one line, unless the stack has only kernel frames.
 * @param {Model} model
 * @param {string} id
 * @param {[string, string]} headings
 * @param {number} stack
 * @param {string} lack what to say without a stack
 */
function fillStack(model, id, [title, remark], stack, lack) {
	const frames = framesOf(model, stack);
	const kernel = Math.max(frames.findIndex((frame) => model.frameKind[frame].family !== "kernel"), 0);
	const lines = frames.map((frame) => {
		const { name } = model.functions[model.frameFunction[frame]], source = model.sourceLine(frame);
		return make("div", { className: "name", title: name },
			[swatch(model.frameKind[frame].colour), name, source && muted(` ${source}`)]);
	});

	fill(byId(id), [
		make("h3", { className: "name", title: remark }, [make("b", {}, title), remark && ` ${remark}`]),
		make("div", { className: "frames" }, !stack ? muted(lack) : [
			kernel > 0 && make("details", {}, [
				make("summary", {}, formatPlural(kernel, "kernel frame")), ...lines.slice(0, kernel)]),
			...lines.slice(kernel),
		]),
	]);
}

/**
 * @param {Model} model
 * @param {Case} shown
 */
function fillStacks(model, { total, waiters, holders }) {
	const { totals } = model.data, set = totals.attributes[total];
	const state = model.attribute(set, "holder_state"), holder = formatThreads(holders);

	fillStack(model, "waiter", ["Waiter", formatThreads(waiters)], totals.stack[total], "");
	fillStack(model, "meanwhile", ["Holder, meanwhile", [state, holder].filter(Boolean).join(" · ")],
		model.attributeStack(set, "holder_stack"),
		holder ? "No sample shows what it was doing." : "The holder is unknown.");
	fillStack(model, "release", ["Released in", ""], model.attributeStack(set, "release_stack"),
		"The release was not seen.");
}

export class Contention {
	/**
	 * The cases are cached by zoomed node. That is enough, since any change of filter builds a
	 * new tree, with new nodes.
	 */
	#list = memoize((/** @type {CallNode} */ zoom) =>
		({ zoom, cases: listCases(this.analysis), at: 0 }));

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 */
	constructor(store, analysis) {
		this.store = store;
		this.analysis = analysis;
		byId("previous-case").onclick = () => this.#step(-1);
		byId("next-case").onclick = () => this.#step(1);
	}

	/** @param {number} step */
	#step(step) {
		const list = this.#list(this.analysis.zoom);
		list.at = (list.at + step + list.cases.length) % list.cases.length;
		this.render(this.analysis);
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { model, facets, zoom, unit, state } = this.analysis = analysis;
		const list = facets.locks.weights.size && !model.isDiff ? this.#list(zoom) : null;
		const shown = list?.cases[list.at];

		byId("contention").hidden = !shown;
		if (!shown)
			return;
		const lock = facets.locks.of(shown.total);
		const source = model.attribute(model.data.totals.attributes[shown.total], "holder_source");

		fill(byId("case"), [
			make("span", {}, `Case ${list.at + 1} of ${list.cases.length}`),
			muted(`${formatShare(shown.weight / zoom.cost.weight)} · ${formatWeight(shown.weight, unit)}`),
			state.lock === lock ? make("b", {}, lock) : linkButton(lock, () => this.store.set({ lock })),
			make("span", { className: source === "read" ? "muted" : "warning" },
				`Holder ${Object.hasOwn(HOLDER_SOURCES, source) ? HOLDER_SOURCES[source] : "unknown"}`),
		]);
		fillStacks(model, shown);
	}
}
