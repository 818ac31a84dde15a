import sys

from showtell.cli import main

sys.exit(main())
