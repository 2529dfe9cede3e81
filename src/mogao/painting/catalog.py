"""The built-in styles, by name. Importing this loads no heavy library."""

DEFAULT_STYLE = "dunhuang"

BUILT_IN = {
    "dunhuang": "Clear mineral colours and a fine line on pale plaster",
    "earth-red": "Ivory, malachite and black on a ground of red ochre",
    "blue-green": "Azurite and malachite on a sandy ground",
    "oxidized": "Blackened lead and faded blue, with heavy contours, on a worn wall",
}
