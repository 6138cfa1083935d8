// SPDX-License-Identifier: MIT
// What stands around the flame graph, the call tree and the table of functions: what they measure,
// their caption, the legend, and the message that is shown when there are no samples.
import { functionActions } from "./actions.js";
import { memoize } from "./analysis.js";
import { Cost } from "./cost.js";
import { byId, chip, fill, linkButton, make, muted, swatch } from "./dom.js";
import { KINDS } from "./model.js";
import { formatAmount, formatChange, formatDuration, formatShare, formatWeight } from "./format.js";
import { itemsOf, toggleItem } from "./state.js";
import { blockFields, describeChange } from "./tooltip.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { EventType } from "./data.js" */
/** @import { Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Store } from "./state.js" */

/** By the name of the event. */
const MEASURES = new Map(Object.entries({
	cpu: "CPU time: where threads were running. Waits are not included.",
	wall: "Wall-clock time of all threads, running or waiting. Idle threads count too.",
	offcpu: "Time off the CPU: where threads were blocked or waited for a CPU. Idle threads count too.",
	lock: "Time spent waiting for locks, by the stack of the waiter.",
	syscall: "Time in system calls, running or blocked.",
	pause: "Time in the JVM's pauses, by the stack of the last thread to stop.",
	alloc: "Bytes allocated on the Java heap, whether or not they were freed later.",
	nativemem: "Bytes from malloc and mmap, whether or not they were freed later.",
	samples: "Counts from a file that does not say what they measure.",
}));

/** @param {EventType} event */
function describeMeasure({ name, unit, leaks }) {
	if (leaks)
		return "Leaks: bytes that were allocated during the recording and not freed by its end. " +
			"Ages are as of that end. Counts are estimated from samples.";
	return MEASURES.get(name) ??
		`${{ count: "Occurrences of", nanoseconds: "Time in", bytes: "Bytes of" }[unit]} the event ${name}.`;
}

/**
 * Why the sides of a comparison may not be comparable.
 * @param {Analysis} analysis
 */
function listMismatches({ model, event, scale, sides, range, baseline, unit, oldUnit }) {
	const { sources } = model.data, [old, now] = [sources[0], model.source].map(({ events }) => events[event]);
	const lengthOf = (/** @type {import("./state.js").Span} */ [from, to]) => to - from;
	const lengths = baseline ? [lengthOf(baseline), range ? lengthOf(range) : model.end - lengthOf(baseline)]
		: sources.map(({ duration }) => duration);

	return [
		(old.name !== now.name || old.leaks !== now.leaks || unit !== oldUnit) &&
			`The events differ: ${[old, now].map(({ name, leaks, unit: each }, side) =>
				`${sides[side].toLowerCase()} is ${name} (${leaks ? "leaked " : ""}${each})`).join(", ")}. ` +
			"A change may come from that alone.",
		...sources.map(({ unshared }, side) => unshared.length > 0 &&
			`Only ${sides[side].toLowerCase()} has ${unshared.join(", ")}.`),
		scale.absolute && Math.min(...lengths) > 0 && Math.max(...lengths) > 1.05 * Math.min(...lengths) &&
			`The lengths differ: ${lengths.map(formatDuration).join(" and ")}.`,
	].filter(Boolean).join(" ");
}

/** @param {Analysis} analysis */
export function renderMeasure(analysis) {
	const event = analysis.model.data.events[analysis.event];

	fill(byId("measure"), [event && describeMeasure(event)]);
	fill(byId("mismatch"), [event && analysis.scale.comparing && listMismatches(analysis)]);
}

/**
 * The cost of what is zoomed, or of everything.
 * @param {Analysis} analysis
 */
function describeZoom(analysis) {
	const { scale, zoom, zoomed, tree, unit, oldUnit } = analysis, { cost } = zoom;

	if (!scale.comparing)
		return [formatShare(scale.share(cost)), formatAmount(cost.weight, cost.samples, unit),
			...blockFields(analysis, () => analysis.blocks(analysis.zoomCosts()).ofNode(tree, zoom))
				.map(([title, value]) => `${title.toLowerCase()} ${value}`)].join(" · ");
	const ratio = unit === oldUnit && cost.oldWeight ? ` (${formatChange(cost.weight / cost.oldWeight - 1)})` : "";
	return `${formatWeight(cost.oldWeight, oldUnit)} → ${formatWeight(cost.weight, unit)}${ratio}` +
		(zoomed[0].func && !scale.absolute ? ` · share ${describeChange(analysis, cost)}` : "");
}

/**
 * A chip for each function that is dropped or folded.
 * @param {Store} store
 * @param {Analysis} analysis
 */
function functionChips(store, { model, state, keepingZoom }) {
	return /** @type {const} */ (["drop", "fold"]).flatMap((list) => itemsOf(state[list]).map((key) => {
		const func = model.functionWithKey(key);
		return func ? chip(list === "drop" ? "Dropped" : "Folded", model.functions[func].name,
			() => store.set(keepingZoom({ [list]: toggleItem(state[list], key) }))) : null;
	}));
}

/**
 * @param {Store} store
 * @param {Analysis} analysis
 * @param {string} view
 */
