"""Sweeps on a real cluster of two nodes. `test_ray.py` runs this inside namespaces of its own.

Ray contacts outside addresses as it starts, so this refuses to run where it could reach any.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

# The driver mounts its photos where no other process can see them.
DRIVER = 'mount -t tmpfs none photos && cp -r originals/. photos && exec "$@"'
PHOTOS = "tasks = 'photos'\ndata = 'photos/cards'\nperceivers = 'pixels'\n"
SEVERAL = """device = 'cpu'
[[grid]]
learners = ['ridge', 'lda']
seeds = [0, 1]
keep_words = true
[[grid]]
learners = 'mortal'
settings.learner.fate = [{}]
"""
LICON = """[[grid]]
learners = 'lda'
tasks = 'licon-a'
perceivers = 'table'
profile = 'quick'
settings.task.pairs = 2
"""
LOG = Path("log.jsonl").absolute()


def bring_up_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a network of its own"
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP, so that `ip` need not be installed.
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sh22x", b"lo", up))


def sweep(scene, plan, address=None, *, out=None, when=None, then=None):
    """Runs the command, does `then` once `when` holds, and saves what happened as SCENE.json."""
    Path("plan.toml").write_text(plan)
    start = len(events())
    ray = ["--ray", address] if address else []
    line = [
        sys.executable,
        "-m",
        "benchmarks",
        "sweep",
        "plan.toml",
        *ray,
        "--out",
        out or scene,
    ]
    cache = Path("driver-cache" if address else "own-cache").absolute()
    with Path("stderr").open("w") as stderr:
        driver = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", DRIVER, "sh", *line],
            env={**os.environ, "SHOWTELL_CACHE": str(cache), "TEST_NODE": "driver"},
            stderr=stderr,
        )
        while when and driver.poll() is None and not when():
            assert not Path(scene, "unfinished.jsonl").exists(), Path("stderr").read_text()
            time.sleep(0.1)
        if then:
            then(driver)
        code = driver.wait()
    facts = {"code": code, "stderr": Path("stderr").read_text(), "events": events()[start:]}
    Path(f"{scene}.json").write_text(json.dumps(facts))


def command(scene, *arguments):
    """A command of the product. Those on Ray share a cache."""
    start, cache = len(events()), Path(f"cache-{'--ray' in arguments}").absolute()
    ran = subprocess.run(
        [
            "unshare",
            "--mount",
            "sh",
            "-c",
            DRIVER,
            "sh",
            sys.executable,
            "-m",
            "showtell",
            *arguments,
        ],
        env={**os.environ, "SHOWTELL_CACHE": str(cache), "TEST_NODE": "driver"},
        capture_output=True,
        text=True,
    )
    facts = {"code": ran.returncode, "out": ran.stdout, "events": events()[start:]}
    Path(f"{scene}.json").write_text(json.dumps({**facts, "stderr": ran.stderr}))


def products(address):
    command("teach", "teach", "a.words", "photos/broken", "--perceiver=pixels")
    command("boxes", "teach", "b.words", "photos/scenes/boxes.csv", "--perceiver=tiles")
    for verb, *rest in (
        ("tag", "a.words", "photos/broken", "photos/cards"),
        ("detect", "b.words", "photos/scenes"),
    ):
        command(f"{verb} here", verb, *rest, "--format=jsonl")
        Path("deadly").touch()
        command(f"{verb} there", verb, *rest, "--format=jsonl", "--device=cpu", "--ray", address)
        Path("deadly").unlink()
    command(
        "embed", "embed", "a.words", "photos/cards", "-o=a.npz", "--device=cpu", "--ray", address
    )


def events():
    return [json.loads(line) for line in LOG.read_text().splitlines()]


def began(fate):
    return f'"{fate}"' in LOG.read_text()


def mortals(*fates, device="cpu"):
    return f"{PHOTOS}device = '{device}'\nlearners = 'mortal'\nsettings.learner.fate = {[*fates]}"


def several(*fates):
    photos = SEVERAL.format(repr(fates)[1:-1]).replace("[[grid]]\n", f"[[grid]]\n{PHOTOS}")
    return photos + LICON


def main():
    bring_up_loopback()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job may ignore it.
    LOG.touch()
    os.environ |= {"TEST_LOG": str(LOG), "RAY_USAGE_STATS_ENABLED": "0"}
    sweep("here", several("lives"))
    sweep("nobody", mortals("lives"), "127.0.0.1:9")
    sweep("local", mortals("lives"), "local")
    for features in Path("driver-cache", "features").glob("*"):
        features.unlink()

    from ray.cluster_utils import Cluster

    cluster = Cluster()

    def add(name, **resources):
        os.environ |= {"TEST_NODE": name, "SHOWTELL_CACHE": str(Path(f"{name}-cache").absolute())}
        return cluster.add_node(num_cpus=1, object_store_memory=80 * 2**20, **resources)

    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    add("head", num_gpus=0, include_dashboard=False)
    # Ray hands out the GPUs that it is told of, whether or not they exist.
    second = add("second", num_gpus=1)
    products(address := cluster.address)
    broken = PHOTOS.replace("cards", "broken") + "learners = 'ridge'"
    plan = several("lives", "dies once", "always dies", "raises")
    sweep("cluster", f"{plan}[[grid]]\n{broken}", address)

    plan = mortals("lives", "hangs until Ctrl-C")
    sweep(
        "interrupted",
        plan,
        address,
        when=lambda: began("hangs until Ctrl-C") and any(Path("interrupted").glob("[!.]*.json")),
        then=lambda driver: driver.send_signal(signal.SIGINT),
    )
    sweep("resumed", plan, address, out="interrupted")

    def replace_the_node(_driver):
        add("third", num_gpus=1)
        cluster.remove_node(second, allow_graceful=False)

    plan = mortals("hangs with its node", device="auto")
    sweep("gpu", plan, address, when=lambda: began("hangs with its node"), then=replace_the_node)
    cluster.shutdown()


if __name__ == "__main__":
    main()
