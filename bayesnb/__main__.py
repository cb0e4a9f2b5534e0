import sys

from bayesnb.cli import main

sys.exit(main())
