from exports.cli import export_main

raise SystemExit(export_main())
