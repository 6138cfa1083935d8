# SPDX-License-Identifier: GPL-2.0-only
"""How far apart colours are, to each kind of eye. Colours are written #rrggbb."""

import itertools
import math

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
EYES = {
    "typical": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "protanopia": ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)),
    "deuteranopia": ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)),
    "tritanopia": ((1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)),
}
# Relative to white.
TO_XYZ = ((0.4339, 0.3762, 0.1899), (0.2126, 0.7152, 0.0722), (0.0177, 0.1095, 0.8728))


def linear(colour):
    parts = (byte / 255 for byte in bytes.fromhex(colour[1:]))
    return [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]


def transform(matrix, parts):
    return [min(max(sum(a * b for a, b in zip(row, parts)), 0), 1) for row in matrix]


def cielab(rgb):
    x, y, z = (part ** (1 / 3) if part > 0.008856 else 7.787 * part + 16 / 116
               for part in transform(TO_XYZ, rgb))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def least_difference(colours):
    """Between any two, to any eye, in CIE76 units. About 2 is just noticeable."""
    return min(math.dist(*(cielab(transform(eye, linear(colour))) for colour in pair))
               for eye in EYES.values() for pair in itertools.combinations(colours, 2))


def luminance(colour):
    return transform(TO_XYZ, linear(colour))[1]


def contrast(a, b):
    """As WCAG defines it: text wants 4.5."""
    darker, lighter = sorted((luminance(a), luminance(b)))
    return (lighter + 0.05) / (darker + 0.05)
