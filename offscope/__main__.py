import sys

from offscope.cli import main

sys.exit(main())
