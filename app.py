"""Serve tomdemo: the same as `tomdemo serve`."""

import sys

from tomdemo.cli.main import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
