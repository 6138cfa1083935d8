// SPDX-License-Identifier: MIT
// The call tree as a table whose rows open and close. It has the flame graph's nodes, from the
// zoomed one on.
import { functionActions } from "./actions.js";
import { blockCell, functionLabel, makeTabStop, secondCell, shareCell } from "./cells.js";
import { byId, fill, linkButton, make } from "./dom.js";
import { formatCount } from "./format.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Store } from "./state.js" */
/** @import { CallNode } from "./tree.js" */

const SHOWN_CHILDREN = 50;
/** The limit on the rows that are opened without being asked for. */
const MAX_OPENED = 200;
const INDENT = 10;

export class CallTreeTable {
	/**
	 * How many children each open node shows. The keys are paths, which unlike nodes outlast a
	 * change of filters.
	 * @type {Map<string, number>}
	 */
	#shown = new Map();
	/** What #shown was first filled for. */
	#subject = "";
	#currentPath = "";
	/** @type {{node: CallNode, path: string, row: HTMLElement}[]} */
	#rows = [];

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 */
	constructor(store, analysis) {
		this.store = store;
		this.analysis = analysis;
		byId("tree").addEventListener("keydown", (event) => this.#press(event));
	}

	get #selected() {
		return this.#rows.find(({ path }) => path === this.#currentPath) ?? this.#rows.at(0);
	}

	/** The node that a shortcut key acts on. */
	get current() {
		return this.#selected?.node;
	}

