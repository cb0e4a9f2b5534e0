import sys

from bayesnb.app.cli import main

sys.exit(main())