export function renderCaption(store, analysis, view) {
	const { model, tree, zoomed: [zoomed], scale, sides } = analysis;
	const merged = tree.root.func > 0 && model.functions[tree.root.func];
	const losses = !scale.comparing ? formatShare(scale.accuracy.lost)
		: [scale.oldAccuracy, scale.accuracy]
			.map(({ lost }, side) => `${formatShare(lost)} (${sides[side].toLowerCase()})`).join(" and ");

	fill(byId("caption"), [
		...functionChips(store, analysis),
		merged && chip(tree.reversed ? "Callers of" : "All calls of", merged.name,
			() => store.set({ merge: "", zoom: "" })),
		zoomed.parent && chip("Zoom", model.functions[zoomed.func].name, () => store.set({ zoom: "" })),
		make("span", {}, describeZoom(analysis)),
		(scale.accuracy.lost > 0 || scale.comparing && scale.oldAccuracy.lost > 0) &&
			make("span", { className: "warning" }, `${losses} lost`),
		...zoomed.func && !view ? functionActions(store, analysis, zoomed.func) : [],
		view === "functions" ? zoomed.func > 0 && muted("Only these samples are listed. Shares are of all.")
			: !zoomed.func && muted(tree.reversed
				? "Reversed: first the functions that were running, then who called them."
				: view ? "" : "Click a frame to zoom."),
	]);
}

/**
 * For each colour in the flame graph, the summed self cost of the frames with
 * that colour.
 * @param {Model} model
 * @param {Shape} shape
 * @param {Costs} costs
 */
function costsByColour(model, { count, frame }, { total, frameWeights }) {
	/** @type {Map<string, Cost>} */
	const byColour = new Map();
	const seen = new Uint8Array(model.frameKind.length);

	for (let stack = 1; stack < count; stack++)
		if (total.has(stack))
			seen[frame[stack]] = 1;
	frameWeights.forEach((weight, id) => {
		if (!seen[id])
			return;
		const { colour } = model.frameKind[id], cost = byColour.get(colour) ?? new Cost();
		cost.weight += weight;
		byColour.set(colour, cost);
	});
	return byColour;
}

/** @param {Analysis} analysis */
function changeLegend({ sides, scale }) {
	const ramp = (/** @type {string} */ verdict) => [1, 2, 3].map((i) => swatch(`${verdict}-${i}`));
	const removed = swatch("shrank-3");

	removed.classList.add("removed");
	return [
		make("li", {}, [...ramp("grew"), scale.absolute ? "More" : "Larger share"]),
		make("li", {}, [...ramp("shrank"), scale.absolute ? "Less" : "Smaller share"]),
		make("li", {}, [removed, "Removed", muted(` (${sides[0].toLowerCase()} only)`)]),
		make("li", {}, [swatch("noise"),
			scale.uncounted ? "May be noise: the number of samples is unknown" : "Within sampling noise"]),
	];
}

export function legendRenderer() {
	const measure = memoize(costsByColour);

	return (/** @type {Analysis} */ analysis) => {
		const { model, shape, costs, scale, zoom } = analysis;
		if (scale.comparing)
			return fill(byId("legend"), changeLegend(analysis));
		const byColour = measure(model, shape, costs);
		// The legend's shares are of the entire graph. So they are hidden while the graph
		// is zoomed, or shows only the calls of one function.
		const showsAll = !zoom.func;
		fill(byId("legend"), Object.entries(KINDS).map(([name, { title, colour }]) => {
			const cost = name === colour && byColour.get(colour);
			return cost && make("li", { title: "The share of samples that ended in such code" }, [
				swatch(colour), title,
				showsAll && cost.weight > 0 && muted(` ${formatShare(scale.share(cost))}`),
			]);
		}));
	};
}

/**
 * If there are no samples to show, writes the reason into the page.
 * @param {Store} store
 * @param {Analysis} analysis
 * @returns {boolean} true if there is nothing to show
 */
export function explainNothing(store, { model, state, event, range, baseline, scale, tree, sides }) {
	const { whole } = scale;
	const lacking = !whole.weight ? 1 : scale.comparing && !whole.oldWeight ? 0 : -1;
	const filtered = state.threads || state.threadState || state.lock || range || baseline ||
		state.drop || tree.root.func;
	const clear = () => store.set({
		threads: "", threadState: "", lock: "", range: "", baseline: "", drop: "", merge: "", zoom: "",
	});
	const name = model.data.events[event]?.name;

	if (lacking < 0 && (tree.root.width || state.view === "functions"))
		return false;
	fill(byId("nothing"), [
		make("h2", {}, scale.comparing && lacking >= 0 ? `${sides[lacking]}: no samples to compare`
			: filtered ? "No samples match" : name ? `No samples of ${name}` : "No samples"),
		make("p", {}, filtered ? "The chosen threads, time or function have none of this event."
			: "The target may have been idle. Record for longer, or while it is under load."),
		filtered ? make("button", { onclick: clear }, "Clear the filters")
			: linkButton("How the recording went", () => store.set({ view: "details" })),
	]);
	return true;
}
