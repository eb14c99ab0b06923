import sys

from kernelindex.commands.main import main

sys.exit(main())
