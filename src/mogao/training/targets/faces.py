"""A photo's faces, and the names of their landmarks."""

from dataclasses import dataclass

import numpy as np

LANDMARKS = 478

# MediaPipe's numbers. Each outline is a closed loop, and a pair starts with the sitter's right.
EYES = (
    [33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246],
    [263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466],
)
"""From the outer corner along the lower lid to the inner corner, at index 8, and back along the upper lid."""
IRISES = [468, 469, 470, 471, 472], [473, 474, 475, 476, 477]
"""The centre, then four points of the rim."""
BROWS = [107, 66, 105, 63, 70, 46, 53, 52, 65, 55], [336, 296, 334, 293, 300, 276, 283, 282, 295, 285]
NOSE = [168, 193, 122, 196, 236, 198, 49, 64, 98, 97, 2, 326, 327, 294, 279, 420, 456, 419, 351, 417]
LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
MOUTH = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
JAW = [234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454]
"""An open curve, from ear to ear."""
OVAL = [*JAW, 356, 389, 251, 284, 332, 297, 338, 10, 109, 67, 103, 54, 21, 162, 127]
OUTLINES = {
    "face": [OVAL],
    "brows": BROWS,
    "eyes": EYES,
    "irises": [ring[1:] for ring in IRISES],
    "nose": [NOSE],
    "lips": [LIPS],
    "mouth": [MOUTH],
}


@dataclass(frozen=True)
class Face:
    """The mesh guesses at what is hidden, such as eyes behind sunglasses."""

    landmarks: np.ndarray
    """[478, 2]: x and y, as shares of the photo's width and height."""
    score: float
    """The detector's confidence."""
    presence: float
    """The mesh's confidence. Where it is low, the landmarks say only roughly where the face is, if it is one."""

    def outlines(self, part: str) -> list[np.ndarray]:
        """The closed polygons of a part that `OUTLINES` names."""
        return [self.landmarks[loop] for loop in OUTLINES[part]]
