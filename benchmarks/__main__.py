from showtell_lib.startup import launch

if __name__ == "__main__":
    raise SystemExit(launch("benchmarks.cli:main"))
