"""The subcommands for your own words. Each imports its work only when it runs."""
