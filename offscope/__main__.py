import sys

from offscope.cli import main

if __name__ == "__main__":  # The processes that read import this module too.
    sys.exit(main())
