from runtwice.cli import main

raise SystemExit(main())
