// SPDX-License-Identifier: MIT
// The flame graph's caption and legend, and the message that is shown when
// there are no samples.
import { memoize } from "./analysis.js";
import { Cost } from "./cost.js";
import { byId, chip, fill, linkButton, make, muted, swatch } from "./dom.js";
import { KINDS } from "./model.js";
import { formatAmount, formatChange, formatShare } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Model } from "./model.js" */
/** @import { Costs } from "./samples.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Store } from "./state.js" */

/**
 * @param {Store} store
 * @param {Analysis} analysis
 */
export function renderCaption(store, { model, tree, zoom, scale, unit, sides }) {
	const { name, key } = model.functions[zoom.func];
	const { cost } = zoom;
	const merged = tree.root.func > 0 && model.functions[tree.root.func];
	const size = scale.comparing ? formatChange(scale.change(cost))
		: `${formatShare(scale.share(cost))} · ${formatAmount(cost.weight, cost.samples, unit)}`;
	const losses = !scale.comparing ? formatShare(scale.accuracy.lost)
		: [scale.oldAccuracy, scale.accuracy]
			.map(({ lost }, side) => `${formatShare(lost)} (${sides[side].toLowerCase()})`).join(" and ");

	fill(byId("caption"), [
		merged && chip(tree.reversed ? "Callers of" : "All calls of", merged.name,
			() => store.set({ merge: "", zoom: "" })),
		zoom.parent && chip("Zoom", name, () => store.set({ zoom: "" })),
		(zoom.func > 0 || !scale.comparing) && make("span", {}, size),
		(scale.accuracy.lost > 0 || scale.comparing && scale.oldAccuracy.lost > 0) &&
			make("span", { className: "warning" }, `${losses} lost`),
		zoom.parent && linkButton("Merge all its calls", () => store.set({ merge: key, zoom: "" })),
		zoom.func > 0 &&
			linkButton("Callers and callees", () => store.set({ view: "functions", function: key })),
		!zoom.func && muted(tree.reversed
			? "Reversed: first the functions that were running, then who called them."
			: scale.comparing ? "Colour shows how each share has changed. Click a frame to zoom."
				: "Click a frame to zoom."),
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
		make("li", {}, [...ramp("grew"), "Larger share"]),
		make("li", {}, [...ramp("shrank"), "Smaller share"]),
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
		tree.root.func;
	const clear = () => store.set({
		threads: "", threadState: "", lock: "", range: "", baseline: "", merge: "", zoom: "",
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
