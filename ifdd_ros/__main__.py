import sys

from ifdd_ros.cli.main import main

sys.exit(main())
