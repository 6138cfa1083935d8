// SPDX-License-Identifier: MIT
// Drawing helpers for the canvases: the flame graph, the heatmap and the timeline.

/**
 * A canvas whose coordinates are CSS pixels. fill() rounds the edges of each
 * rectangle to device pixels, to keep them sharp.
 */
export class Surface {
	width = 0;
	height = 0;
	ratio = 1;
	/** @type {Map<string, string>} */
	#colours = new Map();
	/** @type {ImageData | undefined} */
	#image;

	/** @param {HTMLCanvasElement} canvas */
	constructor(canvas) {
		const context = canvas.getContext("2d");
		if (!context)
			throw new Error("this browser has no canvas");
		this.canvas = canvas;
		this.context = context;
	}

	/**
	 * Clears the canvas, and adopts the current size, pixel ratio and
	 * theme.
	 * @param {number} fontSize
	 */
	begin(fontSize) {
		const { canvas, context } = this;
		const { width, height } = canvas.getBoundingClientRect();

		Object.assign(this, { width, height, ratio: devicePixelRatio });
		canvas.width = Math.round(width * this.ratio);
		canvas.height = Math.round(height * this.ratio);
		context.scale(this.ratio, this.ratio);
		context.font = `${fontSize}px ${getComputedStyle(canvas).fontFamily}`;
		// Letter spacing turns off ligatures, with which some fonts draw 0x1f as 0×1f.
		context.letterSpacing = "0.01px";
		this.#colours.clear();
	}

	/**
	 * @param {string} name a CSS variable in theme.css, without the "--"
	 */
	colour(name) {
		const colour = this.#colours.get(name) ??
			getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
		this.#colours.set(name, colour);
		return colour;
	}

	/**
	 * @param {string} colour
	 * @param {number} [opacity]
	 */
	use(colour, opacity = 1) {
		this.context.fillStyle = this.context.strokeStyle = this.colour(colour);
		this.context.globalAlpha = opacity;
	}

	/**
	 * A transparent image, in device pixels, which is valid until the next call.
	 * @param {number} width
	 * @param {number} height
	 */
	blankImage(width, height) {
		if (this.#image?.width !== width || this.#image.height !== height)
			this.#image = new ImageData(width, height);
		this.#image.data.fill(0);
		return this.#image;
	}

	/** @param {number} position */
	snap(position) {
		return Math.round(position * this.ratio) / this.ratio;
	}

	/**
	 * @param {number} left
	 * @param {number} top
	 * @param {number} right
	 * @param {number} bottom
	 */
	fill(left, top, right, bottom) {
		const x = this.snap(left), y = this.snap(top);
		const width = Math.max(this.snap(right) - x, 1 / this.ratio);
		this.context.fillRect(x, y, width, this.snap(bottom) - y);
	}

	/**
	 * Where a pointer is on the canvas.
	 * @param {MouseEvent} event
	 */
	locate(event) {
		const { left, top } = this.canvas.getBoundingClientRect();
		return { x: event.clientX - left, y: event.clientY - top };
	}
}
