/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of viewer/, as strings in the program. */
#ifndef KC_FORMAT_HTML_ASSETS_H
#define KC_FORMAT_HTML_ASSETS_H

/* Has slots, such as {{style}}, for the rest. */
extern const char kc_viewer_page[];
extern const char kc_viewer_licence[];
extern const char kc_viewer_style[];
/* Each module comes after those that it imports. */
extern const char kc_viewer_modules[];

#endif
