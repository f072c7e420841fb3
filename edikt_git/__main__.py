import sys

from edikt_git.cli import main

sys.exit(main())
