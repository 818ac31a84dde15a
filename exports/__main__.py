from showtell_lib.startup import launch

raise SystemExit(launch("showtell.commands.export:export_main"))
