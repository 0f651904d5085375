"""Prints what an image must install, from pyproject.toml. It needs only Python."""

import argparse
import re
import tomllib
from pathlib import Path

# In `dependencies`, the lines from this comment to the next.
_NETWORKS = re.compile(r'^ *# Its networks\n(?: *".*\n)+', re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-networks", action="store_true", help="for the gateway")
    parser.add_argument("extras", nargs="*")
    arguments = parser.parse_args()

    text = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    if arguments.without_networks:
        text, found = _NETWORKS.subn("", text)
        if not found:
            parser.error("pyproject.toml has no dependencies under '# Its networks'")
    project = tomllib.loads(text)["project"]
    extras = (project["optional-dependencies"][name] for name in arguments.extras)
    for requirements in (project["dependencies"], *extras):
        print(*requirements, sep="\n")


if __name__ == "__main__":
    main()