	/** Opens the way to each match of the search, or else the heaviest path. */
	#openAtFirst() {
		const { tree, zoom, search } = this.analysis;
		const open = (/** @type {CallNode} */ node) => this.#shown.set(tree.pathTo(node),
			Math.max(SHOWN_CHILDREN, this.#shown.get(tree.pathTo(node)) ?? 0));

		this.#shown.clear();
		for (const stop of search?.stops(tree) ?? [])
			for (let node = stop; node.parent && this.#shown.size < MAX_OPENED; node = node.parent)
				open(node.parent);
		if (!this.#shown.has(tree.pathTo(zoom)))
			for (let node = zoom; node && node.depth < zoom.depth + MAX_OPENED; node = tree.children(node)[0])
				open(node);
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { tree, zoom, state, scale, blockFigures, grouping } = this.analysis = analysis;
		const subject = [state.zoom, state.search, state.merge, state.reverse, state.event, state.fold,
			state.keep, state.drop, grouping].join("\n");
		const hadFocus = byId("tree").contains(document.activeElement);
		/** @type {(title: string) => HTMLElement} */
		const heading = (title) => make("th", { className: title ? "number" : "number amount" }, title);

		if (subject !== this.#subject)
			this.#openAtFirst();
		this.#subject = subject;
		this.#rows = [];
		fill(byId("tree"), [
			make("thead", {}, make("tr", {}, [
				...(tree.reversed ? ["Total"] : ["Total", "Self"])
					.flatMap((title) => [heading(title), heading(scale.comparing ? "Change" : "")]),
				...blockFigures.map(({ title }) => heading(title)),
				make("th", {}, "Function"),
			])),
			make("tbody", {}, this.#list(zoom, tree.pathTo(zoom), 0, [])),
		]);
		this.#select(this.#selected?.path ?? "", hadFocus);
	}

	/**
	 * Appends the rows of a node and of its open descendants.
	 * @param {CallNode} node
	 * @param {string} path
	 * @param {number} level
	 * @param {HTMLElement[]} rows
	 */
	#list(node, path, level, rows) {
		const { model, tree, search } = this.analysis, limit = this.#shown.get(path) ?? 0;
		const all = limit ? tree.children(node) : [];
		const children = all.filter((child, i) => i < limit || i < 8 * limit && search?.leadsToMatch(tree, child));
		const row = this.#row(node, path, level);

		this.#rows.push({ node, path, row });
		rows.push(row);
		for (const child of children)
			this.#list(child, (path && `${path}.`) + model.functions[child.func].key, level + 1, rows);
		if (children.length < all.length) {
			const more = make("td", {},
				linkButton(`${formatCount(all.length - children.length)} more`, () => this.#show(path, limit * 8)));
			more.style.paddingLeft = `${(level + 3) * INDENT}px`;
			rows.push(make("tr", {}, [make("td", { colSpan: row.children.length - 1 }), more]));
		}
		return rows;
	}

	/**
	 * @param {CallNode} node
	 * @param {string} path
	 * @param {number} level
	 */
	#row(node, path, level) {
		const { analysis } = this, { model, tree, costs, search, blockFigures } = analysis;
		const { name } = model.functions[node.func], isOpen = Boolean(this.#shown.get(path));
		const hasChildren = tree.children(node).length > 0;
		const label = make("td", { className: search?.isMatch(node) ? "match" : "", title: name }, [
			make("span", { className: "twisty", onclick: () => this.#show(path, isOpen ? 0 : SHOWN_CHILDREN) },
				hasChildren && (isOpen ? "▾" : "▸")),
			...functionLabel(name, tree.kind(node)),
		]);

		label.style.paddingLeft = `${level * INDENT}px`;
		return make("tr", {
			tabIndex: -1,
			ariaLevel: String(level + 1),
			ariaExpanded: hasChildren ? String(isOpen) : null,
			onclick: () => this.#select(path, true),
			ondblclick: () => this.store.set({ zoom: path }),
		}, [
			...(tree.reversed ? [node.cost] : [node.cost, costs.self.sum(node.stacks)])
				.flatMap((cost) => [shareCell(analysis, cost), secondCell(analysis, cost)]),
			...blockFigures.map((figure) => blockCell(figure, analysis.blocks().ofNode(tree, node))),
			label,
		]);
	}

	/**
	 * @param {string} path
	 * @param {number} children how many to show
	 */
	#show(path, children) {
		this.#shown.set(path, children);
		this.#currentPath = path;
		this.render(this.analysis);
	}

	/**
	 * @param {string} path
	 * @param {boolean} focus
	 */
	#select(path, focus) {
		const { store, analysis } = this;

		this.#selected?.row.removeAttribute("aria-current");
		this.#currentPath = path;
		const { node, row } = this.#selected ?? this.#rows[0];
		row.ariaCurrent = "true";
		makeTabStop(row);
		if (focus)
			row.focus();
		fill(byId("tree-actions"), !node.func ? ["Select a row to act on it. The arrow keys open and close rows."] : [
			make("b", { className: "name" }, analysis.model.functions[node.func].name),
			node !== analysis.zoom && linkButton("Zoom", () => store.set({ zoom: path })),
			...functionActions(store, analysis, node.func),
		]);
	}

	/** @param {KeyboardEvent} event */
	#press(event) {
		const selected = this.#selected;
		if (!selected || event.target !== selected.row || event.altKey)
			return;
		const { node, path, row } = selected, at = this.#rows.indexOf(selected);
		/** @type {(other: {path: string} | undefined) => unknown} */
		const move = (other) => other && this.#select(other.path, true);
		const action = {
			ArrowUp: () => move(this.#rows[at - 1]),
			ArrowDown: () => move(this.#rows[at + 1]),
			ArrowRight: () => row.ariaExpanded === "false" ? this.#show(path, SHOWN_CHILDREN)
				: row.ariaExpanded && move(this.#rows[at + 1]),
			ArrowLeft: () => row.ariaExpanded === "true" ? this.#show(path, 0)
				: move(this.#rows.find((each) => each.node === node.parent)),
			Enter: () => this.store.set({ zoom: path }),
			Backspace: () => this.store.set({ zoom: this.#rows[0].path.replace(/\.?[^.]*$/, "") }),
		}[event.key];

		if (action) {
			action();
			event.preventDefault();
		}
	}
}
