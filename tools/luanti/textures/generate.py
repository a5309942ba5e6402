#!/usr/bin/env python3
"""Writes the textures of the Luanti mod and of the demo pack."""

from pathlib import Path

import demo_textures
import mod_textures
from canvas import write_png

SOURCE_DIRECTORY = Path(__file__).resolve().parents[3]


def main() -> None:
    for directory, textures in (
        ("tools/luanti/millwright/textures", mod_textures.create_textures()),
        ("datapacks/demo/assets/demo/textures", demo_textures.create_textures()),
    ):
        for name, frames in textures.items():
            write_png(SOURCE_DIRECTORY / directory / f"{name}.png", frames)


if __name__ == "__main__":
    main()
