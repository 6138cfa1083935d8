// SPDX-License-Identifier: GPL-2.0-only
/*
 * Draws a flame graph as SVG. Issue trackers strip or block scripts and style
 * sheets, so the picture has only shapes, text and their attributes.
 */
#include "format/svg/picture.h"

#include <math.h>

#include "base/quote.h"
#include "base/text.h"
#include "format/svg/label.h"
#include "format/svg/layout.h"

#define MARGIN 10
#define WIDTH (KC_GRAPH_WIDTH + 2 * MARGIN)
#define ROW_HEIGHT 17
#define BASELINE 12
#define PADDING 3
#define SWATCH 11
#define FONT_SIZE 11
#define TITLE_SIZE 16
#define TITLE_HEIGHT 34
/* The width of a column, in ems, in the widest of the fonts below. */
#define COLUMN_EMS 0.603
#define FONTS "DejaVu Sans Mono,Menlo,Consolas,Liberation Mono,monospace"
#define TOOLTIP_COLUMNS 500
/* A box shows its figure only if this many columns are left for its name. */
#define MIN_NAME_COLUMNS 16

#define INK "#14171d"
#define MUTED "#5d6574"
#define REST_COLOUR "#f0f0f5"

static size_t columns_in(double width, int font_size)
{
	return width > 0 ? width / (font_size * COLUMN_EMS) : 0;
}

/* Appends a line of text, cut off at the right margin. */
static void add_line(struct kc_buffer *out, double x, u32 y, int size,
		     const char *attributes, const char *text)
{
	KC_BUFFER(printable);
	KC_BUFFER(fitted);

	kc_text_add_printable(&printable, text, strlen(text));
	kc_svg_fit_text(&fitted, kc_buffer_text(&printable),
			columns_in(WIDTH - MARGIN - x, size));
	kc_buffer_printf(out, "<text x=\"%.1f\" y=\"%u\" font-size=\"%d\" %s>",
			 x, y, size, attributes);
	kc_quote_xml(out, kc_buffer_text(&fitted));
	kc_buffer_add_text(out, "</text>\n");
}

static void add_legend(struct kc_buffer *out, const struct kc_swatch *legend,
		       u32 top)
{
	double x = MARGIN;

	for (; legend->colour; legend++) {
		kc_buffer_printf(
			out,
			"<rect x=\"%.1f\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n",
			x, top + BASELINE + 1 - SWATCH, SWATCH, SWATCH,
			legend->colour);
		x += SWATCH + PADDING;
		add_line(out, x, top + BASELINE, FONT_SIZE,
			 "fill=\"" MUTED "\"", legend->meaning);
		x += (kc_svg_columns(legend->meaning) + 2) * FONT_SIZE *
		     COLUMN_EMS;
	}
}

/* Appends all that is above the graph, and returns its height. */
static u32 add_heading(struct kc_buffer *out, struct kc_picture *picture)
{
	u32 top = TITLE_HEIGHT;
	char *rest;

	add_line(out, MARGIN, MARGIN + TITLE_SIZE, TITLE_SIZE,
		 "font-weight=\"bold\"", picture->title);
	for (char *line =
		     strtok_r(kc_buffer_text(&picture->caption), "\n", &rest);
	     line; line = strtok_r(NULL, "\n", &rest), top += ROW_HEIGHT)
		add_line(out, MARGIN, top + BASELINE, FONT_SIZE,
			 "fill=\"" MUTED "\"", line);
	add_legend(out, picture->legend, top);
	return top + ROW_HEIGHT + MARGIN;
}

static void add_labels(struct kc_buffer *out, const struct kc_box *box, u32 top,
		       const char *name, enum kc_frame_kind kind,
		       const char *figure)
{
	size_t columns = columns_in(box->width - 2 * PADDING, FONT_SIZE);
	size_t taken = kc_svg_columns(figure) + 1;
	bool has_figure = *figure &&
			  columns >= taken + min(kc_svg_columns(name),
						 (size_t)MIN_NAME_COLUMNS);
	KC_BUFFER(label);

	kc_svg_fit_name(&label, name, kind, columns - (has_figure ? taken : 0));
	kc_buffer_printf(out, "<text x=\"%.1f\" y=\"%u\">",
			 MARGIN + box->left + PADDING, top + BASELINE);
	kc_quote_xml(out, kc_buffer_text(&label));
	kc_buffer_add_text(out, "</text>");
	if (has_figure)
		kc_buffer_printf(
			out,
			"<text x=\"%.1f\" y=\"%u\" text-anchor=\"end\">%s</text>",
			MARGIN + box->left + box->width - PADDING - 1,
			top + BASELINE, figure);
}

static void add_box(struct kc_buffer *out, const struct kc_picture *picture,
		    const struct kc_box *box, u32 top)
{
	const struct kc_label *label = kc_node_label(picture->tree, box->node);
	const char *name = box->node ? kc_label_name(picture->tree, label) :
				       "all";
	/* Edges on whole pixels keep the gaps between boxes sharp. */
	long left = lround(box->left);
	long width = max(lround(box->left + box->width) - left, 1L);
	struct kc_look look = {};
	KC_BUFFER(tooltip);

	if (box->is_rest) {
		name = "[more]";
		look.colour = REST_COLOUR;
		kc_buffer_printf(&look.details,
				 "%.2f%%, too narrow or too deep to draw",
				 100 * box->width / KC_GRAPH_WIDTH);
	} else {
		picture->describe(picture->context, box->node, &look);
	}
	kc_svg_fit_text(&tooltip, name, TOOLTIP_COLUMNS);
	kc_buffer_printf(&tooltip, " (%s)", kc_buffer_text(&look.details));
	kc_buffer_add_text(out, "<g><title>");
	kc_quote_xml(out, kc_buffer_text(&tooltip));
	kc_buffer_printf(
		out,
		"</title><rect x=\"%ld\" y=\"%u\" width=\"%ld\" height=\"%d\" fill=\"%s\"%s/>",
		MARGIN + left, top, width - (width > 2), ROW_HEIGHT - 1,
		look.colour,
		look.is_dashed ?
			" stroke=\"" INK
			"\" stroke-width=\"0.6\" stroke-dasharray=\"3 2\"" :
			"");
	if (box->width >= KC_MIN_LABELLED_WIDTH)
		add_labels(out, box, top, name, label->kind, look.figure);
	kc_buffer_add_text(out, "</g>\n");
	kc_buffer_free(&look.details);
}

void kc_svg_draw(struct kc_sink *sink, struct kc_picture *picture)
{
	struct kc_buffer *out = &sink->buffer;
	struct kc_layout layout = {};
	KC_BUFFER(heading);
	u32 bottom;

	kc_svg_lay_out(&layout, picture->tree, picture->shares);
	bottom = add_heading(&heading, picture) + layout.rows * ROW_HEIGHT;
	kc_buffer_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\"\n"
		" font-family=\"" FONTS "\" font-size=\"%d\" fill=\"" INK
		"\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n%s",
		WIDTH, bottom + MARGIN, WIDTH, bottom + MARGIN, FONT_SIZE,
		kc_buffer_text(&heading));
	kc_vec_for_each(box, &layout.boxes) {
		add_box(out, picture, box,
			bottom - (box->row + 1) * ROW_HEIGHT);
		kc_sink_drain(sink);
	}
	kc_buffer_add_text(out, "</svg>\n");
	kc_vec_free(&layout.boxes);
}
