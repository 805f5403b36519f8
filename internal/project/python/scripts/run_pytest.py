"""Runs pytest as `python -m pytest` does, with Vise's plugin and if need be its copy of pytest.

Usage: run_pytest.py LIBRARY [ARGUMENT...], where LIBRARY is the folder of that copy, or empty.
"""

import os
import sys


def main() -> int:
    here = os.path.dirname(os.path.abspath(__file__))
    library = sys.argv.pop(1)
    # Vise's folders come last, so that they hide none of the project's packages.
    own = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
    sys.path[:] = [os.getcwd(), *own, here, *filter(None, [library])]

    import pytest

    # That file lists the sources to measure, and gets their counts.
    measured = os.environ.pop("VISE_COVER", "")
    if not measured:
        return int(pytest.main(["-p", "vise_report", *sys.argv[1:]]))

    from vise_cover import Cover

    with open(measured, encoding="utf-8") as file:
        cover = Cover(file.read().splitlines())
    code = pytest.main(["-p", "vise_report", *sys.argv[1:]])
    with open(measured, "w", encoding="utf-8") as file:
        file.write(cover.report())
    return int(code)


if __name__ == "__main__":
    sys.exit(main())
