// SPDX-License-Identifier: MIT
// Derives what the views show from the user's choices. Each step is memoized, so a change
// recomputes only what depends on it.
import { blockFigures, BlockSums } from "./blocks.js";
import { Scale } from "./cost.js";
import { Folds } from "./folds.js";
import { chooseTotals, dropFunctions, findAccuracy, sumByTotal, sumSamples } from "./samples.js";
import { Pattern, Search } from "./search.js";
import { plainShape, reshape } from "./shape.js";
import { parseSpan } from "./state.js";
import { CallTree } from "./tree.js";
import { findFacets, narrowByFacets } from "./waits.js";
import { carryZoom, findZoomed, totalsInZoom } from "./zoom.js";

/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */

/**
 * Wraps a function so that it runs again only when its arguments change.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function memoize(compute) {
	/** @type {{given: Arguments, result: Result} | undefined} */
	let last;
	return (...given) => {
		if (!last || last.given.some((value, i) => value !== given[i]))
			last = { given, result: compute(...given) };
		return last.result;
	};
}

/**
 * @template {unknown[]} Arguments
 * @template Result
 * @param {new (...given: Arguments) => Result} Class
 */
function memoizeNew(Class) {
	return memoize((/** @type {Arguments} */ ...given) => new Class(...given));
}

/**
 * What the user has chosen, and the costs and the call tree that follow from it.
 * @param {Model} model
 */
function selector(model) {
	const { events, mainEvent, timeline, byThread, sources } = model.data;
	const plain = plainShape(model), folds = new Folds(model);
	const spanParser = () => memoize((/** @type {string} */ text) =>
		timeline.count ? parseSpan(text) : null);
	const step = {
		range: spanParser(),
		baseline: spanParser(),
		shape: memoize(reshape),
		chosen: memoize(chooseTotals),
		facets: memoize(findFacets),
		narrowed: memoize(narrowByFacets),
		kept: memoize(dropFunctions),
		byTotal: memoize(sumByTotal),
		costs: memoize(sumSamples),
		whole: memoize((/** @type {import("./samples.js").Costs} */ costs) => costs.total.get(0)),
		accuracy: memoize(findAccuracy),
		scale: memoizeNew(Scale),
		tree: memoizeNew(CallTree),
		zoomed: memoize(findZoomed),
	};

	return (/** @type {State} */ state) => {
		const named = events.findIndex(({ name }) => name === state.event);
		const event = named < 0 ? mainEvent : named;
		const unit = events[event]?.unit ?? "count", oldUnit = sources[0].events[event]?.unit ?? unit;
		const range = step.range(state.range), baseline = step.baseline(state.baseline);
		const comparing = model.isDiff || Boolean(baseline);
		const grouping = state.group || (byThread ? "thread" : "none");
		const shape = step.shape(plain, folds, grouping, state.fold, state.keep);
		const facets = step.facets(model, event);
		const chosen = step.kept(shape, step.narrowed(facets, step.chosen(model, event, state.threads),
			state.threadState, state.lock), state.drop);
		const costs = step.costs(shape, step.byTotal(model, chosen, range, baseline), null);
		const whole = step.whole(costs);
		const scale = step.scale(whole, step.accuracy(model, event, chosen, range, baseline, whole),
			comparing, state.width, comparing && unit === oldUnit && state.compare === "amounts");
		const merged = model.functionWithKey(state.merge) ?? 0;
		const tree = step.tree(model, shape, costs, scale, Boolean(state.reverse), merged);

		return {
			model, state, event, unit, oldUnit, range, baseline, grouping, shape, chosen, costs, scale,
			tree, facets, folds,
			sides: model.isDiff ? ["Before", "After"] : ["Baseline", range ? "Selection" : "The rest"],
			zoomed: step.zoomed(tree, state.zoom),
		};
	};
}

/** @param {Model} model */
export function analyser(model) {
	const select = selector(model);
	const step = {
		inZoom: memoize(totalsInZoom),
		costs: memoize(sumSamples),
		tree: memoizeNew(CallTree),
		pattern: memoizeNew(Pattern),
		search: memoizeNew(Search),
		figures: memoize(blockFigures),
		blocks: memoizeNew(BlockSums),
	};

	return (/** @type {State} */ state) => {
		const all = select(state), { shape, scale, zoomed, range } = all;
		const inZoom = () => step.inZoom(all.tree, zoomed);
		const zoomCosts = () => inZoom() ? step.costs(shape, all.costs.byTotal, inZoom()) : all.costs;
		// A zoom that lies in several groups is shown as a tree of its samples alone.
		const isSplit = zoomed.length > 1, costs = isSplit ? zoomCosts() : all.costs;
		const tree = isSplit ? step.tree(model, shape, costs, scale, false, 0) : all.tree;

		return {
			...all, costs, tree,
			/** The node that fills the flame graph's width. */
			zoom: isSplit ? tree.root : zoomed[0],
			/** Flags the rows of `totals` that are in the zoom, unless all are. */
			inZoom,
			zoomCosts,
			search: state.search ? step.search(model, shape, all.costs, step.pattern(model, state.search))
				: null,
			blockFigures: scale.comparing ? [] : step.figures(model, all.event),
			blocks: (of = costs) => step.blocks(model, shape, of, range),
			/**
			 * Completes a change of folds or grouping, so that the same frame stays zoomed.
			 * @param {Partial<State>} change
			 */
			keepingZoom(change) {
				const next = select({ ...state, ...change, zoom: "" });
				const keepsGroup = next.grouping === all.grouping && !isSplit;
				return { ...change, zoom: carryZoom(all.tree, zoomed, costs.byTotal, next.tree, keepsGroup) };
			},
		};
	};
}

/** @typedef {ReturnType<ReturnType<typeof analyser>>} Analysis */
