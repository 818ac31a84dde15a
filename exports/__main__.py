from showtell_lib.startup import launch

raise SystemExit(launch("exports.cli:export_main"))
